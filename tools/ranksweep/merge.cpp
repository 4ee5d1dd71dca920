#include "jobs/runner/merge.hpp"

#include "cli/command.hpp"

namespace ranksweep {
namespace {

cli::Action define_merge(cli::Command& command) {
  struct Options {
    std::string output;
    std::string joined;
    bool force = false;
  };
  const auto options = std::make_shared<Options>();
  command.option("OUT", options->output, "The output file that the job was given", cli::Need::required);
  command.option("-o,--output", options->joined, "Join the shards of a finished OUT into this one file");
  command.flag("--force", options->force, "Replace the output if it exists");
  command.example("ranksweep merge results.h5");
  return [options] {
    if (!options->joined.empty()) return runner::join_shards(options->output, options->joined, options->force);
    runner::merge_parts(runner::output_path_of(options->output), options->force);
  };
}

const cli::CommandRegistration kMergeCommand(71, "merge", "Merge a job's finished parts into its file", define_merge);

}  // namespace
}  // namespace ranksweep
