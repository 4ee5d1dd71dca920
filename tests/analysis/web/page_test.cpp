#include "analysis/web/page.hpp"

#include "analysis/web/html_report.hpp"
#include "helpers.hpp"

namespace ranksweep::web {
namespace {

// The test vectors of RFC 4648, and bytes with their high bit set.
TEST(Base64, MatchesTheStandard) {
  EXPECT_EQ(base64_of(""), "");
  EXPECT_EQ(base64_of("foob"), "Zm9vYg==");
  EXPECT_EQ(base64_of("fooba"), "Zm9vYmE=");
  EXPECT_EQ(base64_of("foobar"), "Zm9vYmFy");
  EXPECT_EQ(base64_of("\xFF\xFF\xFE"), "///+");
}

TEST(Page, HoldsWhatItsScriptImportsAndNoMarkupOfTheUsers) {
  const Assets assets{{"main.js", R"(import { x } from "used.js";)"},
                      {"used.js", R"(import { y } from "main.js";)"},
                      {"unused.js", ""},
                      {"page.css", "b{color:red}"}};
  const std::string html = html_of({.title = "<i> & </script>", .styles = {"page.css"}, .script = "main.js"}, assets);
  EXPECT_SAYS(html, "<title>&lt;i> &amp; &lt;/script></title>");
  EXPECT_SAYS(html, "b{color:red}");
  EXPECT_SAYS(html, "\"used.js\":\"data:");
  EXPECT_EQ(html.find("unused.js"), std::string::npos);
  EXPECT_EQ(html.find("& </script>"), std::string::npos);
}

TEST(HtmlReport, HasAViewForEachInput) {
  if (!report_assets().contains("chart-library")) GTEST_SKIP() << "the report was built without Chart.js";
  const ScratchFolder folder;
  const std::string html = html_report({.inputs = {"tests/fixtures/sweep-v1.h5", "tests/fixtures/trace-v1.h5",
                                                   folder.write("times.csv", "latency_ms\n1\n2\n")}},
                                       "");
  for (const char* part : {R"("view":"sweep")", R"("view":"trace")", R"("view":"distributions")",
                           "<title>sweep-v1.h5 and 2 more</title>"}) {
    EXPECT_NE(html.find(part), std::string::npos) << part;
  }
}

}  // namespace
}  // namespace ranksweep::web
