#include <fmt/core.h>

#include <memory>
#include <utility>

#include "analysis/advice/plan_text.hpp"
#include "cli/command.hpp"
#include "io/output/rules.hpp"
#include "io/spec/option_values.hpp"
#include "io/spec/spec.hpp"
#include "io/text/errors.hpp"
#include "jobs/runner/progress.hpp"
#include "jobs/runner/signals.hpp"
#include "jobs/sweep/chosen_job.hpp"
#include "jobs/sweep/counting.hpp"
#include "ranksweep/options.hpp"

namespace ranksweep {
namespace {

struct PlanOptions {
  spec::SpecOptions spec{.layout_defaults_to_auto = true};
  std::optional<std::int64_t> top;
  std::int64_t threads = 0;
  std::string headroom, minimize = "time", deadline, budget, emit, batch_tolerance;
  std::optional<std::string> output;
  bool force = false;
  bool up_to = false;
  bool twins = false;
  bool no_retime = false;
  format::Format format = format::Format::table;
};

advice::PlanGoal goal_of(const PlanOptions& options, const search::Sweep& sweep) {
  constexpr std::int64_t kMostLayouts = 1000;
  constexpr double kMostBatchShare = 0.5;
  advice::PlanGoal goal{
      .distinct = !options.twins, .retime = !options.no_retime, .least_cost = options.minimize == "cost"};
  const std::int64_t usual =
      sweep.clusters.size() > 1 ? std::max<std::int64_t>(goal.top, std::ssize(sweep.clusters)) : goal.top;
  if (options.top > kMostLayouts)
    throw text::InputError(fmt::format("--top: at most {}; 'run' keeps more", kMostLayouts));
  goal.top = static_cast<int>(options.top.value_or(usual));
  goal.headroom = spec::read_headroom(options.headroom, goal.headroom);
  goal.leeway = {options.up_to, spec::read_option("--batch-tolerance", options.batch_tolerance, Measure::fraction, 0)};
  if (goal.leeway.batch_share > kMostBatchShare) {
    throw text::InputError(fmt::format("--batch-tolerance: '{}' is above the limit of 50%; give a share such as 5%",
                                       options.batch_tolerance));
  }
  goal.hints = options.emit.empty() && options.format != format::Format::json && options.format != format::Format::csv;
  goal.deadline = spec::read_option("--deadline", options.deadline, Measure::seconds, kUnknown);
  goal.budget = spec::read_option("--budget", options.budget, Measure::count, kUnknown);
  return goal;
}

// The arguments' own layout may well be illegal on the cluster that is planned for.
// NOLINTNEXTLINE(performance-unnecessary-value-param): the copy is changed, which clang-tidy 19 misses
std::string own_layout_text(PlanOptions options, const std::vector<advice::JobAdvice>& jobs) {
  text::silence_warnings();
  options.spec.layout_defaults_to_auto = false;
  try {
    const search::Space own(spec::load_spec(options.spec).sweep);
    return own.size() == 1 ? advice::comparison_text(own.point(0), jobs[0], options.format) : "";
  } catch (const text::InputError&) {
    return "";
  }
}

// Each search has a bar of its own, once the plan has taken a second.
std::vector<advice::JobAdvice> plan_in_view(const search::Space& space, advice::PlanGoal& goal,
                                            const PlanOptions& options) {
  constexpr std::int64_t kSteps = 1000;
  const runner::Stopwatch stopwatch;
  std::optional<runner::Progress> progress;
  std::int64_t shown = 0;
  goal.cores = {runner::thread_count(options.threads),
                [&](double share) {
                  if (share == 0) progress.emplace("Searching", "", shown = 0, kSteps, 1 - stopwatch.seconds());
                  const auto steps = std::max(shown, static_cast<std::int64_t>(share * kSteps));
                  if (progress && share > 0) progress->advance(steps - std::exchange(shown, steps));
                },
                runner::throw_if_stop_requested};
  std::vector<advice::JobAdvice> jobs =
      options.headroom.empty() ? advice::plan_jobs_with_room(space, goal) : advice::plan_jobs(space, goal);
  goal.cores = {};
  return jobs;
}

// False when there are none.
bool store_layouts(const spec::Spec& spec, const std::vector<advice::JobAdvice>& jobs, const PlanOptions& options) {
  std::vector<sweep::EstimatedPoint> points;
  for (const advice::JobAdvice& job : jobs) {
    for (const advice::PlannedPoint& planned : job.layouts) points.push_back({planned.point, planned.detail});
  }
  if (points.empty()) return false;
  runner::RunOptions file{.threads = 1};
  file.output = *options.output;
  file.force = options.force;
  runner::run_job(file, [&] { return sweep::make_chosen_job(spec, points); });
  return true;
}

cli::Action define_plan(cli::Command& command) {
  const auto options = std::make_shared<PlanOptions>();
  add_spec_options(command, options->spec);
  add_megatron_args_option(command, options->spec);
  command.flag("--up-to", options->up_to, "Leave some GPUs idle where that is faster");
  command.option("--batch-tolerance", options->batch_tolerance, "How far the global batch may move, as in 5%");
  command.option("--top", options->top, "How many layouts: 5, or 1 with --emit", 1);
  command.option("--headroom", options->headroom, "The share of usable memory to leave free: 8%");
  command.choice("--minimize,--minimise", options->minimize, {"time", "cost"}, "What ranks the clusters of a spec");
  command.option("--deadline", options->deadline, "The longest that the whole run may take, such as '30 days'");
  command.option("--budget", options->budget, "The most that the whole run may cost");
  command.flag("--twins", options->twins, "Also list layouts that differ only in their options");
  command.flag("--no-retime", options->no_retime, "Keep the closed-form times, as `run` has them");
  command.choice("--emit", options->emit, {"megatron", "torchtitan"},
                 "Print the arguments that launch the best layout");
  command.option("--threads", options->threads, "Threads that search (default: every core)", 1);
  command.option("-o,--output", options->output, "Also store the layouts in this HDF5 file, as 'run' would");
  command.flag("--force", options->force, "Replace that file if it exists");
  command.format(options->format);
  command.example("ranksweep plan --model llama-3-70b --cluster '512 x h100-sxm' --seq-len 8192 --global-batch 512");
  return [options] {
    if (!options->emit.empty() && options->format != format::Format::table)
      throw text::InputError("--emit prints arguments, and takes no --format");
    if (options->emit == "torchtitan") options->spec.default_stack = "torchtitan";
    const spec::Spec spec = spec::load_spec(options->spec);
    advice::PlanGoal goal = goal_of(*options, spec.sweep);
    if (options->output) output::check_file(*options->output, options->force);
    const search::Space space = sweep::counted_space(spec.sweep);
    if (space.size() == 0 && !goal.leeway.any()) {
      throw text::InputError(space.why_empty() +
                             (spec.sweep.setting_count() > 1
                                  ? ""
                                  : "\n--up-to may leave GPUs idle, and --batch-tolerance 5% may move the batch"));
    }
    const std::vector<advice::JobAdvice> jobs = plan_in_view(space, goal, *options);
    const std::string text = options->emit.empty()
                                 ? advice::render_plan(space, jobs, goal, options->format)
                                 : advice::plan_arguments(options->emit, jobs, goal, options->top.value_or(1));
    // First, so that a reader who leaves early does not cost the file.
    const bool is_stored = options->output && store_layouts(spec, jobs, *options);
    format::print(text);
    if (options->emit.empty() && goal.hints && !options->spec.megatron_args.empty())
      format::print(own_layout_text(*options, jobs));
    if (options->output && !is_stored)
      throw text::RunError(fmt::format("there is no layout to store, so {} is not written", *options->output));
  };
}

const cli::CommandRegistration kPlan(30, "plan", "Find the best layouts that fit", define_plan);

}  // namespace
}  // namespace ranksweep
