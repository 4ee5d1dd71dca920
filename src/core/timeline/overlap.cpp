#include "core/timeline/overlap.hpp"

#include <algorithm>
#include <utility>

namespace ranksweep::timeline {
namespace {

// A stage's clock when it waits for no other.
class PlannedClock {
 public:
  explicit PlannedClock(const training::StagePlan& plan)
      : plan_(plan), work_(plan.chunks.size()), network_bytes_(work_) {
    for (std::size_t slot = 0; slot < work_.size(); ++slot) {
      for (std::size_t pass = 0; pass < kCountOf<schedules::Pass>; ++pass) {
        for (const training::ChunkPlan::Part& part : plan.chunks[slot].parts) {
          work_[slot][pass] += plan.seconds_of(part, static_cast<schedules::Pass>(pass));
          for (const kernels::Activity& activity : plan.work_of(part)[pass])
            network_bytes_[slot][pass] += activity.network_bytes;
        }
      }
    }
  }

  double work_of(std::size_t task) const { return work_[plan_.tasks[task].slot][index_of(plan_.tasks[task].pass)]; }
  double network_bytes_of(std::size_t task) const {
    return network_bytes_[plan_.tasks[task].slot][index_of(plan_.tasks[task].pass)];
  }
  double send_of(std::size_t task) const {
    return plan_.chunks[plan_.tasks[task].slot].sends[index_of(plan_.tasks[task].pass)].exposed_seconds();
  }

  double between(Moment from, Moment to) const {
    double seconds = within(to) - within(from);
    for (std::size_t task = from.task; task < to.task; ++task) seconds += work_of(task) + send_of(task);
    return seconds;
  }

 private:
  double within(Moment moment) const {
    double seconds = 0;
    for (std::size_t done = 0; done < moment.parts; ++done) {
      const schedules::Task& task = plan_.tasks[moment.task];
      const std::vector<training::ChunkPlan::Part>& parts = plan_.chunks[task.slot].parts;
      seconds +=
          plan_.seconds_of(parts[task.pass == schedules::Pass::forward ? done : parts.size() - 1 - done], task.pass);
    }
    return seconds;
  }

