// Tests of whether several groups differ. No group may be empty.
#pragma once

#include <span>
#include <string>

#include "io/datasets/moments.hpp"

namespace ranksweep::stats {

// When the test cannot be made its figures are NaN, and `why_not` says why.
struct TestResult {
  double statistic = kUnknown;
  double p = kUnknown;
  double df = kUnknown;
  double df_within = kUnknown;  // of an F test
  std::string why_not;
};

TestResult anova_of(std::span<const datasets::Moments> groups);
TestResult welch_anova_of(std::span<const datasets::Moments> groups);
// Centred on the medians (Brown and Forsythe, 1974).
TestResult levene_of(std::span<const datasets::Series* const> groups);
// With the correction for ties. It holds about `most_held` values at a time, and makes more passes when there are more.
TestResult kruskal_of(std::span<const datasets::Series* const> groups, std::size_t most_held = std::size_t{1} << 23U);

}  // namespace ranksweep::stats
