// The `significance` command: whether the datasets really differ, and which pairs do.
#pragma once

#include <vector>

#include "report/report.hpp"
#include "stats/group_tests.hpp"
#include "stats/pair_tests.hpp"

namespace ranksweep {

struct Significance {
  double alpha = 0.05;
  std::vector<Moments> groups;  // one for each dataset
  TestResult levene, anova, welch_anova, kruskal;
  bool equal_variances = false;
  PairTests pairs;

  const TestResult& overall() const { return equal_variances ? anova : kruskal; }
};

// Throws InputError unless `alpha` is between 0 and 1. With no `top`, it lists up to 1,000 pairs.
Significance significance_of(const std::vector<Dataset>& datasets, double alpha = 0.05, RowLimit top = {});
Report significance_report(const std::vector<Dataset>& datasets, const Significance& result, RowLimit top = {});

}  // namespace ranksweep
