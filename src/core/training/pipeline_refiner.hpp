// The closed form of pipeline_time.hpp serves plain schedules and interleaving with like chunks. Zero-bubble schedules,
// and pipelines in which different stages are the slowest in turn, have stalls that it misses. Running a few rounds of
// the schedule finds those, and later rounds repeat them.
#pragma once

#include "core/training/pipeline_time.hpp"
#include "core/training/schedule_run.hpp"

namespace ranksweep::training {

class PipelineRefiner {
 public:
  // Corrects the ends that `time_pipeline` gave. Unless `precise`, it only guesses, which is enough to steer a search.
  void refine(const parallel::Layout& layout, int microbatches, const std::vector<ChunkSeconds>& chunks, bool precise,
              StageClock* stages);

 private:
  ScheduleRun run_;
  std::array<int, 4> tasks_key_{};
  std::vector<std::vector<parallel::Task>> tasks_;
  std::vector<double> ends_;
  std::vector<StageClock> short_clocks_;
};

}  // namespace ranksweep::training
