// The paths that only large inputs take, against plain sorting. tests/programs compares the figures with SciPy.
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "analysis/stats/distributions.hpp"
#include "analysis/stats/fairness.hpp"
#include "analysis/stats/group_tests.hpp"
#include "analysis/stats/pair_tests.hpp"
#include "io/datasets/percentiles.hpp"

namespace ranksweep::stats {
namespace {

void expect_percentiles_of_sorted(std::vector<double> values) {
  datasets::Series series;
  for (const double value : values) series.push_back(value);
  std::sort(values.begin(), values.end());
  const std::vector<double> percents{99.9, 0, 25, 50, 100, 33.3};
  const std::vector<double> found = datasets::percentiles_of(series, percents);
  for (std::size_t index = 0; index < percents.size(); ++index) {
    const double at = percents[index] / 100 * static_cast<double>(values.size() - 1);
    const auto below = static_cast<std::size_t>(at);
    const double above = values[std::min(below + 1, values.size() - 1)];
    EXPECT_EQ(found[index], std::lerp(values[below], above, at - static_cast<double>(below))) << percents[index];
  }
}

TEST(Series, KeepsValuesWhenABlockStopsBeingWhole) {
  datasets::Series series;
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
  datasets::Series series{1e300};
  constexpr int kCount = 1'100'000;
  for (int row = 0; row < kCount; ++row) series.push_back(1e9 + (row * 7) % kCount);  // each of 0 to kCount - 1, once
  EXPECT_EQ(datasets::percentiles_of(series, {50, 25, 100}),
            (std::vector<double>{1e9 + 550'000, 1e9 + 275'000, 1e300}));
}

TEST(Kruskal, GivesTheSameInSlicesAsAtOnce) {
  std::mt19937 random(2);
  for (const unsigned distinct : {2U, 40U, 100'000U}) {
    std::vector<datasets::Series> groups(3);
    for (unsigned row = 0; row < 5000; ++row) groups[row % 7 % 3].push_back(static_cast<double>(random() % distinct));
    const std::vector<const datasets::Series*> all{groups.data(), &groups[1], &groups[2]};
    EXPECT_DOUBLE_EQ(kruskal_of(all, 300).statistic, kruskal_of(all).statistic);
  }
}

TEST(Pairs, CountsAndListsAsEveryPValueWould) {
  std::mt19937 random(3);
  std::vector<datasets::Moments> groups;
  for (int group = 0; group < 40; ++group) {
    std::normal_distribution<double> normal(group * 0.2, 1 + group % 3);
    datasets::Series series;
    for (int row = 0; row < 3 + 2 * group; ++row) series.push_back(normal(random));
    groups.push_back(datasets::moments_of(series));
  }
  const PairTests all = test_pairs(groups, false, 0.05, 780);
  double largest = 0;
  for (const PairTest& pair : all.listed) {
    EXPECT_EQ(pair.significant, t_two_tails(pair.t, pair.df) * 780 < 0.05);
    if (pair.significant) largest = std::max(largest, std::abs(pair.cohens_d));
  }
  const PairTests worst = test_pairs(groups, false, 0.05, 5);
  EXPECT_GT(all.significant, 100);
  EXPECT_EQ(worst.significant, all.significant);
  ASSERT_EQ(worst.listed.size(), 5U);
  EXPECT_EQ(std::abs(worst.listed[0].cohens_d), largest);
}

TEST(Fairness, MatchesArithmetic) {
  const Fairness fairness = fairness_of({6, 1, 2, 3});  // mean 3, squared deviations 9 + 4 + 1 + 0
  EXPECT_DOUBLE_EQ(fairness.cv, std::sqrt(14.0 / 4) / 3);
  EXPECT_DOUBLE_EQ(fairness.gini, 2.0 * (1 + 4 + 9 + 24) / (4 * 12) - 5.0 / 4);
  EXPECT_DOUBLE_EQ(fairness.jain, 144.0 / (4 * 50));
  EXPECT_EQ(fairness.max_min_ratio, 6);
  EXPECT_EQ(fairness.max_deviation_pct, 100);
  EXPECT_EQ(fairness.rating, "poor");
}

}  // namespace
}  // namespace ranksweep::stats
