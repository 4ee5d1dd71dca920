#include <memory>

#include "ranksweep-report/options.hpp"

namespace ranksweep {
namespace {

cli::Action define_per_core(cli::Command& command) {
  const auto given = std::make_shared<AnalysisArguments>();
  const auto options = std::make_shared<reports::PerCoreOptions>();
  given->input.warmup = 1;
  add_analysis_arguments(command, *given);
  add_per_core_options(command, *options);
  command.example("ranksweep-report per-core h100.json mi300x.json --price h100=30000 --format markdown");
  command.example("ranksweep-report per-core train.log --device h100-sxm --gpus 64 --model llama-3-8b");
  return [given, options] {
    datasets::Notes notes;
    const std::vector<reports::TrainingRun> runs =
        reports::load_training_runs(given->inputs, given->input, *options, notes);
    reports::print_report(reports::per_core_report(runs, *options), notes, given->format);
  };
}

const cli::CommandRegistration kPerCoreCommand(35, "per-core",
                                               "Training runs side by side, with throughput per GPU core",
                                               define_per_core);

}  // namespace
}  // namespace ranksweep
