// Two-sided t tests of every pair of groups, with Bonferroni's correction.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "io/datasets/moments.hpp"

namespace ranksweep::stats {

// The figures are NaN where neither group varies, or where one has too few values.
struct PairTest {
  std::size_t a = 0, b = 0;  // positions among the groups
  double difference = 0;     // mean a - mean b
  double t = kUnknown, df = kUnknown;
  double p = kUnknown, p_adjusted = kUnknown;
  double cohens_d = kUnknown;  // with variances that divide by the count
  bool significant = false;
};

struct PairTests {
  std::int64_t total = 0, significant = 0, untestable = 0;
  // Every pair in order when there are at most `most_listed`. Otherwise the worst: significant first, by effect size.
  std::vector<PairTest> listed;
};

// `pooled` assumes equal variances; otherwise the tests are Welch's.
PairTests test_pairs(std::span<const datasets::Moments> groups, bool pooled, double alpha, std::size_t most_listed);

}  // namespace ranksweep::stats
