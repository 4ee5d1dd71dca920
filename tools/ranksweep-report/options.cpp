#include "ranksweep-report/options.hpp"

namespace ranksweep {

void add_inputs(cli::Command& command, std::vector<std::string>& inputs) {
  command.list("INPUT", inputs,
               "Files, folders or patterns with * and **, each after an optional NAME=", cli::Need::required);
}

void add_input_options(cli::Command& command, datasets::InputOptions& options) {
  command.option("--column", options.column, "The column to analyse; by default the latency or the step time");
  command.choice("--unit", options.unit, {"s", "ms", "us", "ns"}, "The unit of that column, where its name has none");
  command.repeated("--group-by", options.group_by, "One dataset for each value of these columns: rank, or tp,pp");
  command.option("--where", options.where, "Keep the rows for which this holds: 'fits and tp <= 8'");
  command.repeated("--datasets", options.datasets, "Keep the datasets with these names, which may hold * and ?");
  command.choice("--name-from", options.name_from, {"auto", "folder", "file"}, "What names a file's dataset");
  command.option("--name-regex", options.name_regex,
                 "Name datasets by what this captures in their paths: '_b(?<batch>\\d+)_'");
  command.choice("--decimal", options.decimal, {"auto", "point", "comma"}, "The decimal mark of CSV files");
  command.option("--table", options.table, "The table of a trace file: compute, messages, ranks or results");
  command.option("--trace", options.trace, "Read only this trace of a trace file, counting from 0");
  command.option("--batch", options.batch, "Sequences in a step, for files that do not say", 1);
  command.option("--seq-len", options.seq_len, "Tokens in a sequence, for files that do not say", 1);
  command.option("--warmup", options.warmup, "Rows to leave out at the start of each dataset");
}

void add_analysis_arguments(cli::Command& command, AnalysisArguments& arguments) {
  add_inputs(command, arguments.inputs);
  add_input_options(command, arguments.input);
  command.format(arguments.format);
}

void add_baseline_options(cli::Command& command, reports::BaselineOptions& options) {
  command.list("--baseline", options.inputs, "Each tenant's run alone, given as inputs are");
  command.repeated("--match", options.matches, "TENANT=BASELINE, where names and models do not settle it");
}

void add_per_core_options(cli::Command& command, reports::PerCoreOptions& options) {
  command.repeated("--device", options.devices,
                   "[NAME=]DEVICE, for runs that do not record it. NAME is a run or a device");
  command.repeated("--gpus", options.gpus, "[NAME=]N GPUs in the run");
  command.repeated("--cores", options.cores, "[NAME=]N cores in one GPU, in place of the catalogue's");
  command.repeated("--price", options.prices, "[NAME=]N, the purchase price of one GPU");
  command.repeated("--model", options.models,
                   "[NAME=]MODEL from the catalogue, or a size such as 8B, for the share of peak");
  command.repeated("--dtype", options.dtypes, "[NAME=]DTYPE whose peak FLOP/s applies; by default bf16");
  command.option("--reference", options.reference, "The run that ratios are against; by default the longest step");
}

void add_row_limit(cli::Command& command, reports::RowLimit& limit) {
  command.option("--top", limit, "List only this many of the worst rows in a table; 0 lists all");
}

}  // namespace ranksweep
