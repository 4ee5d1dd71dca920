#include "analysis/advice/planner.hpp"

#include <fmt/core.h>

#include <cmath>
#include <utility>

#include "core/accuracy/reserve.hpp"
#include "core/search/best.hpp"
#include "core/training/step_plan.hpp"
#include "io/text/errors.hpp"

namespace ranksweep::advice {
namespace {

// Re-timing may reorder the leaders, so a few more than are shown go into it.
constexpr int kSpareFinalists = 3;
constexpr int kMostGpusTried = 1 << 17;
constexpr int kSizesTriedPerDoubling = 8;
constexpr Leeway kHintedLeeway{.idles_gpus = true, .batch_share = 0.05};
constexpr double kWorthAHint = 1.1;

void check_goal(const search::Sweep& sweep, const PlanGoal& goal) {
  const bool needs_price = goal.least_cost || !std::isnan(goal.budget);
  for (const hardware::Cluster& cluster : sweep.clusters) {
    for (const hardware::Pool& pool : cluster.pools) {
      if (!needs_price || !std::isnan(pool.price)) continue;
      throw text::InputError(
          fmt::format("{0} has no price, which cost needs; give one for a GPU-hour, as in --set devices.{0}.price=2.5",
                      pool.device.name));
    }
  }
  for (const parallel::Training& training : sweep.trainings) {
    if (std::isnan(training.tokens) && !(std::isnan(goal.deadline) && std::isnan(goal.budget))) {
      throw text::InputError("a deadline or a budget needs the run's length; give it as in --set training.tokens=2T");
    }
  }
}

// What the simulation finds beyond the closed form is time in which stages wait for each other.
void take_simulated_time(training::Estimate& estimate, double seconds) {
  const double speed = estimate.step_time / seconds;
  training::TimeBreakdown& time = estimate.time;
  const double bubble = std::max(0.0, time.bubble + seconds - estimate.step_time);
  const double scale = (seconds - bubble) / (estimate.step_time - time.bubble);
  time = {time.compute * scale,  time.local_bandwidth * scale, time.intra_node * scale, time.inter_node * scale, bubble,
          time.host_link * scale};
  estimate.step_time = seconds;
  training::Utilization& used = estimate.utilization;
  for (double* rate : {&estimate.tokens_per_s, &estimate.mfu, &used.compute, &used.local_bandwidth, &used.network})
    *rate *= speed;
}

PlannedPoint planned_point(const search::Space& space, std::int64_t number, const PlanGoal& goal) {
  PlannedPoint planned{number, space.point(number)};
  const training::StepPlan plan = training::plan_step(planned.point, goal.headroom);
  planned.detail = plan.detail;
  planned.closed_form_time = plan.detail.estimate.step_time;
  if (goal.retime && planned.point.layout.pp > 1)
    take_simulated_time(planned.detail.estimate, training::simulate_step(plan));
  planned.run = training::RunRates(planned.point.setting()).at(planned.detail.estimate.tokens_per_s);
  return planned;
}

std::optional<PlannedPoint> best_on(const hardware::Cluster& cluster, const parallel::Point& job,
                                    const search::LayoutAxes& axes, const PlanGoal& goal) {
  return best_layout({job.model, cluster, job.training}, axes, goal);
}

// In whole percent. It is the goal's own when every job's first layout runs.
double headroom_to_run(const std::vector<JobAdvice>& jobs, const PlanGoal& goal) {
  double headroom = goal.headroom;
  for (const JobAdvice& job : jobs) {
    if (job.layouts.empty()) continue;
    const accuracy::Reserve reserve = accuracy::reserve_of(job.layouts[0].point, job.layouts[0].detail);
    headroom = std::max(headroom, reserve.headroom_to_run(goal.headroom));
  }
  return headroom;
}

class JobPlanner {
 public:
  JobPlanner(const search::Space& space, const PlanGoal& goal)
      : space_(space), goal_(goal), search_(space, goal.cores.now_and_then) {}

