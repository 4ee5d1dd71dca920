#include <memory>

#include "analysis/diagnosis/diagnosis_text.hpp"
#include "cli/command.hpp"
#include "ranksweep/options.hpp"

namespace ranksweep {
namespace {

cli::Action define_diagnose(cli::Command& command) {
  struct Options {
    std::string log, column, unit;
    spec::SpecOptions spec;
    format::Format format = format::Format::table;
  };
  const auto options = std::make_shared<Options>();
  command.option("LOG", options->log, "The training's log, or a table of its step times", cli::Need::required);
  add_spec_options(command, options->spec);
  add_megatron_args_option(command, options->spec);
  command.option("--column", options->column, "In a table, the column of step times");
  command.choice("--unit", options->unit, {"s", "ms", "us", "ns"}, "The unit of that column, where its name has none");
  command.format(options->format);
  command.example("ranksweep diagnose train.log --cluster h100-sxm");
  command.example("ranksweep diagnose train.log --megatron-args launch.sh --cluster '64 x h100-sxm'");
  return [options] {
    const diagnosis::RunLog log = diagnosis::read_run_log(options->log, options->column, options->unit);
    const search::Space space(spec::load_spec(diagnosis::completed_options(options->spec, log)).sweep);
    require_one_point(space, "diagnose");
    format::print(diagnosis::render_diagnosis(log, space, options->format));
  };
}

const cli::CommandRegistration kDiagnose(35, "diagnose", "Set a real run beside the model, and say what to change",
                                         define_diagnose);

}  // namespace
}  // namespace ranksweep
