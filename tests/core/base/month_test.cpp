#include "core/base/month.hpp"

#include <gtest/gtest.h>

namespace ranksweep {
namespace {

std::string month_of(std::string_view text) {
  KeyValue value;
  const std::string_view problem = kMonthForm.read(text, value);
  return problem.empty() ? kMonthForm.write(value) : std::string(problem);
}

TEST(Month, IsReadAsSpreadsheetsSaveIt) {
  for (const char* text : {"2026-04", "2026/4", "2026.04", "2026-04-01", "2026-04-01T00:00:00", "Apr-26", "April 2026",
                           "04/2026", "13/04/2026", "4/13/2026", "1 Apr 2026", "2026-Apr"})
    EXPECT_EQ(month_of(text), "2026-04") << text;
  EXPECT_EQ(month_of("Newest"), "newest");
  EXPECT_EQ(month_of("Unknown"), "unknown");
  EXPECT_LT(Month::of(2099, 12), Month{});
}

TEST(Month, IsNeverGuessed) {
  EXPECT_TRUE(month_of("01/04/2026").starts_with("could have its day"));
  EXPECT_TRUE(month_of("2025.1").starts_with("could be January"));
  for (const char* text : {"", "2026", "2026-13", "26.04", "46113", "soon 2026"})
    EXPECT_TRUE(month_of(text).starts_with("is no month")) << text;
}

}  // namespace
}  // namespace ranksweep
