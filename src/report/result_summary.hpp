#pragma once

#include "data/load.hpp"
#include "report/report.hpp"
#include "store/reader.hpp"

namespace ranksweep {

// Of a sweep: its points, axes, bottlenecks and best points, among those that `options.where` keeps.
// Of a trace file: its traces, and where the time goes in the first or in `options.trace`.
Report result_file_summary(const ResultFile& file, const InputOptions& options, RowLimit top = {});

}  // namespace ranksweep
