// Runs a step with one clock for each stage.
#include <algorithm>
#include <map>

#include "core/schedules/schedule_run.hpp"
#include "core/training/step_plan.hpp"

namespace ranksweep::training {
namespace {

schedules::ChunkSeconds seconds_of_chunk(const StagePlan& stage, const ChunkPlan& chunk) {
  schedules::ChunkSeconds seconds;
  for (std::size_t pass = 0; pass < kCountOf<schedules::Pass>; ++pass) {
    for (const ChunkPlan::Part& part : chunk.parts)
      seconds.pass[pass] += stage.seconds_of(part, static_cast<schedules::Pass>(pass));
    const kernels::Activity& send = chunk.sends[pass];
    seconds.pass[pass] += send.exposed_seconds();
    seconds.transit[pass] = send.seconds - send.exposed_seconds();
  }
  return seconds;
}

// Each stage's clock when it has run its last task.
std::vector<double> run_tasks(const schedules::ChunkMap& map, const std::vector<StagePlan>& stages, int microbatches) {
  std::vector<schedules::ChunkSeconds> chunks(map.chunks());
  schedules::TaskLists tasks;
  std::vector<double> clocks;
  for (int stage = 0; stage < map.pp(); ++stage) {
    const StagePlan& plan = stages[stage];
    for (int slot = 0; slot < map.vpp(); ++slot)
      chunks[map.chunk_at(stage, slot)] = seconds_of_chunk(plan, plan.chunks[slot]);
    tasks.push_back(plan.tasks);
    clocks.push_back(kernels::exposed_seconds(plan.opening));
  }
  schedules::ScheduleRun().run({map, tasks, microbatches}, chunks, clocks);
  return clocks;
}

struct ClosingStage {
  int lane = 0;
  int stage = 0;
  double clock = 0;
  kernels::Activities::const_iterator next;
  kernels::Activities::const_iterator end;
};

// The same for all the stages that take part in one activity.
struct Participants {
  static constexpr int kAll = -1;

  Participants(const ClosingStage& at, int pp) : group(at.next->is_message ? at.next->group : parallel::Group::tp) {
    lane = group == parallel::Group::dp || group == parallel::Group::expert_dp || group == parallel::Group::world
               ? kAll
               : at.lane;
    stage = group == parallel::Group::embedding || group == parallel::Group::model || group == parallel::Group::world
                ? kAll
                : at.stage;
    if (group == parallel::Group::mirror) stage = std::min(stage, pp - 1 - stage);
  }

  std::size_t count(const StepPlan& plan) const {
    const bool is_pair = group == parallel::Group::embedding || group == parallel::Group::mirror;
    const std::size_t stages = is_pair ? 2 : stage == kAll ? plan.map.pp() : 1;
    return stages * (lane == kAll ? plan.lanes.size() : 1);
  }
  auto operator<=>(const Participants&) const = default;

  parallel::Group group;
  int lane;
  int stage;
};

void run_together(const std::vector<ClosingStage*>& stages) {
  double start = 0;
  double seconds = 0;
  for (const ClosingStage* stage : stages) {
    start = std::max(start, stage->clock - stage->next->lead);
    seconds = std::max(seconds, stage->next->seconds);
  }
  for (ClosingStage* stage : stages) {
    stage->clock = std::max(stage->clock, start + seconds - stage->next->slack);
    ++stage->next;
  }
}

}  // namespace

double simulate_step(const StepPlan& plan) {
  std::vector<ClosingStage> stages;
  for (int lane = 0; lane < std::ssize(plan.lanes); ++lane) {
    const std::vector<double> clocks =
        run_tasks(plan.map, plan.lanes[lane], plan.detail.arrangement.lane_microbatches[lane]);
    for (int stage = 0; stage < std::ssize(clocks); ++stage) {
      const kernels::Activities& closing = plan.lanes[lane][stage].closing;
      stages.push_back(
          {.lane = lane, .stage = stage, .clock = clocks[stage], .next = closing.begin(), .end = closing.end()});
    }
  }
  for (bool moved = true; moved;) {
    moved = false;
    std::map<Participants, std::vector<ClosingStage*>> waiting;
    for (ClosingStage& stage : stages) {
      if (stage.next != stage.end) waiting[Participants(stage, plan.map.pp())].push_back(&stage);
    }
    for (const auto& [participants, present] : waiting) {
      if (present.size() < participants.count(plan)) continue;
      run_together(present);
      moved = true;
    }
  }
  return std::ranges::max(stages, {}, &ClosingStage::clock).clock;
}

}  // namespace ranksweep::training
