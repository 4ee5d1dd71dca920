// Shows that a sanitizer is in the build, and that what it finds ends a test with a failure.
#include <gtest/gtest.h>

#include <climits>
#include <memory>
#include <thread>

namespace ranksweep {
namespace {

// Volatile, so that the compiler neither sees the faults nor removes them.
volatile int four = 4;
volatile int sink = 0;

void race() {
  std::thread other([] { sink = 1; });
  sink = 2;
  other.join();
}

TEST(AddressDeathTest, AReadPastTheEndIsFatal) {
  const auto numbers = std::make_unique<int[]>(four);
  EXPECT_DEATH(sink = numbers[four], "heap-buffer-overflow");
}

TEST(UndefinedDeathTest, ASignedOverflowIsFatal) { EXPECT_DEATH(sink = INT_MAX + four, "signed integer overflow"); }

TEST(ThreadDeathTest, ARaceIsFatal) { EXPECT_DEATH(race(), "data race"); }

}  // namespace
}  // namespace ranksweep
