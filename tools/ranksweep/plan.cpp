#include <fmt/core.h>

#include <memory>

#include "analysis/advice/plan_text.hpp"
#include "cli/command.hpp"
#include "io/spec/spec.hpp"
#include "io/spec/units.hpp"
#include "io/text/errors.hpp"
#include "ranksweep/options.hpp"

namespace ranksweep {
namespace {

struct PlanOptions {
  spec::SpecOptions spec{.layout_defaults_to_auto = true};
  std::optional<std::int64_t> top;
  std::string headroom, minimize = "time", deadline, budget, emit;
  bool twins = false;
  bool no_retime = false;
  format::Format format = format::Format::table;
};

double plan_quantity(const char* flag, const std::string& text, Measure measure, double fallback) {
  if (text.empty()) return fallback;
  const std::optional<double> value = spec::parse_quantity(text, measure);
  if (!value && measure == Measure::seconds)
    throw text::InputError(fmt::format("{}: '{}' will not do; give a time such as '14 days'", flag, text));
  if (!value)
    throw text::InputError(fmt::format("{}: '{}' will not do; {}", flag, text, spec::quantity_advice(text, measure)));
  if (*value < 0) throw text::InputError(fmt::format("{}: '{}' is below 0", flag, text));
  return *value;
}

advice::PlanGoal goal_of(const PlanOptions& options, const search::Sweep& sweep) {
  constexpr std::int64_t kMostLayouts = 1000;
  advice::PlanGoal goal{
      .distinct = !options.twins, .retime = !options.no_retime, .least_cost = options.minimize == "cost"};
  const std::int64_t usual =
      sweep.clusters.size() > 1 ? std::max<std::int64_t>(goal.top, std::ssize(sweep.clusters)) : goal.top;
  if (options.top > kMostLayouts)
    throw text::InputError(fmt::format("--top: at most {}; 'run' keeps more", kMostLayouts));
  goal.top = static_cast<int>(options.top.value_or(usual));
  goal.headroom = plan_quantity("--headroom", options.headroom, Measure::fraction, goal.headroom);
  if (goal.headroom >= 1)
    throw text::InputError(fmt::format("--headroom: '{}' leaves no memory; give a share such as 5%", options.headroom));
  goal.deadline = plan_quantity("--deadline", options.deadline, Measure::seconds, kUnknown);
  goal.budget = plan_quantity("--budget", options.budget, Measure::count, kUnknown);
  return goal;
}

cli::Action define_plan(cli::Command& command) {
  const auto options = std::make_shared<PlanOptions>();
  add_spec_options(command, options->spec);
  command.option("--top", options->top, "How many layouts: 5, or 1 with --emit", 1);
  command.option("--headroom", options->headroom, "The share of usable memory to leave free: 8%");
  command.choice("--minimize,--minimise", options->minimize, {"time", "cost"}, "What ranks the clusters of a spec");
  command.option("--deadline", options->deadline, "The longest that the whole run may take, such as '30 days'");
  command.option("--budget", options->budget, "The most that the whole run may cost");
  command.flag("--twins", options->twins, "Also list layouts that differ only in their options");
  command.flag("--no-retime", options->no_retime, "Keep the closed-form times, as `run` has them");
  command.choice("--emit", options->emit, {"megatron"}, "Print the arguments that launch the best layout");
  command.format(options->format);
  command.example("ranksweep plan --model llama-3-70b --cluster '512 x h100-sxm' --seq-len 8192 --global-batch 512");
  return [options] {
    if (!options->emit.empty() && options->format != format::Format::table)
      throw text::InputError("--emit prints arguments, and takes no --format");
    const search::Space space(spec::load_spec(options->spec).sweep);
    if (space.size() == 0) throw text::InputError(space.why_empty());
    const advice::PlanGoal goal = goal_of(*options, space.sweep());
    const std::vector<advice::JobAdvice> jobs = advice::plan_jobs(space, goal);
    format::print(options->emit.empty() ? advice::render_plan(space, jobs, goal, options->format)
                                        : advice::plan_arguments(jobs, goal, options->top.value_or(1)));
  };
}

const cli::CommandRegistration kPlan(30, "plan", "Find the best layouts that fit, with no file written", define_plan);

}  // namespace
}  // namespace ranksweep
