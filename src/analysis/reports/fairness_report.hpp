// The `fairness` command. For the bare figures, see stats/fairness.hpp.
#pragma once

#include "analysis/reports/baselines.hpp"
#include "analysis/reports/report.hpp"

namespace ranksweep::reports {

// With baselines it also gives the fairness of the slowdowns.
Report fairness_report(const SharedRun& run, RowLimit top = {});

}  // namespace ranksweep::reports
