// The `summary` command: what a file holds.
#pragma once

#include <string>
#include <vector>

#include "data/load.hpp"
#include "report/report.hpp"

namespace ranksweep {

// A lone sweep or trace file gets a summary of its own kind. For any other inputs it lists datasets and columns.
Report summary_report(const std::vector<std::string>& inputs, const InputOptions& options, RowLimit top, Notes& notes);

}  // namespace ranksweep
