#include "run/merge.hpp"

#include "cli/command.hpp"

namespace ranksweep {
namespace {

Action define_merge(Command& command) {
  struct Options {
    std::string output;
    bool force = false;
  };
  const auto options = std::make_shared<Options>();
  command.option("OUT", options->output, "The output file that the job was given", Need::required);
  command.flag("--force", options->force, "Replace the output if it exists");
  command.example("ranksweep merge results.h5");
  return [options] { merge_parts(output_meant_by(options->output), options->force); };
}

const CommandRegistration kMergeCommand(71, "merge", "Merge a job's finished parts into its file", define_merge);

}  // namespace
}  // namespace ranksweep
