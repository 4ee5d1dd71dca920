#include "io/format/table.hpp"

#include <gtest/gtest.h>

#include "core/base/arithmetic.hpp"

namespace ranksweep::format {
namespace {

Table sample_table() {
  return {{{"name"}, {"mfu", "MFU", Style::percent}}, {{"=a|<b>", 0.1 + 0.2}, {"x,\"y\"", kUnknown}}};
}

TEST(Table, CsvKeepsPrecisionAndTextStaysText) {
  EXPECT_EQ(render(sample_table(), Format::csv), "name,mfu\n'=a|<b>,0.30000000000000004\n\"x,\"\"y\"\"\",\n");
}

TEST(Table, JsonWritesUnknownAsNull) {
  EXPECT_EQ(to_json(to_value(sample_table()), false),
            R"([{"name":"=a|<b>","mfu":0.30000000000000004},{"name":"x,\"y\"","mfu":null}])");
}

TEST(Table, AlignsNumbersRight) {
  EXPECT_EQ(render(sample_table(), Format::table), "name      MFU\n------  -----\n=a|<b>  30.0%\nx,\"y\"       -\n");
}

TEST(Table, MarkdownEscapesMarkup) { EXPECT_EQ(markdown_text("a|<b> _c_ d_e"), "a\\|&lt;b&gt; \\_c\\_ d_e"); }

}  // namespace
}  // namespace ranksweep::format
