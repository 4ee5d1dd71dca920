#include <gtest/gtest.h>

#include <cmath>

#include "io/tables/text_table.hpp"
#include "io/tables/where.hpp"
#include "io/text/errors.hpp"

namespace ranksweep::tables {
namespace {

TEST(Numbers, ReadEverySpellingThatMeansOneThing) {
  for (const char* text : {"1234.5", "1,234.5", "1.234,5", "1234,5", "1 234,5", "1'234.5", "+1.2345e3", "1_234.5"}) {
    for (const DecimalMark mark : {DecimalMark::unknown, DecimalMark::point, DecimalMark::comma}) {
      EXPECT_EQ(parse_number(text, mark), 1234.5) << text;
    }
  }
  for (const char* text : {"", "1,2,3", "12 34", "1.2.3", "0x10", "nan", "1e999", "--1", "+-1", "about 5", "1,23.4"}) {
    EXPECT_EQ(parse_number(text), std::nullopt) << text;
  }
}

TEST(Numbers, NeedTheMarkWhereTheyReadTwoWays) {
  EXPECT_EQ(parse_number("1,234"), std::nullopt);
  EXPECT_EQ(parse_number("1,234", DecimalMark::point), 1234);
  EXPECT_EQ(parse_number("1,234", DecimalMark::comma), 1.234);
  EXPECT_EQ(parse_number("1.234", DecimalMark::comma), 1234);
  EXPECT_EQ(parse_number("0.234", DecimalMark::comma), 0.234);
}

TEST(TextTable, KeepsLineNumbersPastTitlesBlanksAndQuotedLineEnds) {
  const TextTable table = read_text_table(
      TextSource("t.csv", "Runs\r\n\r\nNote;Step Time (s)\r\n\"a;\r\n\"\"b\"\"\";1,5\r\n;\r\nc;n/a\r\nd;x\r\ne;2"));
  ASSERT_EQ(table.find("step_time_s"), 1U);
  ASSERT_EQ(table.rows.size(), 4U);
  EXPECT_EQ(table.rows[0].cells[0], "a;\n\"b\"");
  EXPECT_EQ(table.plain_text(table.rows[0], 1), "1.5");
  EXPECT_EQ(table.rows[1].line, 7U);
  EXPECT_EQ(table.number(table.rows[1], 1), std::nullopt);
  EXPECT_THROW(table.number(table.rows[2], 1), text::InputError);
}

TEST(TextTable, AListInOneColumnDoesNotChangeTheMarkOfAnother) {
  const TextTable table = read_text_table(TextSource("t.csv", "split,time\n\"10,12\",3.528\n"));
  EXPECT_EQ(table.number(table.rows[0], 1), 3.528);
}

std::string rows_kept_by(std::string_view expression) {
  const std::vector<Field> fields{
      {"tp"}, {"pp"}, {"fits", CellKind::flag}, {"device", CellKind::text, "", {"h100-sxm", "mi300x"}}};
  Words words;
  const Cell h100 = words.cell("h100-sxm");
  const Batch batch{4, {{1, 2, 8, NAN}, {2, 2, 4, 1}, {1, 0, 1, 1}, {h100, h100, words.cell("mi300x"), h100}}};
  std::string kept;
  for (const std::uint8_t keep : Where(expression, fields).select(batch, words)) kept += keep != 0 ? '1' : '0';
  return kept;
}

TEST(Where, SelectsRows) {
  EXPECT_EQ(rows_kept_by(""), "1111");
  EXPECT_EQ(rows_kept_by("fits and tp<=8 and device==H100-SXM"), "1000");
  EXPECT_EQ(rows_kept_by("tp == 8 or tp == 2 and not fits"), "0110");
  EXPECT_EQ(rows_kept_by("(tp = 8 || tp = 2) && fits == false"), "0100");
  EXPECT_EQ(rows_kept_by("tp in (1, 8) AND device != 'mi300x'"), "1000");
  EXPECT_EQ(rows_kept_by("tp not in [1]"), "0110");
  EXPECT_EQ(rows_kept_by("tp > pp"), "0010");
  EXPECT_EQ(rows_kept_by("tp == null"), "0001");
  EXPECT_EQ(rows_kept_by("tp >= 200% and tp < 1k"), "0110");
}

TEST(Where, RefusesWhatCannotBeMeant) {
  for (const char* expression : {"tp <", "tq == 1", "tp == two", "device == h100", "device < 3", "device", "(fits",
                                 "fits)", "tp => 2", "tp in 2", "fits fits", "device == 'mi300x", "1 < tp"}) {
    EXPECT_THROW(rows_kept_by(expression), text::InputError) << expression;
  }
  EXPECT_THROW(rows_kept_by(std::string(100, '(') + "fits" + std::string(100, ')')), text::InputError);
}

}  // namespace
}  // namespace ranksweep::tables
