// Series, and the figures that are read from them, against plain sorting and arithmetic.
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "io/datasets/moments.hpp"
#include "io/datasets/percentiles.hpp"

namespace ranksweep::datasets {
namespace {

void expect_percentiles_of_sorted(std::vector<double> values) {
  Series series;
  for (const double value : values) series.push_back(value);
  std::sort(values.begin(), values.end());
  const std::vector<double> percents{99.9, 0, 25, 50, 100, 33.3};
  const std::vector<double> found = percentiles_of(series, percents);
  for (std::size_t index = 0; index < percents.size(); ++index) {
    const double at = percents[index] / 100 * static_cast<double>(values.size() - 1);
    const auto below = static_cast<std::size_t>(at);
    const double above = values[std::min(below + 1, values.size() - 1)];
    EXPECT_EQ(found[index], std::lerp(values[below], above, at - static_cast<double>(below))) << percents[index];
  }
}

TEST(Series, KeepsValuesWhenABlockStopsBeingWhole) {
  Series series;
  const auto value_at = [](int row) { return row == 1500 ? -0.5 : (row == 9000 ? 0x1p32 : row); };
  for (int row = 0; row < 10'000; ++row) series.push_back(value_at(row));
  int row = 0;
  series.for_each([&](double value) {
    ASSERT_EQ(series[row], value);
    ASSERT_EQ(value, value_at(row++));
  });
  EXPECT_EQ(row, 10'000);
}

TEST(Percentiles, AreExactWithBothSignsAndWithTies) {
  std::mt19937 random(1);
  std::normal_distribution<double> normal(0, 50);
  for (const std::size_t count : {1, 2, 2048, 2049, 20'000}) {
    std::vector<double> values(count);
    for (double& value : values) value = normal(random);
    expect_percentiles_of_sorted(values);
    for (double& value : values) value = std::round(value / 40);
    expect_percentiles_of_sorted(values);
  }
}

TEST(Percentiles, SplitABucketThatHoldsNearlyEverything) {
  Series series{1e300};
  constexpr int kCount = 1'100'000;
  for (int row = 0; row < kCount; ++row) series.push_back(1e9 + (row * 7) % kCount);  // each of 0 to kCount - 1, once
  EXPECT_EQ(percentiles_of(series, {50, 25, 100}), (std::vector<double>{1e9 + 550'000, 1e9 + 275'000, 1e300}));
}

TEST(Histogram, CountsValuesOutsideInTheNearestBin) {
  // The bins are [0, 2), [2, 4) and [4, 6].
  EXPECT_EQ(histogram_of({-7, 0, 1.9, 2, 5, 6, 100}, 0, 6, 3), (std::vector<std::int64_t>{3, 1, 3}));
}

TEST(Moments, MatchArithmetic) {
  const Moments moments = moments_of({1, 2, 3, 4, 10});  // deviations -3, -2, -1, 0 and 6
  EXPECT_EQ(moments.mean(), 4);
  EXPECT_DOUBLE_EQ(moments.variance(), (9 + 4 + 1 + 0 + 36) / 4.0);
  EXPECT_DOUBLE_EQ(moments.lag1, (6 + 2 + 0 + 0) / 50.0);
  EXPECT_DOUBLE_EQ(moments.effective_count(), 5 * (1 - 0.16) / (1 + 0.16));
  EXPECT_EQ(std::pair(moments.min, moments.max), std::pair(1.0, 10.0));
  EXPECT_DOUBLE_EQ(moments_of_distances({1, 2, 3, 4, 10}, 3).mean(), (2 + 1 + 0 + 1 + 7) / 5.0);
  EXPECT_TRUE(std::isnan(moments_of({7}).variance()));
}

TEST(Moments, KeepTheirDigitsFarFromZero) {
  const Moments far = moments_of({1e15 + 1, 1e15 + 2, 1e15 + 3});
  EXPECT_EQ(far.variance(), 1);
  EXPECT_DOUBLE_EQ(far.mean_minus(moments_of({1e15, 1e15, 1e15 + 1})), 2 - 1.0 / 3);
}

}  // namespace
}  // namespace ranksweep::datasets
