// A schedule's tasks in an order in which each follows all that it waits for. The order does not depend on how long the
// tasks take, so one graph serves every point of that shape.
#pragma once

#include <vector>

#include "core/schedules/chunk_map.hpp"

namespace ranksweep::schedules {

// Each stage's tasks.
using TaskLists = std::vector<std::vector<Task>>;

class TaskGraph {
 public:
  // A stage waits for an input, works, and sends an output. Outputs are numbered as the steps are, from 1.
  struct Step {
    int stage = 0;
    int input = 0;  // 0: none
    int cost = 0;   // from `cost_of`, or 0 to only wait
  };

  // Tasks that run together first wait, then work, and only then send.
  enum class Part : std::uint8_t { whole, send };
  static int cost_of(int chunk, Pass pass, Part part) {
    return 1 + (chunk * int{kCountOf<Pass>} + static_cast<int>(pass)) * 2 + static_cast<int>(part);
  }

  TaskGraph() = default;
  TaskGraph(const ChunkMap& map, const TaskLists& tasks, int microbatches);

  const std::vector<Step>& steps() const { return steps_; }
  // The output with which a microbatch's backward pass leaves the first chunk.
  int last_output(int microbatch) const { return last_outputs_[microbatch]; }

 private:
  std::vector<Step> steps_;
  std::vector<int> last_outputs_;
};

}  // namespace ranksweep::schedules
