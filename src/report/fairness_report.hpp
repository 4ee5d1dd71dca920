// The `fairness` command. For the bare figures, see stats/fairness.hpp.
#pragma once

#include "report/baselines.hpp"
#include "report/report.hpp"

namespace ranksweep {

// With baselines it also gives the fairness of the slowdowns.
Report fairness_report(const SharedRun& run, RowLimit top = {});

}  // namespace ranksweep
