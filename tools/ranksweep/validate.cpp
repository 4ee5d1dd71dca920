#include <fmt/core.h>

#include <memory>

#include "analysis/calibration/accuracy_tables.hpp"
#include "cli/command.hpp"
#include "io/spec/profile_file.hpp"
#include "io/text/errors.hpp"

namespace ranksweep {
namespace {

cli::Action define_validate(cli::Command& command) {
  struct Options {
    std::string path;
    std::string profile;
    format::Format format = format::Format::table;
  };
  const auto options = std::make_shared<Options>();
  command.option("RUNS", options->path, "A CSV table of runs, with columns named after spec keys", cli::Need::required);
  command.option("--profile", options->profile, "A profile from `calibrate`");
  command.format(options->format);
  command.example("ranksweep validate sweeps/megatron-papers.csv");
  return [options] {
    const hardware::Profile own = options->profile.empty() ? hardware::Profile{} : spec::read_profile(options->profile);
    std::vector<spec::MeasuredRun> runs = spec::read_measured_runs(options->path, own);
    calibration::check_runs(runs);
    for (const spec::MeasuredRun& run : runs) {
      if (!run.point)
        text::warn(fmt::format("{}:{}: run {} cannot be modelled: {}", options->path, run.line, run.id, run.problem));
    }
    format::print(calibration::render_validation(runs, calibration::predict_runs(runs, own.record), options->format));
  };
}

const cli::CommandRegistration kValidate(60, "validate", "Predict measured runs and report the errors",
                                         define_validate);

}  // namespace
}  // namespace ranksweep
