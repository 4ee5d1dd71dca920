#include "core/schedules/schedule_run.hpp"

#include <algorithm>

#include "core/base/invariant.hpp"

namespace ranksweep::schedules {

void ScheduleRun::run(const ChunkMap& map, const TaskLists& tasks, const std::vector<ChunkSeconds>& chunks,
                      int microbatches, std::vector<double>& clocks) {
  constexpr double kNotYet = -1;
  const int pp = map.pp();
  chunks_ = map.chunks();
  microbatches_ = microbatches;
  arrivals_.assign(place_of(Pass::weight_gradient, -1, 0), kNotYet);
  for (int first = 0; first < chunks_; first += map.model_chunks()) {
    std::fill_n(&arrivals_[place_of(Pass::forward, first, 0)], microbatches, 0);
    std::fill_n(&arrivals_[place_of(Pass::backward, first + map.model_chunks() - 1, 0)], microbatches, 0);
  }
  const int second_copy = map.copies() > 1 ? map.model_chunks() : -1;
  done_.assign(pp, 0);

  const auto input_of = [&](const Task& task, int chunk) {
    return task.pass == Pass::weight_gradient ? 0 : arrivals_[place_of(task.pass, chunk, task.microbatch)];
  };
  const auto send_output = [&](const Task& task, int chunk, double clock) {
    if (task.pass == Pass::weight_gradient) return;
    const int receiver = task.pass == Pass::forward ? chunk + 1 : chunk - 1;
    if (second_copy > 0 && std::max(chunk, receiver) == second_copy) return;
    arrivals_[place_of(task.pass, receiver, task.microbatch)] = clock + chunks[chunk].transit[index_of(task.pass)];
  };
  // Returns false when an input is missing.
  const auto run_together = [&](std::span<const Task> together, int stage, double& clock) {
    double start = clock;
    double seconds = 0;
    for (const Task& task : together) {
      const int chunk = map.chunk_at(stage, task.slot);
      if (input_of(task, chunk) == kNotYet) return false;
      start = std::max(start, input_of(task, chunk));
      seconds += chunks[chunk].pass[index_of(task.pass)];
    }
    clock = start + seconds;
    for (const Task& task : together) send_output(task, map.chunk_at(stage, task.slot), clock);
    return true;
  };
  // Runs the stage until it must wait, and returns whether it got any further.
  const auto advance = [&](int stage) {
    const std::vector<Task>& own = tasks[stage];
    const std::size_t before = done_[stage];
    std::size_t next = before;
    double clock = clocks[stage];
    for (; next < own.size(); ++next) {
      const Task& task = own[next];
      if (task.paired) [[unlikely]] {
        const std::span<const Task> together = first_together(std::span(own).subspan(next));
        if (!run_together(together, stage, clock)) break;
        next += together.size() - 1;
        continue;
      }
      const int chunk = map.chunk_at(stage, task.slot);
      const double input = input_of(task, chunk);
      if (input == kNotYet) break;
      clock = std::max(clock, input) + chunks[chunk].pass[index_of(task.pass)];
      send_output(task, chunk, clock);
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
  for (int stage = 0; stage < pp; ++stage) {
    if (done_[stage] < tasks[stage].size()) broken_invariant("the stages of a schedule wait for one another");
  }
}

}  // namespace ranksweep::schedules
