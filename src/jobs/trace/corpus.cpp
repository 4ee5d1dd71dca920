#include "jobs/trace/corpus.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

#include "core/search/best.hpp"
#include "core/timeline/program.hpp"
#include "io/text/errors.hpp"
#include "io/text/text.hpp"
#include "jobs/runner/progress.hpp"
#include "jobs/runner/signals.hpp"
#include "jobs/sweep/counting.hpp"

namespace ranksweep::trace {
namespace {

constexpr std::int64_t kDefaultMostEvents = 10'000'000'000;
// Each trace is some fifty HDF5 datasets, which the merge makes one by one.
constexpr std::int64_t kMostTraces = 1'000'000;
// A process holds the programs of all stages and a step of one rank, at about 120 bytes for each event.
constexpr std::int64_t kDefaultMostStepEvents = 7'000'000;
// Clocks are doubles, which hold every nanosecond up to 104 days.
constexpr double kLongestTrace = 50 * kDay;

double variants_of(const spec::TraceSpec& trace) {
  return 1.0 * trace.steps.size() * trace.jitter.size() * trace.expert_skew.size() * trace.seed.size();
}

std::string point_in_words(const parallel::Point& point) {
  return fmt::format("{} on {} with tp {}, pp {} and dp {}", text::printable(point.model.name),
                     text::printable(point.cluster.name), point.layout.tp, point.layout.pp, point.layout.dp);
}

void check_duration(const parallel::Point& point, const spec::TraceSpec& trace, const timeline::RankRows& ranks,
                    double step_time) {
  const double slowest =
      trace.noise.worst() * std::max({std::ranges::max(ranks.slowdown), std::ranges::max(ranks.link_slowdown),
                                      std::ranges::max(ranks.network_slowdown)});
  if (std::ranges::max(trace.steps) * step_time * slowest <= kLongestTrace) return;
  throw text::InputError(fmt::format(
      "{}: trace.steps of {} at {} each could pass the {} days that a trace can hold; use fewer", point_in_words(point),
      std::ranges::max(trace.steps), text::human_seconds(step_time * slowest), kLongestTrace / kDay));
}

}  // namespace

Corpus::Corpus(const spec::Spec& spec, std::vector<search::ChosenPoint> points, std::int64_t files)
    : sweep_(spec.sweep), trace_(spec.trace), fabric_(spec.fabric), files_(files), points_(std::move(points)) {
  if (fabric_.is_given()) take_fabric();
  for (const hardware::Cluster& cluster : sweep_.clusters) {
    for (const hardware::Pool& pool : cluster.pools) {
      if (std::ranges::count(device_names_, pool.device.name) == 0) device_names_.push_back(pool.device.name);
    }
  }
  if (points_.empty()) points_ = kept_points();
  check_trace_count(point_count());
  variants_ = static_cast<std::int64_t>(variants_of(trace_) * count_combinations(fabric_));
  measure_points();
  check_room();
}

void Corpus::take_fabric() {
  bool had_rule = false;
  for (hardware::Cluster& cluster : sweep_.clusters) {
    for (hardware::Pool& pool : cluster.pools) had_rule |= std::exchange(pool.oversubscription, 1) > 1;
  }
  if (had_rule) text::warn("a pool's oversubscription has no effect under a fabric; give fabric.oversubscription");
  for (std::size_t machine = 0; machine < fabric_.machines.size(); ++machine) {
    for (const spec::JobSpec& job : fabric_.jobs) points_.push_back(job.points[machine]);
  }
}

// The spec's reader has counted the nodes. Only racks can be left in pieces too small for a job.
void Corpus::check_room() const {
  const auto has_racks = [](const hardware::Cluster& cluster) {
    return fabric::nodes_per_domain(cluster.pools.front()) > 1;
  };
  if (fabric_.jobs.empty() || std::ranges::none_of(sweep_.clusters, has_racks)) return;
  for (std::int64_t number = 0; number < size() / jobs(); ++number) {
    runner::throw_if_stop_requested();
    scenario(number);
  }
}

std::int64_t Corpus::first_trace(std::int64_t file) const { return size() / jobs() * file / files_ * jobs(); }

std::int64_t Corpus::file_of(std::int64_t trace) const {
  return ((trace / jobs() + 1) * files_ - 1) / (size() / jobs());
}

Scenario Corpus::scenario(std::int64_t number) const {
  std::vector<const hardware::Cluster*> parts(jobs());
  for (std::int64_t job = 0; job < jobs(); ++job)
    parts[job] = sweep_.setting(point_of(number * jobs() + job).setting).cluster;
  const hardware::Cluster& machine = fabric_.jobs.empty() ? *parts.front() : fabric_.machines[number / variants_];
  const std::int64_t combination = number % variants_ / static_cast<std::int64_t>(variants_of(trace_));
  return make_scenario(fabric_, combination, machine, parts, variation(number * jobs()).seed);
}

void Corpus::check_program_events(const parallel::Point& point, double events) const {
  const std::int64_t most = trace_.max_step_events > 0 ? trace_.max_step_events : kDefaultMostStepEvents;
  if (events <= static_cast<double>(most)) return;
  throw text::InputError(fmt::format(
      "{}: a step has over {} events on one rank of each stage, which is too many to trace; use a smaller "
      "global_batch or a larger micro_batch, or raise trace.max_step_events, at about 120 bytes of memory each",
      point_in_words(point), text::with_commas(most)));
}

std::vector<search::ChosenPoint> Corpus::kept_points() const {
  const search::Space space = sweep::counted_space(sweep_);
  if (space.size() == 0) throw text::InputError(space.why_empty());
  std::vector<std::int64_t> numbers;
  if (sweep_.keep_best == 0) {
    check_trace_count(space.size());
    numbers.resize(space.size());
    std::iota(numbers.begin(), numbers.end(), 0);
    return space.choose(numbers);
  }
  search::BestSearch best_search(space, runner::throw_if_stop_requested);
  for (std::int64_t setting = 0; setting < sweep_.setting_count(); ++setting) {
    runner::throw_if_stop_requested();
    for (const search::RankedPoint& best : best_search.best(setting, {.count = sweep_.keep_best}))
      numbers.push_back(best.number);
  }
  if (numbers.empty()) {
    throw text::InputError(
        "no point fits in memory, so `keep: best` leaves nothing to trace; use more GPUs, or `keep: all`");
  }
  return space.choose(numbers);
}

void Corpus::check_trace_count(std::int64_t points) const {
  const double traces = points * variants_of(trace_) * count_combinations(fabric_);
  if (traces <= kMostTraces) return;
  throw text::InputError(
      fmt::format("{} and the {} axes make {:.0f} traces, and a file holds at most {}; narrow the "
                  "axes, or trace the best points with `keep: {{best: N}}`",
                  text::counted(points, "point"), fabric_.is_given() ? "other" : "`trace`", traces,
                  text::with_commas(kMostTraces)));
}

void Corpus::measure_points() {
  const std::int64_t most_events = trace_.max_events > 0 ? trace_.max_events : kDefaultMostEvents;
  const double all_steps =
      std::accumulate(trace_.steps.begin(), trace_.steps.end(), 0.0) * variants_ / trace_.steps.size();
  double events = 0;
  bool routes_tokens = false;
  for (const search::ChosenPoint& chosen : points_) {
    runner::throw_if_stop_requested();
    const parallel::Point point = sweep_.point(chosen.setting, chosen.layout);
    if (point.model.layers > std::numeric_limits<decltype(timeline::ComputeRows::layer_id)::value_type>::max()) {
      throw text::InputError(point_in_words(point) + ": a trace holds at most 32,767 layers");
    }
    // A lower bound, before the plan lists every task: two blocks in two passes.
    check_program_events(
        point, 4.0 * point.model.layers * point.training.global_batch / point.layout.micro_batch / point.layout.dp);
    const training::StepPlan plan = training::plan_step(point);
    const parallel::RankGrid grid(point.cluster, point.layout, plan.detail.arrangement.pool_order);
    check_ranks(point, grid);
    const timeline::RankRows ranks = index_ranks(point, plan, grid, {.expert_skew = 1});
    check_duration(point, trace_, ranks, plan.detail.estimate.step_time);
    step_sizes_.push_back({ranks.compute_offset.back() + ranks.compute_count.back(),
                           ranks.messages_offset.back() + ranks.messages_count.back(),
                           ranks.peer_bytes_offset.back() + ranks.peer_bytes_count.back(), grid.size(),
                           grid.size() - std::ranges::count(ranks.compute_count, 0)});
    unfit_ += plan.detail.estimate.fits ? 0 : 1;
    routes_tokens |= point.layout.ep > 1;
    events += all_steps * step_sizes_.back().events();
  }
  if (events > static_cast<double>(most_events)) {
    throw text::InputError(
        fmt::format("the {} would hold {} events, over the limit of {}; trace fewer points or steps, write "
                    "fewer ranks with trace.ranks, or raise trace.max_events",
                    size() == 1 ? "trace" : text::counted(size(), "trace"),
                    events < 1e18 ? text::with_commas(static_cast<std::int64_t>(events)) : text::human_count(events),
                    text::with_commas(most_events)));
  }
  if (!routes_tokens && std::ranges::max(trace_.expert_skew) > 0) {
    text::warn("trace.expert_skew has no effect, since no point has ep above 1");
  }
}

void Corpus::check_ranks(const parallel::Point& point, const parallel::RankGrid& grid) const {
  const auto check = [&](std::string_view key, std::string_view what, int number, int count) {
    if (number < count) return;
    throw text::InputError(fmt::format("trace.{0}: {1} {2} is outside the job: {3} has the {1}s 0 to {4}", key, what,
                                       number, point_in_words(point), count - 1));
  };
  for (const spec::Straggler& straggler : trace_.stragglers) check("stragglers", "rank", straggler.rank, grid.size());
  for (const spec::SlowLink& link : trace_.slow_links) {
    check("slow_links", "rank", link.rank, grid.size());
    check("slow_links", "node", link.node, grid.place(grid.size() - 1).node + 1);
  }
  for (const spec::RankRange& range : trace_.ranks) check("ranks", "rank", range.last, grid.size());
}

timeline::Variation Corpus::variation(std::int64_t trace) const {
  trace /= jobs();
  const auto take = [&](const auto& axis) {
    const auto value = axis[trace % axis.size()];
    trace /= std::ssize(axis);
    return value;
  };
  timeline::Variation variation;
  variation.noise = trace_.noise;
  variation.seed = take(trace_.seed);
  variation.expert_skew = take(trace_.expert_skew);
  variation.jitter = take(trace_.jitter);
  variation.steps = take(trace_.steps);
  return variation;
}

TraceSize Corpus::size_of(std::int64_t trace) const {
  const timeline::Variation varied = variation(trace);
  TraceSize size = step_sizes_[point_index(trace)];
  size.compute *= varied.steps;
  size.messages *= varied.steps;
  size.peers *= varied.expert_skew > 0 ? varied.steps : 0;
  return size;
}

timeline::RankRows Corpus::index_ranks(const parallel::Point& point, const training::StepPlan& plan,
                                       const parallel::RankGrid& grid, const timeline::Variation& variation) const {
  std::vector<timeline::EventCounts> counts;
  double program_events = 0;
  for (const std::vector<training::StagePlan>& lane : plan.lanes) {
    for (const training::StagePlan& stage : lane) {
      counts.push_back(timeline::count_stage_events(stage));
      program_events += counts.back().compute + counts.back().messages;
    }
  }
  check_program_events(point, program_events);

  timeline::RankRows rows;
  timeline::resize_rows(rows, grid.size());
  auto range = trace_.ranks.begin();
  const std::int64_t peers = variation.expert_skew > 0 ? point.layout.ep - 1 : 0;
  for (int rank = 0, in_pool = 0; rank < grid.size(); ++rank) {
    const parallel::RankPlace& place = grid.place(rank);
    rows.rank[rank] = rank;
    rows.node[rank] = place.node;
    rows.link_domain[rank] = place.domain;
    rows.pool[rank] = place.pool;
    in_pool = rank > 0 && place.pool == rows.pool[rank - 1] ? in_pool + 1 : 0;
    if (rank > 0)
      rows.leaf[rank] = rows.leaf[rank - 1] + (in_pool % point.cluster.pools[place.pool].leaf_size() == 0 ? 1 : 0);
    rows.device[rank] = static_cast<int>(std::ranges::find(device_names_, point.cluster.pools[place.pool].device.name) -
                                         device_names_.begin());
    rows.tp[rank] = place.tp;
    rows.cp[rank] = place.cp;
    rows.dp[rank] = place.dp;
    rows.pp[rank] = place.pp;
    rows.etp[rank] = place.etp;
    rows.ep[rank] = place.ep;
    rows.expert_dp[rank] = place.expert_dp;
    rows.slowdown[rank] = rows.link_slowdown[rank] = rows.network_slowdown[rank] = 1;

    if (range != trace_.ranks.end() && range->last < rank) ++range;
    const bool written = trace_.ranks.empty() || (range != trace_.ranks.end() && range->first <= rank);
    const std::int64_t steps = written ? variation.steps : 0;
    const timeline::EventCounts& step = counts[place.lane * point.layout.pp + place.pp];
    rows.compute_count[rank] = steps * step.compute;
    rows.messages_count[rank] = steps * step.messages;
    rows.peer_bytes_count[rank] = steps * step.routed_all_to_alls * peers;
  }
  for (const auto& [counted_rows, offsets] :
       {std::pair(&rows.compute_count, &rows.compute_offset), std::pair(&rows.messages_count, &rows.messages_offset),
        std::pair(&rows.peer_bytes_count, &rows.peer_bytes_offset)}) {
    std::exclusive_scan(counted_rows->begin(), counted_rows->end(), offsets->begin(), std::int64_t{0});
  }
  for (const spec::Straggler& straggler : trace_.stragglers) rows.slowdown[straggler.rank] *= straggler.slowdown;
  for (const spec::SlowLink& link : trace_.slow_links) {
    if (link.rank >= 0) rows.link_slowdown[link.rank] *= link.slowdown;
    const auto [first, end] = std::ranges::equal_range(rows.node, link.node);
    for (auto at = first; at != end; ++at) rows.network_slowdown[at - rows.node.begin()] *= link.slowdown;
  }
  return rows;
}

}  // namespace ranksweep::trace
