#include "core/hardware/generation.hpp"

#include <gtest/gtest.h>

namespace ranksweep::hardware {
namespace {

TEST(Generation, FollowsFromTheMonth) {
  const auto of = [](int year, int month) { return generation_of(Stack::megatron_core, Month::of(year, month)); };
  EXPECT_EQ(of(2023, 12), Generation::first);
  EXPECT_EQ(of(2024, 1), Generation::flash2);
  EXPECT_EQ(of(2024, 9), Generation::flash3);
  EXPECT_EQ(of(2025, 8), Generation::flash3);
  EXPECT_EQ(of(2025, 9), Generation::fused);
  EXPECT_EQ(of(2040, 1), Generation::fused);
}

TEST(Generation, IsTheStacksNewestMeasuredWithoutAMonth) {
  EXPECT_EQ(generation_of(Stack::torchtitan, {}), Generation::fused);
  EXPECT_EQ(generation_of(Stack::megatron_deepspeed, {}), Generation::first);
  EXPECT_EQ(generation_of(Stack::megatron_core, Month::unknown()), Generation::flash2);
}

}  // namespace
}  // namespace ranksweep::hardware