  JobAdvice plan(const std::vector<std::int64_t>& settings) {
    JobAdvice job{space_.sweep().setting(settings[0])};
    // Over several clusters, the question is which cluster: each shows its best layout.
    const std::size_t per_cluster = settings.size() > 1 ? 1 : goal_.top;
    for (const std::int64_t setting : settings) {
      std::vector<PlannedPoint> finalists = finalists_of(space_, setting, per_cluster);
      if (goal_.leeway.any()) move_nearby(setting, per_cluster, finalists);
      for (PlannedPoint& finalist : finalists) {
        const bool is_excluded = finalist.run.days * kDay > goal_.deadline || finalist.run.money > goal_.budget;
        (is_excluded ? job.excluded : job.layouts).push_back(std::move(finalist));
      }
    }
    keep_best(job.layouts, goal_.top);
    if (!job.layouts.empty()) job.pools_alone = pools_alone(job.layouts[0].point);
    if (job.layouts.empty() && job.excluded.empty()) job.miss = nearest_miss(settings);
    if (goal_.hints && !goal_.leeway.any() && settings.size() == 1 && divides_badly(job.setting) &&
        !job.layouts.empty()) {
      job.hint = best_nearby(job.setting, space_.sweep(), kHintedLeeway, goal_.headroom,
                             kWorthAHint * job.layouts[0].detail.estimate.tokens_per_s);
    }
    return job;
  }

 private:
  std::vector<PlannedPoint> finalists_of(const search::Space& space, std::int64_t setting, std::size_t count) const {
    std::vector<PlannedPoint> finalists;
    const int searched = static_cast<int>(count) + (goal_.retime ? kSpareFinalists : 0);
    for (const search::RankedPoint& ranked :
         shared_search::best_points(space, setting, {searched, goal_.headroom, goal_.distinct}, goal_.cores))
      finalists.push_back(planned_point(space, ranked.number, goal_));
    keep_best(finalists, count);
    return finalists;
  }

  void move_nearby(std::int64_t setting, std::size_t count, std::vector<PlannedPoint>& finalists) const {
    const parallel::Setting given = space_.sweep().setting(setting);
    const double speed = finalists.empty() ? kUnknown : finalists[0].detail.estimate.tokens_per_s;
    std::optional<NearbyJob> nearby =
        best_nearby(given, space_.sweep(), goal_.leeway, goal_.headroom, std::fmax(0, speed));
    if (!nearby) return;
    const auto space = std::make_shared<const search::Space>(std::move(nearby->sweep));
    std::vector<PlannedPoint> moved = finalists_of(*space, 0, count);
    if (moved[0].detail.estimate.tokens_per_s <= speed) return;
    for (PlannedPoint& planned : moved)
      std::tie(planned.own_space, planned.given, planned.given_tokens_per_s) = std::tie(space, given, speed);
    finalists = std::move(moved);
  }

  void keep_best(std::vector<PlannedPoint>& points, std::size_t count) const {
    std::ranges::sort(points, {}, [&](const PlannedPoint& planned) {
      return std::pair(goal_.least_cost ? planned.run.money_per_billion_tokens : -planned.detail.estimate.tokens_per_s,
                       planned.number);
    });
    points.resize(std::min(count, points.size()));
  }

  std::vector<PoolAlone> pools_alone(const parallel::Point& job) const {
    std::vector<PoolAlone> alone;
    if (!job.cluster.is_mixed()) return alone;
    for (const hardware::Pool& pool : job.cluster.pools) {
      const std::optional<PlannedPoint> best = best_on({pool.device.name, {pool}}, job, space_.sweep().layout, goal_);
      alone.push_back({pool, best ? best->detail.estimate.tokens_per_s : kUnknown});
    }
    return alone;
  }

