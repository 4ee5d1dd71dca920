#include "analysis/advice/plan_text.hpp"

#include <fmt/core.h>

#include <cmath>

#include "analysis/advice/outlook.hpp"
#include "analysis/advice/phrases.hpp"
#include "analysis/advice/point_table.hpp"
#include "core/parallel/launch.hpp"
#include "io/spec/import/megatron_args.hpp"
#include "io/spec/import/torchtitan_args.hpp"
#include "io/text/errors.hpp"
#include "io/text/text.hpp"

namespace ranksweep::advice {
namespace {

// Layouts on one cluster share that cluster's part of their errors, so their ratio is surer than either time.
constexpr double kUnsharedError = 0.5;

double half_width(const Outlook& outlook) { return (outlook.range.high - outlook.range.low) / 2; }

std::vector<Outlook> outlooks_of(const JobAdvice& job, const search::Space& space) {
  std::vector<Outlook> outlooks;
  outlooks.reserve(job.layouts.size());
  for (const PlannedPoint& planned : job.layouts)
    outlooks.emplace_back(planned.point, planned.detail, space.sweep().own_record);
  return outlooks;
}

double speed_of(const PlannedPoint& planned) { return planned.detail.estimate.tokens_per_s; }

const char* limits_text(const PlanGoal& goal) {
  if (std::isnan(goal.budget)) return "the deadline";
  return std::isnan(goal.deadline) ? "the budget" : "both the deadline and the budget";
}

std::string why_no_layout(const JobAdvice& job, const PlanGoal& goal) {
  if (!job.excluded.empty()) {
    const PlannedPoint fastest = std::ranges::max(job.excluded, {}, speed_of);
    std::string text = fmt::format("No layout meets {}. The fastest, on {}: {}.", limits_text(goal),
                                   fastest.point.cluster.name, run_text(fastest.point.setting(), speed_of(fastest)));
    const PlannedPoint cheapest =
        std::ranges::min(job.excluded, {}, [](const PlannedPoint& each) { return each.run.money; });
    if (std::isnan(goal.budget) || cheapest.number == fastest.number) return text;
    return text + fmt::format(" The cheapest, on {}: {}.", cheapest.point.cluster.name,
                              run_text(cheapest.point.setting(), speed_of(cheapest)));
  }
  if (!job.miss) return "No layout is legal; 'ranksweep run --dry-run' lists the rules.";
  const PlannedPoint& nearest = job.miss->nearest;
  std::string text =
      fmt::format("Nothing fits with {:g}% of memory left free. The nearest miss is {}: it {}.", 100 * goal.headroom,
                  layout_text(nearest.point.layout), overflow_text(nearest.point, nearest.detail));
  if (!job.miss->smallest_that_fits) return text + " More GPUs do not help with these layout keys and this batch.";
  std::vector<std::string> pools;
  for (const hardware::Pool& pool : job.miss->smallest_that_fits->pools)
    pools.push_back(fmt::format("{} x {}", pool.gpus, pool.device.name));
  return text + fmt::format(" The fewest GPUs found to do: {}.", text::joined(pools, " + "));
}

double best_alone(const JobAdvice& job) {
  double best = kUnknown;
  for (const PoolAlone& alone : job.pools_alone) best = std::fmax(best, alone.tokens_per_s);
  return best;
}

std::string mixing_text(const JobAdvice& job, double margin) {
  const PlannedPoint& mixed = job.layouts[0];
  std::vector<std::string> pools;
  double sum = 0;
  for (const PoolAlone& alone : job.pools_alone) {
    const bool fits = !std::isnan(alone.tokens_per_s);
    pools.push_back(
        fmt::format("{} x {} {}", alone.pool.gpus, alone.pool.device.name,
                    fits ? "give " + text::human_count(alone.tokens_per_s) + " tokens/s" : "have no layout that fits"));
    sum += fits ? alone.tokens_per_s : 0;
  }
  if (sum == 0) return "Mixing pays: no pool can run this job alone.";
  const double gain = speed_of(mixed) / best_alone(job);
  const char* verdict = gain <= 1           ? "Mixing does not pay"
                        : gain < 1 + margin ? "Mixing gains less than the model's error"
                                            : "Mixing pays";
  return fmt::format("{}: {:.2f} times the best pool alone, and {:.0f}% of the pools' sum. Alone, {}.", verdict, gain,
                     100 * speed_of(mixed) / sum, text::joined(pools, " and "));
}

format::Table layout_table(const JobAdvice& job, const std::vector<Outlook>& outlooks, bool several_clusters) {
  const training::RunCost& run = job.layouts[0].run;
  format::Table table{{{"#"},
                       {"cluster"},
                       {"batch"},
                       {"step", "", format::Style::seconds},
                       {"tokens/s", "", format::Style::count},
                       {"a GPU", "", format::Style::count},
                       {"TFLOP/s", "", format::Style::commas},
                       {"MFU", "", format::Style::percent},
                       {"GiB", "", format::Style::one_decimal},
                       {"memory"},
                       {"days", "", format::Style::one_decimal},
                       {"cost", "", format::Style::commas},
                       {"per 1B tokens", "", format::Style::two_decimals},
                       {"bottleneck"},
                       {"layout"}}};
  for (const PlannedPoint& planned : job.layouts) {
    const training::Estimate& estimate = planned.detail.estimate;
    table.rows.push_back({table.rows.size() + 1, planned.point.cluster.name, planned.point.training.global_batch,
                          estimate.step_time, estimate.tokens_per_s, outlooks[table.rows.size()].tokens_per_s_per_gpu,
                          outlooks[table.rows.size()].tflops_per_gpu, estimate.mfu, estimate.memory.total() / kGiB,
                          name_of(outlooks[table.rows.size()].reserve.verdict), planned.run.days, planned.run.money,
                          planned.run.money_per_billion_tokens, name_of(estimate.bottleneck),
                          layout_text(planned.point.layout)});
  }
  const bool is_moved =
      std::ranges::any_of(job.layouts, [](const PlannedPoint& each) { return each.own_space != nullptr; });
  const std::pair<std::string_view, bool> unwanted[] = {
      {"cluster", !several_clusters && !is_moved},
      {"batch", !is_moved},
      {"memory",
       std::ranges::all_of(outlooks,
                           [](const Outlook& each) { return each.reserve.verdict == accuracy::MemoryVerdict::fits; })},
      {"days", std::isnan(run.days)},
      {"cost", std::isnan(run.money)},
      {"per 1B tokens", std::isnan(run.money_per_billion_tokens) || !std::isnan(run.money)}};
  for (const auto& [key, drop] : unwanted) {
    if (!drop) continue;
    const auto index = std::ranges::find(table.columns, key, &format::TableColumn::key) - table.columns.begin();
    table.columns.erase(table.columns.begin() + index);
    for (std::vector<format::Value>& row : table.rows) row.erase(row.begin() + index);
  }
  return table;
}

// "480 GPUs (24 idle) and a batch of 510, not 512"
std::string move_text(const parallel::Setting& given, const parallel::Setting& moved) {
  std::vector<std::string> parts;
  if (const int idle = given.cluster->gpus() - moved.cluster->gpus(); idle > 0)
    parts.push_back(fmt::format("{} GPUs ({} idle)", moved.cluster->gpus(), idle));
  if (moved.training->global_batch != given.training->global_batch)
    parts.push_back(fmt::format("a batch of {}, not {}", moved.training->global_batch, given.training->global_batch));
  return text::joined(parts, " and ");
}

std::string leeway_text(const JobAdvice& job, const PlanGoal& goal) {
  const PlannedPoint& best = job.layouts[0];
  if (job.hint) {
    return fmt::format("With {}, it would be about {:.0f}% faster; add --up-to --batch-tolerance 5% to plan that.",
                       move_text(job.setting, job.hint->sweep.setting(0)),
                       100 * (job.hint->tokens_per_s / speed_of(best) - 1));
  }
  if (!best.own_space) return goal.leeway.any() ? "No nearby size or batch is faster than the one given." : "";
  const std::string gain = best.given_tokens_per_s > 0
                               ? fmt::format("{:.0f}% faster than the job as given ({} tokens/s)",
                                             100 * (speed_of(best) / best.given_tokens_per_s - 1),
                                             text::human_count(best.given_tokens_per_s))
                               : "where the job as given has no layout that fits";
  return fmt::format("The first takes {}: {}.", move_text(best.given, best.point.setting()), gain);
}

void add_launch_columns(format::Table& table, const std::vector<JobAdvice>& jobs) {
  table.columns.insert(table.columns.end(), {{"idle_gpus"}, {"gain_over_given"}, {"environment"}});
  auto row = table.rows.begin();
  for (const JobAdvice& job : jobs) {
    for (const PlannedPoint& planned : job.layouts) {
      const int idle = planned.own_space ? planned.given.cluster->gpus() - planned.point.cluster.gpus() : 0;
      row->insert(row->end(), {idle, speed_of(planned) / planned.given_tokens_per_s,
                               text::joined(spec::environment_commands(planned.point), "; ")});
      ++row;
    }
  }
}

std::vector<std::string> remarks(const JobAdvice& job, const std::vector<Outlook>& outlooks, const PlanGoal& goal) {
  const PlannedPoint& best = job.layouts[0];
  const parallel::Arrangement& arrangement = best.detail.arrangement;
  std::vector<std::string> lines;
  if (std::string leeway = leeway_text(job, goal); !leeway.empty()) lines.push_back(std::move(leeway));
  if (best.point.layout.split.kind == parallel::SplitKind::balanced) {
    lines.push_back(
        fmt::format("The first layout's layers on each stage: {}.", numbers_text(arrangement.stage_layers)));
  }
  if (best.point.cluster.is_mixed()) {
    const std::string order = pool_order_text(best.point.cluster, arrangement);
    lines.push_back(best.point.layout.placement == parallel::Placement::stages
                        ? fmt::format("Its pools, from the first stage: {}.", order)
                        : fmt::format("Its microbatches for each replica on {}: {}.", order,
                                      numbers_text(arrangement.lane_microbatches)));
    lines.push_back(mixing_text(job, kUnsharedError * half_width(outlooks[0])));
  }
  if (const std::string host = host_text(best.detail); !host.empty()) lines.push_back(host);
  for (const std::string& gap : parallel::launch_gaps(best.point)) lines.push_back(gap);
  if (const std::string run = run_text(best.point.setting(), speed_of(best)); !run.empty())
    lines.push_back("Run: " + run + ".");
  if (!job.excluded.empty())
    lines.push_back(fmt::format("{} more did not meet {}.", job.excluded.size(), limits_text(goal)));
  if (outlooks[0].reserve.verdict != accuracy::MemoryVerdict::fits)
    lines.push_back(
        fmt::format("The first may run out of memory: {}. Raise --headroom to be safe.", reserve_text(outlooks[0])));
  lines.push_back(range_text(outlooks[0]));
  lines.push_back(nearest_text(outlooks[0]));
  const auto is_close = [&](const PlannedPoint& other) {
    const double ratio = goal.least_cost ? other.run.money_per_billion_tokens / best.run.money_per_billion_tokens
                                         : speed_of(best) / speed_of(other);
    return ratio <
           1 + (other.point.cluster.name == best.point.cluster.name ? kUnsharedError : 1) * half_width(outlooks[0]);
  };
  if (const auto close = std::ranges::count_if(job.layouts, is_close); close > 1) {
    lines.push_back(
        fmt::format("The first {} are closer than the model's error, so measure them before you choose.", close));
  }
  lines.push_back(fmt::format("Each leaves {:g}% of memory free (--headroom). --emit {} prints the launch arguments.",
                              100 * goal.headroom,
                              best.point.training.stack == hardware::Stack::torchtitan ? "torchtitan" : "megatron"));
  return lines;
}

}  // namespace

std::string render_plan(const search::Space& space, const std::vector<JobAdvice>& jobs, const PlanGoal& goal,
                        format::Format format) {
  if (format == format::Format::json || format == format::Format::csv) {
    format::Table all = spec::table_of_points(space, {});
    std::vector<Outlook> outlooks;
    for (const JobAdvice& job : jobs) {
      std::ranges::move(outlooks_of(job, space), std::back_inserter(outlooks));
      if (job.layouts.empty()) text::warn(job_text(job.setting) + ": " + why_no_layout(job, goal));
      for (const PlannedPoint& planned : job.layouts) {
        add_point_row(all, planned.own_space ? *planned.own_space : space, planned.number, planned.detail);
        all.columns.insert(all.columns.end(),
                           {{"closed_form_step_time_s"}, {"gain_over_best_pool"}, {"megatron_arguments"}});
        const bool is_compared = planned.point.cluster.name == job.layouts[0].point.cluster.name;
        all.rows.back().insert(all.rows.back().end(),
                               {planned.closed_form_time, is_compared ? speed_of(planned) / best_alone(job) : kUnknown,
                                spec::megatron_arguments(planned.point, planned.detail.arrangement)});
      }
    }
    spec::move_later_columns_last(all);
    add_outlook_columns(all, outlooks, format);
    add_launch_columns(all, jobs);
    return format::render(all, format);
  }
  const bool several_clusters = space.sweep().clusters.size() > 1;
  std::string text;
  for (const JobAdvice& job : jobs) {
    text += (text.empty() ? "" : "\n") + paragraph("Job:     " + job_text(job.setting), format);
    for (const hardware::Pool& pool : job.setting.cluster->pools) {
      if (!several_clusters) text += paragraph("Cluster: " + pool_text(pool), format);
    }
    if (job.layouts.empty()) {
      text += "\n" + paragraph(why_no_layout(job, goal), format);
      continue;
    }
    const std::vector<Outlook> outlooks = outlooks_of(job, space);
    text += "\n" + format::render(layout_table(job, outlooks, several_clusters), format) + "\n";
    for (const std::string& line : remarks(job, outlooks, goal)) text += paragraph(line, format);
  }
  return text;
}

std::string comparison_text(const parallel::Point& own, const JobAdvice& job, format::Format format) {
  if (job.layouts.empty()) return "";
  const training::Estimate estimate = training::estimate_point(own).estimate;
  const std::string speed =
      fmt::format("takes {} a step, and the first has {:.2f} times its tokens/s",
                  text::human_seconds(estimate.step_time), speed_of(job.layouts[0]) / estimate.tokens_per_s);
  return paragraph(fmt::format("The arguments' own layout ({}) {}.", layout_text(own.layout),
                               estimate.fits ? speed : "does not fit"),
                   format);
}

std::string plan_arguments(std::string_view target, const std::vector<JobAdvice>& jobs, const PlanGoal& goal,
                           std::size_t count) {
  std::string text;
  for (const JobAdvice& job : jobs) {
    if (job.layouts.empty()) throw text::RunError(why_no_layout(job, goal));
    for (std::size_t index = 0; index < std::min(count, job.layouts.size()); ++index) {
      text += (text.empty() ? "" : "\n") +
              spec::launch_arguments(target, job.layouts[index].point, job.layouts[index].detail.arrangement);
    }
  }
  return text;
}

}  // namespace ranksweep::advice
