// Runs a pipeline schedule task by task, with one clock for each stage.
#pragma once

#include <vector>

#include "core/schedules/chunk_map.hpp"

namespace ranksweep::schedules {

struct ChunkSeconds {
  PerPass<double> pass{};     // with the time for which its send holds the stage
  PerPass<double> transit{};  // from the end of the pass until its output has arrived
};

// Each stage's tasks.
using TaskLists = std::vector<std::vector<Task>>;

class ScheduleRun {
 public:
  // `chunks` is in model order. `clocks` has the time at which each stage may start, and gets that at which it ends.
  void run(const ChunkMap& map, const TaskLists& tasks, const std::vector<ChunkSeconds>& chunks, int microbatches,
           std::vector<double>& clocks);

  // When, in the last run, a microbatch's backward pass left the first chunk.
  double finished(int microbatch) const { return arrivals_[place_of(Pass::backward, -1, microbatch)]; }

 private:
  // Chunks -1 and `chunks_` stand for what is beyond the model's ends.
  std::size_t place_of(Pass pass, int chunk, int microbatch) const {
    return (index_of(pass) * (chunks_ + 2) + (chunk + 1)) * microbatches_ + microbatch;
  }

  int chunks_ = 0;
  int microbatches_ = 0;
  std::vector<double> arrivals_;   // of each task's input
  std::vector<std::size_t> done_;  // tasks of each stage
};

}  // namespace ranksweep::schedules
