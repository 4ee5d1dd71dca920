#include "core/training/estimate.hpp"

#include <memory>

#include "analysis/advice/estimate_text.hpp"
#include "cli/command.hpp"
#include "io/spec/import/torchtitan_args.hpp"
#include "io/spec/spec.hpp"
#include "io/text/errors.hpp"
#include "ranksweep/options.hpp"

namespace ranksweep {
namespace {

cli::Action define_estimate(cli::Command& command) {
  struct Options {
    spec::SpecOptions spec;
    std::string emit;
    format::Format format = format::Format::table;
  };
  const auto options = std::make_shared<Options>();
  options->spec.with_texts = false;
  add_spec_options(command, options->spec);
  add_megatron_args_option(command, options->spec);
  command.choice("--emit", options->emit, {"megatron", "torchtitan"}, "Print the arguments that launch the point");
  command.format(options->format);
  command.example("ranksweep estimate sweeps/reference-job.yaml --set layout.sequence_parallel=true");
  command.example("ranksweep estimate --megatron-args launch.sh --cluster '64 x h100-sxm'");
  return [options] {
    if (!options->emit.empty() && options->format != format::Format::table)
      throw text::InputError("--emit prints arguments, and takes no --format");
    if (options->emit == "torchtitan") options->spec.default_stack = "torchtitan";
    const search::Space space(spec::load_spec(options->spec).sweep);
    require_one_point(space, "estimate");
    const parallel::Point point = space.point(0);
    format::print(options->emit.empty()
                      ? advice::render_estimate(space, options->format)
                      : spec::launch_arguments(options->emit, point, training::estimate_point(point).arrangement));
  };
}

const cli::CommandRegistration kEstimate(20, "estimate", "Explain one point: its time, memory and bottleneck",
                                         define_estimate);

}  // namespace
}  // namespace ranksweep
