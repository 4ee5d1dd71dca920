#include "run/status.hpp"

#include <memory>

#include "cli/command.hpp"
#include "run/parts.hpp"

namespace ranksweep {
namespace {

Action define_status(Command& command) {
  struct Options {
    std::string output;
    Format format = Format::table;
  };
  const auto options = std::make_shared<Options>();
  command.option("OUT", options->output, "The output file that the job was given", Need::required);
  command.format(options->format);
  command.example("ranksweep status results.h5");
  return [options] { print(describe_status(output_meant_by(options->output), options->format)); };
}

const CommandRegistration kStatusCommand(70, "status", "Show how far a running or stopped job is", define_status);

}  // namespace
}  // namespace ranksweep
