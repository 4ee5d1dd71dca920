#include "io/text/text.hpp"

#include <gtest/gtest.h>

namespace ranksweep::text {
namespace {

TEST(Text, SuggestsTheNearestChoice) {
  EXPECT_EQ(nearest("kv_head", {"heads", "kv_heads", "head_dim"}), "kv_heads");
  EXPECT_EQ(nearest("H100", {"h200", "h100-sxm"}), "h200");  // a tie goes to the first
  EXPECT_EQ(nearest("a100", {"mi300x", "a100-sxm-80gb"}), "a100-sxm-80gb");
  EXPECT_EQ(suggestion("zzzzzz", {"none", "full"}), "the choices are none, full");
}

TEST(Text, QuotesShellWords) {
  EXPECT_EQ(shell_word("out/a.h5"), "out/a.h5");
  EXPECT_EQ(shell_word("it's $HOME"), "'it'\\''s $HOME'");
  EXPECT_EQ(shell_word(""), "''");
}

TEST(Text, RoundsForPeople) {
  EXPECT_EQ(with_commas(3873600), "3,873,600");
  EXPECT_EQ(with_commas(-123), "-123");
  EXPECT_EQ(human_bytes(1.5 * 1024 * 1024), "1.50 MiB");
  EXPECT_EQ(human_seconds(0.01234), "12.3 ms");
  EXPECT_EQ(human_count(70553706496.0), "70.6B");
}

}  // namespace
}  // namespace ranksweep::text
