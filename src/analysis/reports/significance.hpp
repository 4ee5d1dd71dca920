// The `significance` command: whether the datasets really differ, and which pairs do.
#pragma once

#include <vector>

#include "analysis/reports/report.hpp"
#include "analysis/stats/group_tests.hpp"
#include "analysis/stats/pair_tests.hpp"

namespace ranksweep::reports {

struct Significance {
  double alpha = 0.05;
  std::vector<datasets::Moments> groups;  // one for each dataset
  stats::TestResult levene, anova, welch_anova, kruskal;
  bool equal_variances = false;
  stats::PairTests pairs;

  const stats::TestResult& overall() const { return equal_variances ? anova : kruskal; }
};

// Without the pairs, whose time grows with the square of the datasets. Throws InputError unless `alpha` is between 0
// and 1.
Significance overall_significance_of(const std::vector<datasets::Dataset>& datasets, double alpha);
// With them. With no `top`, it lists up to 1,000.
Significance significance_of(const std::vector<datasets::Dataset>& datasets, double alpha = 0.05, RowLimit top = {});
Report significance_report(const std::vector<datasets::Dataset>& datasets, const Significance& result,
                           RowLimit top = {});

}  // namespace ranksweep::reports
