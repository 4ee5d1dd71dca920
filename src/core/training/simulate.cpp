// Runs a step with one clock for each stage.
#include <algorithm>
#include <map>

#include "core/training/schedule_run.hpp"
#include "core/training/step_plan.hpp"

namespace ranksweep::training {
namespace {

double exposed_seconds(const Activities& activities) {
  double seconds = 0;
  for (const Activity& activity : activities) seconds += activity.exposed_seconds();
  return seconds;
}

// Each stage's clock when it has run its last task.
std::vector<double> run_tasks(const std::vector<StagePlan>& stages, int microbatches) {
  const std::size_t pp = stages.size();
  std::vector<ChunkSeconds> chunks(pp * stages[0].chunks.size());
  for (std::size_t chunk = 0; chunk < chunks.size(); ++chunk) {
    const StagePlan& stage = stages[chunk % pp];
    const ChunkPlan& plan = stage.chunks[chunk / pp];
    for (std::size_t pass = 0; pass < kCountOf<parallel::Pass>; ++pass) {
      for (const ChunkPlan::Part& part : plan.parts)
        chunks[chunk].pass[pass] += exposed_seconds(stage.work[index_of(part.piece)][pass]);
      if (pass == index_of(parallel::Pass::weight_gradient)) continue;
      const Activity& send = pass == index_of(parallel::Pass::forward) ? plan.send_forward : plan.send_backward;
      chunks[chunk].pass[pass] += send.exposed_seconds();
      chunks[chunk].transit[pass] = send.seconds - send.exposed_seconds();
    }
  }
  std::vector<std::vector<parallel::Task>> tasks;
  std::vector<double> clocks;
  for (const StagePlan& stage : stages) {
    tasks.push_back(stage.tasks);
    clocks.push_back(exposed_seconds(stage.opening));
  }
  ScheduleRun().run(tasks, chunks, microbatches, clocks);
  return clocks;
}

struct ClosingStage {
  int lane = 0;
  int stage = 0;
  double clock = 0;
  Activities::const_iterator next;
  Activities::const_iterator end;
};

// The same for the stages that meet in the activity.
std::array<int, 3> meeting_of(const ClosingStage& at) {
  const parallel::Group group = at.next->is_message ? at.next->group : parallel::Group::tp;
  const bool spans_lanes =
      group == parallel::Group::dp || group == parallel::Group::expert_dp || group == parallel::Group::world;
  const bool spans_stages =
      group == parallel::Group::embedding || group == parallel::Group::model || group == parallel::Group::world;
  return {static_cast<int>(group), spans_lanes ? -1 : at.lane, spans_stages ? -1 : at.stage};
}

}  // namespace

double simulate_step(const StepPlan& plan) {
  const std::size_t pp = plan.lanes[0].size();
  std::vector<ClosingStage> stages;
  for (int lane = 0; lane < std::ssize(plan.lanes); ++lane) {
    const std::vector<double> clocks = run_tasks(plan.lanes[lane], plan.detail.arrangement.lane_microbatches[lane]);
    for (int stage = 0; stage < std::ssize(clocks); ++stage) {
      const Activities& closing = plan.lanes[lane][stage].closing;
      stages.push_back({lane, stage, clocks[stage], closing.begin(), closing.end()});
    }
  }
  for (bool moved = true; moved;) {
    moved = false;
    std::map<std::array<int, 3>, std::vector<ClosingStage*>> meetings;
    for (ClosingStage& stage : stages) {
      if (stage.next != stage.end) meetings[meeting_of(stage)].push_back(&stage);
    }
    for (const auto& [meeting, present] : meetings) {
      const std::size_t stage_count = meeting[0] == static_cast<int>(parallel::Group::embedding) ? 2
                                      : meeting[2] < 0                                           ? pp
                                                                                                 : 1;
      if (present.size() < stage_count * (meeting[1] < 0 ? plan.lanes.size() : 1)) continue;
      double start = 0;
      double seconds = 0;
      for (const ClosingStage* stage : present) {
        start = std::max(start, stage->clock - stage->next->lead);
        seconds = std::max(seconds, stage->next->seconds);
      }
      for (ClosingStage* stage : present)
        stage->clock = std::max(stage->clock, start + seconds - (stage->next++)->slack);
      moved = true;
    }
  }
  return std::ranges::max(stages, {}, &ClosingStage::clock).clock;
}

}  // namespace ranksweep::training
