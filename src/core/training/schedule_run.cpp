#include "core/training/schedule_run.hpp"

#include <algorithm>

namespace ranksweep::training {

void ScheduleRun::run(const std::vector<std::vector<parallel::Task>>& tasks, const std::vector<ChunkSeconds>& chunks,
                      int microbatches, std::vector<double>& clocks) {
  constexpr double kNotYet = -1;
  const int pp = static_cast<int>(tasks.size());
  chunks_ = static_cast<int>(chunks.size());
  microbatches_ = microbatches;
  arrivals_.assign(slot(parallel::Pass::weight_gradient, -1, 0), kNotYet);
  std::fill_n(&arrivals_[slot(parallel::Pass::forward, 0, 0)], microbatches, 0);
  std::fill_n(&arrivals_[slot(parallel::Pass::backward, chunks_ - 1, 0)], microbatches, 0);
  done_.assign(pp, 0);
  const auto advance = [&](int stage) {
    const std::size_t before = done_[stage];
    std::size_t next = before;
    double clock = clocks[stage];
    for (; next < tasks[stage].size(); ++next) {
      const parallel::Task& task = tasks[stage][next];
      const int chunk = task.chunk * pp + stage;
      const ChunkSeconds& seconds = chunks[chunk];
      if (task.pass == parallel::Pass::weight_gradient) {
        clock += seconds.pass[index_of(task.pass)];
        continue;
      }
      const double input = arrivals_[slot(task.pass, chunk, task.microbatch)];
      if (input == kNotYet) break;
      clock = std::max(clock, input) + seconds.pass[index_of(task.pass)];
      const int receiver = task.pass == parallel::Pass::forward ? chunk + 1 : chunk - 1;
      arrivals_[slot(task.pass, receiver, task.microbatch)] = clock + seconds.transit[index_of(task.pass)];
    }
    clocks[stage] = clock;
    done_[stage] = next;
    return next > before;
  };
  // Down the pipeline and up again, as the work flows.
  for (bool moved = true; moved;) {
    moved = false;
    for (int stage = 0; stage < pp; ++stage) moved = advance(stage) || moved;
    for (int stage = pp - 2; stage > 0; --stage) moved = advance(stage) || moved;
  }
}

}  // namespace ranksweep::training
