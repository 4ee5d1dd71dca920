#include "cost/estimate.hpp"

#include <fmt/core.h>

#include <memory>

#include "cli/command.hpp"
#include "explain/estimate_text.hpp"
#include "spec/megatron_args.hpp"
#include "spec/spec.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace ranksweep {
namespace {

Action define_estimate(Command& command) {
  struct Options {
    SpecOptions spec;
    std::string emit;
    Format format = Format::table;
  };
  const auto options = std::make_shared<Options>();
  add_spec_options(command, options->spec);
  add_megatron_args_option(command, options->spec);
  command.choice("--emit", options->emit, {"megatron"}, "Print the arguments that launch the point");
  command.format(options->format);
  command.example("ranksweep estimate sweeps/reference-job.yaml --set layout.sequence_parallel=true");
  command.example("ranksweep estimate --megatron-args launch.sh --cluster '64 x h100-sxm'");
  return [options] {
    if (!options->emit.empty() && options->format != Format::table)
      throw InputError("--emit prints arguments, and takes no --format");
    const Space space(load_spec(options->spec).sweep);
    if (space.size() == 0) throw InputError(space.why_empty());
    if (space.size() > 1) {
      throw InputError(
          fmt::format("estimate takes one point, and this spec has {}; narrow it with --set, or use 'plan' or 'run'",
                      with_commas(space.size())));
    }
    const Point point = space.point(0);
    print(options->emit.empty() ? render_estimate(space, options->format)
                                : megatron_arguments(point, estimate_point(point).arrangement));
  };
}

const CommandRegistration kEstimate(20, "estimate", "Explain one point: its time, memory and bottleneck",
                                    define_estimate);

}  // namespace
}  // namespace ranksweep
