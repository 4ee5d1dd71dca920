// The `stats` command: how each dataset's values are distributed. For charts, see also stats/percentiles.hpp.
#pragma once

#include <vector>

#include "analysis/reports/report.hpp"

namespace ranksweep::reports {

struct DistributionOptions {
  std::vector<double> percents{50, 90, 95, 99};  // those shown; JSON always has these four too
  std::int64_t bins = 16;                        // 0: no histogram
  RowLimit top;
};

Report distribution_report(const std::vector<datasets::Dataset>& datasets, const DistributionOptions& options = {});

}  // namespace ranksweep::reports
