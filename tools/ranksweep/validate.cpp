#include <fmt/core.h>

#include <memory>

#include "calibration/accuracy_tables.hpp"
#include "cli/command.hpp"
#include "spec/profile_file.hpp"
#include "support/errors.hpp"

namespace ranksweep {
namespace {

Action define_validate(Command& command) {
  struct Options {
    std::string path;
    std::string profile;
    Format format = Format::table;
  };
  const auto options = std::make_shared<Options>();
  command.option("RUNS", options->path, "A CSV table of runs, with columns named after spec keys", Need::required);
  command.option("--profile", options->profile, "A profile from `calibrate`");
  command.format(options->format);
  command.example("ranksweep validate sweeps/megatron-papers.csv");
  return [options] {
    std::vector<MeasuredRun> runs =
        read_measured_runs(options->path, options->profile.empty() ? Profile{} : read_profile(options->profile));
    check_runs(runs);
    for (const MeasuredRun& run : runs) {
      if (!run.point)
        warn(fmt::format("{}:{}: run {} cannot be modelled: {}", options->path, run.line, run.id, run.problem));
    }
    print(render_validation(runs, predict_runs(runs), options->format));
  };
}

const CommandRegistration kValidate(60, "validate", "Predict measured runs and report the errors", define_validate);

}  // namespace
}  // namespace ranksweep