  const training::StagePlan& plan_;
  std::vector<schedules::PerPass<double>> work_, network_bytes_;  // by slot
};

// As under ZeRO 2 and 3. A bucket could then not start early without passing them on its stream.
bool passes_use_groups_of(const training::StagePlan& plan, std::span<const kernels::Activity> buckets) {
  for (const training::ChunkPlan& chunk : plan.chunks) {
    for (const training::ChunkPlan::Part& part : chunk.parts) {
      for (const kernels::Activities& pass : plan.work_of(part)) {
        for (const kernels::Activity& activity : pass) {
          if (activity.is_message &&
              std::ranges::find(buckets, activity.group, &kernels::Activity::group) != buckets.end())
            return true;
        }
      }
    }
  }
  return false;
}

Moment first_need(const training::StagePlan& plan, training::WeightPlace place) {
  const auto task = std::ranges::find(plan.tasks, place.slot, &schedules::Task::slot);
  return {static_cast<std::size_t>(task - plan.tasks.begin()), static_cast<std::size_t>(place.part)};
}

Moment last_gradient(const training::StagePlan& plan, training::WeightPlace place) {
  std::size_t after = plan.tasks.size();
  while (plan.tasks[after - 1].slot != place.slot) --after;
  if (place.part == 0) return {after, 0};
  return {after - 1, plan.chunks[place.slot].parts.size() - place.part};
}

}  // namespace

BucketOverlap overlap_gathers(const training::StagePlan& plan) {
  const kernels::Activities& gathers = plan.opening;
  if (plan.gathered.empty() || passes_use_groups_of(plan, gathers)) return {};
  BucketOverlap overlap{.buckets = std::vector<BucketTiming>(gathers.size())};
  Moment latest{plan.tasks.size()};
  for (std::size_t index = gathers.size(); index-- > 0;)
    overlap.buckets[index].at = latest = std::min(latest, first_need(plan, plan.gathered[index]));

  const PlannedClock planned(plan);
  double left = kernels::exposed_seconds(gathers);
  double clock = 0;
  double issued = 0;
  double end = 0;
  Moment now;
  for (std::size_t index = 0; index < gathers.size(); ++index) {
    BucketTiming& bucket = overlap.buckets[index];
    if (bucket.at != now) {
      issued = clock;
      clock += planned.between(std::exchange(now, bucket.at), bucket.at);
    }
    const double start = std::max(issued, end);
    // Its own stream keeps it behind the one before, but another stream would not.
    if (index > 0 && gathers[index].group != gathers[index - 1].group) bucket.lead = issued - start;
    end = start + gathers[index].seconds;
    // A pipeline's bubbles would hide a wait in a later task, which the estimate charges at the start.
    const double wait = now.task == 0 ? std::clamp(end - clock, 0.0, left) : 0;
    bucket.slack = std::max(0.0, end - clock - wait);
    clock += wait;
    left -= wait;
  }
  overlap.pause = left;
  return overlap;
}

BucketOverlap overlap_reductions(const training::StagePlan& plan, double cost) {
  const std::span reductions = std::span(plan.closing).first(plan.reduced.size());
  if (reductions.empty() || passes_use_groups_of(plan, reductions)) return {};
  const PlannedClock planned(plan);
  const double exposed = kernels::exposed_seconds(reductions);
  double to_send = 0;
  for (const kernels::Activity& reduction : reductions) to_send += reduction.seconds;
  const double charged = cost < 1 ? (to_send - exposed) * cost / (1 - cost) : 0;

  // Times count from the end of the last task.
  BucketOverlap overlap;
  Moment now;
  double end = -planned.between(now, {plan.tasks.size()});
  for (std::size_t index = 0; index < reductions.size(); ++index) {
    now = std::max(now, last_gradient(plan, plan.reduced[index]));
    const double complete = -planned.between(now, {plan.tasks.size()});
    const double start = std::min(std::max(complete, end), exposed - to_send);
    const bool changes_stream = index > 0 && reductions[index].group != reductions[index - 1].group;
    overlap.buckets.push_back({.at = now, .lead = start < complete || changes_stream ? complete - start : 0});
    end = start + reductions[index].seconds;
    to_send -= reductions[index].seconds;
  }
  overlap.pause = std::max(0.0, std::min(charged, exposed - std::max(0.0, end)));
  overlap.least_wait = exposed - overlap.pause;
  return overlap;
}

std::vector<PostedReceive> post_receives(const schedules::ChunkMap& map, const std::vector<training::StagePlan>& lane,
                                         int stage, double card_rate) {
  // A send and the opposite receive take the same time, but for rounding.
  constexpr double kNearlyAll = 1 - 1e-9;
  constexpr std::size_t kMostTasksAhead = 64;
  const training::StagePlan& plan = lane[stage];
  const PlannedClock planned(plan);
  std::vector<PostedReceive> posts;
  for (std::size_t index = 0; index < plan.tasks.size(); ++index) {
    const schedules::Task& task = plan.tasks[index];
    if (task.pass == schedules::Pass::weight_gradient) continue;
    const int chunk = map.chunk_at(stage, task.slot);
    const schedules::Heading heading = map.input_of(task.pass, chunk);
    if (heading == schedules::Heading::nowhere) continue;
    const int source = task.pass == schedules::Pass::forward ? chunk - 1 : chunk + 1;
    int slot = 0;
    while (map.chunk_at(map.stage_of(source), slot) != source) ++slot;
    const kernels::Activity& send = lane[map.stage_of(source)].chunks[slot].sends[index_of(task.pass)];
    double uncovered = kNearlyAll * send.seconds;

    std::size_t before = index;
    while (before > 0 && plan.tasks[before - 1].paired) --before;
    for (const std::size_t earliest = before - std::min(before, kMostTasksAhead); before > earliest; --before) {
      uncovered -= planned.send_of(before - 1);
      if (uncovered <= 0 && !plan.tasks[before - 1].paired) break;
      const double card_taken = send.network_bytes > 0 ? planned.network_bytes_of(before - 1) / card_rate : 0;
      uncovered -= std::max(0.0, planned.work_of(before - 1) - card_taken);
    }
    posts.push_back({before, task.pass, heading});
  }
  std::ranges::stable_sort(posts, {}, &PostedReceive::task);
  return posts;
}

}  // namespace ranksweep::timeline
