// Options that several commands share. Each target must live as long as the command's action.
#pragma once

#include "cli/command.hpp"
#include "data/load.hpp"
#include "report/baselines.hpp"
#include "report/per_core.hpp"
#include "report/report.hpp"

namespace ranksweep {

// The positional INPUT...
void add_inputs(Command& command, std::vector<std::string>& inputs);
// --column, --group-by, --where, --datasets, --name-from, --name-regex, --decimal, --table, --trace, --batch,
// --seq-len and --warmup.
void add_input_options(Command& command, InputOptions& options);

// What every analysis takes: the two above, and --format.
struct AnalysisArguments {
  std::vector<std::string> inputs;
  InputOptions input;
  Format format = Format::table;
};
void add_analysis_arguments(Command& command, AnalysisArguments& arguments);

// --baseline and --match.
void add_baseline_options(Command& command, BaselineOptions& options, Need need);
// --device, --gpus, --cores, --price, --model, --dtype and --reference.
void add_per_core_options(Command& command, PerCoreOptions& options);
// --top, as a limit on the rows of tables for people.
void add_row_limit(Command& command, RowLimit& limit);

}  // namespace ranksweep
