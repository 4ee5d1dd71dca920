#pragma once

#include "analysis/reports/report.hpp"
#include "io/datasets/load.hpp"
#include "io/store/reader.hpp"

namespace ranksweep::reports {

// Of a sweep: its points, axes, bottlenecks and best points, among those that `options.where` keeps.
// Of a trace file: its traces, and where the time goes in the first or in `options.trace`.
Report result_file_summary(const store::ResultFile& file, const datasets::InputOptions& options, RowLimit top = {});

}  // namespace ranksweep::reports
