// The jobs that shared a simulated fabric, as tenants whose rows are steps.
#pragma once

#include <optional>

#include "analysis/reports/baselines.hpp"

namespace ranksweep::reports {

// Each job's baseline is its solo run. It gives nothing unless the input is one trace file with a fabric, and the
// options name no column, group or table. `--trace` or `--where` chooses the scenario.
std::optional<SharedRun> load_simulated_tenants(const std::vector<std::string>& inputs,
                                                const datasets::InputOptions& options, datasets::Notes& notes);

}  // namespace ranksweep::reports
