// What follows from the order of a stage's tasks alone, for the schedules that have no closed form.
#pragma once

#include <array>
#include <vector>

#include "core/schedules/task.hpp"

namespace ranksweep::schedules {

struct TaskWalk {
  // The activations in flight, in microbatches for each slot, at each moment that may be the peak. Which one is depends
  // on the sizes of the chunks.
  std::vector<std::vector<double>> peaks;
  // Tasks that run before the last chunk to start needs its weights.
  int leading_tasks = 0;
  // Tasks that run after the first chunk to end has its gradients.
  int trailing_tasks = 0;
};

TaskWalk walk_tasks(const std::vector<Task>& tasks, int vpp, bool defers_weight_gradients);

}  // namespace ranksweep::schedules
