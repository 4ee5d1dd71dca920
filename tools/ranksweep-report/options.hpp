// Options that several commands share. Each target must live as long as the command's action.
#pragma once

#include "analysis/reports/baselines.hpp"
#include "analysis/reports/per_core.hpp"
#include "analysis/reports/report.hpp"
#include "cli/command.hpp"
#include "io/datasets/load.hpp"

namespace ranksweep {

// The positional INPUT...
void add_inputs(cli::Command& command, std::vector<std::string>& inputs);
// --column, --group-by, --where, --datasets, --name-from, --name-regex, --decimal, --table, --trace, --batch,
// --seq-len and --warmup.
void add_input_options(cli::Command& command, datasets::InputOptions& options);

// What every analysis takes: the two above, and --format.
struct AnalysisArguments {
  std::vector<std::string> inputs;
  datasets::InputOptions input;
  format::Format format = format::Format::table;
};
void add_analysis_arguments(cli::Command& command, AnalysisArguments& arguments);

// --baseline and --match.
void add_baseline_options(cli::Command& command, reports::BaselineOptions& options);
// --device, --gpus, --cores, --price, --model, --dtype and --reference.
void add_per_core_options(cli::Command& command, reports::PerCoreOptions& options);
// --top, as a limit on the rows of tables for people.
void add_row_limit(cli::Command& command, reports::RowLimit& limit);

}  // namespace ranksweep