  std::optional<ClusterMiss> nearest_miss(const std::vector<std::int64_t>& settings) {
    std::optional<ClusterMiss> miss;
    for (const std::int64_t setting : settings) {
      const std::int64_t number = search_.nearest_miss(setting);
      if (number < 0) continue;
      PlannedPoint nearest = planned_point(space_, number, goal_);
      if (!miss || nearest.detail.estimate.utilization.memory < miss->nearest.detail.estimate.utilization.memory)
        miss = {std::move(nearest)};
    }
    if (miss) miss->smallest_that_fits = smallest_that_fits(miss->nearest.point, space_.sweep().layout, goal_);
    return miss;
  }

  const search::Space& space_;
  PlanGoal goal_;
  search::BestSearch search_;
};

}  // namespace

std::optional<PlannedPoint> best_layout(const parallel::Point& job, const search::LayoutAxes& axes,
                                        const PlanGoal& goal, double most_seconds) {
  const search::Space space(search::Sweep{{job.model}, {job.cluster}, {job.training}, axes});
  const std::vector<search::RankedPoint> best =
      shared_search::best_points(space, 0, {.headroom = goal.headroom, .most_seconds = most_seconds}, goal.cores);
  if (best.empty()) return std::nullopt;
  return planned_point(space, best[0].number, goal);
}

// Doubles the cluster until the job fits, then tries whole-node sizes below that, from the smallest.
std::optional<hardware::Cluster> smallest_that_fits(const parallel::Point& job, const search::LayoutAxes& axes,
                                                    const PlanGoal& goal) {
  const auto enlarged = [&](double times) {
    hardware::Cluster cluster = job.cluster;
    for (hardware::Pool& pool : cluster.pools) {
      const int gpus = static_cast<int>(std::ceil(pool.gpus * times));
      pool.gpus = gpus > pool.gpus_per_node ? round_up(gpus, pool.gpus_per_node) : gpus;
    }
    return cluster;
  };
  for (int times = 2; enlarged(times).gpus() <= kMostGpusTried; times *= 2) {
    if (!best_on(enlarged(times), job, axes, goal)) continue;
    int tried = enlarged(times / 2.0).gpus();
    for (int step = 1; step < kSizesTriedPerDoubling; ++step) {
      hardware::Cluster cluster = enlarged(times / 2.0 * (1 + 1.0 * step / kSizesTriedPerDoubling));
      if (std::exchange(tried, cluster.gpus()) != cluster.gpus() && best_on(cluster, job, axes, goal)) return cluster;
    }
    return enlarged(times);
  }
  return std::nullopt;
}

std::vector<JobAdvice> plan_jobs(const search::Space& space, const PlanGoal& goal) {
  const search::Sweep& sweep = space.sweep();
  check_goal(sweep, goal);
  JobPlanner planner(space, goal);
  std::vector<JobAdvice> jobs;
  for (std::size_t model = 0; model < sweep.models.size(); ++model) {
    for (std::size_t training = 0; training < sweep.trainings.size(); ++training) {
      std::vector<std::int64_t> settings(sweep.clusters.size());
      for (std::size_t cluster = 0; cluster < settings.size(); ++cluster)
        settings[cluster] = sweep.setting_number(model, cluster, training);
      jobs.push_back(planner.plan(settings));
    }
  }
  return jobs;
}

std::vector<JobAdvice> plan_jobs_with_room(const search::Space& space, PlanGoal& goal) {
  const auto with_layouts = [](const std::vector<JobAdvice>& jobs) {
    return std::ranges::count_if(jobs, [](const JobAdvice& job) { return !job.layouts.empty(); });
  };
  std::vector<JobAdvice> jobs = plan_jobs(space, goal);
  for (PlanGoal roomier = goal; (roomier.headroom = headroom_to_run(jobs, goal)) > goal.headroom; goal = roomier) {
    std::vector<JobAdvice> again = plan_jobs(space, roomier);
    if (with_layouts(again) < with_layouts(jobs)) break;
    jobs = std::move(again);
  }
  return jobs;
}

}  // namespace ranksweep::advice
