#include "jobs/runner/status.hpp"

#include <memory>

#include "cli/command.hpp"
#include "jobs/runner/parts.hpp"

namespace ranksweep {
namespace {

cli::Action define_status(cli::Command& command) {
  struct Options {
    std::string output;
    bool watch = false;
    format::Format format = format::Format::table;
  };
  const auto options = std::make_shared<Options>();
  command.option("OUT", options->output, "The output file that the job was given", cli::Need::required);
  command.flag("--watch", options->watch, "Print it again as the job goes on, until it is done or has stopped");
  command.format(options->format);
  command.example("ranksweep status results.h5");
  return [options] {
    const std::string output = runner::output_path_of(options->output);
    if (options->watch) return runner::watch_status(output, options->format);
    format::print(runner::describe_status(output, options->format));
  };
}

const cli::CommandRegistration kStatusCommand(70, "status", "Show how far a running or stopped job is", define_status);

}  // namespace
}  // namespace ranksweep
