// Times a pipeline by running its tasks, for a few rounds of microbatches. Later rounds repeat the steady one.
#pragma once

#include "core/base/small_cache.hpp"
#include "core/schedules/closed_form.hpp"
#include "core/schedules/schedule_run.hpp"
#include "core/schedules/task_walk.hpp"
#include "core/training/pipeline_plan.hpp"

namespace ranksweep::training {

// Each call is about one lane: `chunks` is in model order, and `stages` has the plan's `pp` clocks.
class TaskTimer {
 public:
  // The closed form serves plain schedules and interleaving with like chunks. Zero-bubble schedules, and pipelines in
  // which different stages are the slowest in turn, have stalls that it misses. This adds them to its ends.
  void add_stalls(const PipelinePlan& plan, int microbatches, const std::vector<schedules::ChunkSeconds>& chunks,
                  schedules::StageClock<double>* stages);

  // Sets the starts and the ends, for a schedule without a closed form.
  void time(const PipelinePlan& plan, int microbatches, const std::vector<schedules::ChunkSeconds>& chunks,
            schedules::StageClock<double>* stages);
  // For each stage of such a schedule.
  const std::vector<schedules::TaskWalk>& walks(const PipelinePlan& plan, int microbatches);

 private:
  struct Order {
    const schedules::Method* method = nullptr;
    schedules::PipelineShape shape;

    bool operator==(const Order&) const = default;
  };

  // Leaves the time at which each stage ends in `ends_`.
  void run(const PipelinePlan& plan, int microbatches, const std::vector<schedules::ChunkSeconds>& chunks);

  // When, in the last run, a microbatch's backward pass left the first chunk.
  double finished(int microbatch) const { return run_.arrival(graph_->last_output(microbatch)); }

  schedules::ScheduleRun run_;
  SmallCache<Order, schedules::TaskGraph> graphs_;
  std::size_t cached_steps_ = 0;
  const schedules::TaskGraph* graph_ = nullptr;  // of the last run
  std::vector<double> ends_;
  std::vector<schedules::StageClock<double>> short_clocks_;
  Order walked_;
  std::vector<schedules::TaskWalk> walks_;
};

}  // namespace ranksweep::training
