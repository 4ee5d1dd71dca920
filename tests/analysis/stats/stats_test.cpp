// The paths that only large inputs take. tests/programs compares the figures with SciPy.
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "analysis/stats/distributions.hpp"
#include "analysis/stats/fairness.hpp"
#include "analysis/stats/group_tests.hpp"
#include "analysis/stats/pair_tests.hpp"

namespace ranksweep::stats {
namespace {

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
