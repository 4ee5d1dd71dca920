// The `summary` command: what a file holds.
#pragma once

#include <string>
#include <vector>

#include "analysis/reports/report.hpp"
#include "io/datasets/load.hpp"

namespace ranksweep::reports {

// A lone sweep or trace file gets a summary of its own kind. For any other inputs it lists datasets and columns.
Report summary_report(const std::vector<std::string>& inputs, const datasets::InputOptions& options, RowLimit top,
                      datasets::Notes& notes);

}  // namespace ranksweep::reports
