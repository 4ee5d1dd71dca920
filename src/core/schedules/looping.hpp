// The schedules in which the chunks go round the stages in a loop, and each stage runs some forward passes ahead and
// then alternates. They share their order of tasks and a closed form.
#pragma once

#include <algorithm>
#include <vector>

#include "core/base/rule.hpp"
#include "core/schedules/task.hpp"

namespace ranksweep::schedules {

struct Looping {
  bool all_forwards_first = false;
  int ahead_per_later_stage = 1;  // forward passes that a stage runs ahead, for each stage after it
  int lag_per_earlier_stage = 0;  // backward passes by which its weight gradients lag, for each stage before it

  // Forward passes, of one chunk each, that a stage runs before its first backward pass.
  int forwards_ahead(const PipelineShape& shape, int stage) const {
    const int all = shape.microbatches * shape.vpp;
    if (all_forwards_first) return all;
    const int later_stages = shape.pp - 1 - stage;
    // Interleaved, it is the warm-up of Megatron's pipeline_parallel/schedules.py and the first steady pass.
    if (shape.vpp > 1) return std::min(all, 2 * later_stages + (shape.vpp - 1) * shape.round() + 1);
    return std::min(all, ahead_per_later_stage * later_stages + 1);
  }
  int weight_gradient_lag(int stage) const { return lag_per_earlier_stage * stage; }

  // The chunks of activations that a stage holds at its peak.
  double chunks_in_flight(const PipelineShape& shape, int stage) const {
    const int ahead = forwards_ahead(shape, stage);
    return ahead + kDeferredShare * std::min(weight_gradient_lag(stage), shape.microbatches * shape.vpp - ahead);
  }

  std::vector<Task> tasks(const PipelineShape& shape, int stage) const;
};

inline constexpr Rule kVppNeeds1f1b{"vpp_needs_1f1b", "vpp above 1 needs the 1f1b schedule", "vpp schedule"};

// These three serve a Method.
inline int looped_stage(int chunk, int pp) { return chunk % pp; }

template <const Looping& Order>
std::vector<Task> looped_tasks(const PipelineShape& shape, int stage) {
  return Order.tasks(shape, stage);
}

template <const Looping& Order>
double looped_chunks_in_flight(const PipelineShape& shape, int stage) {
  return Order.chunks_in_flight(shape, stage);
}

}  // namespace ranksweep::schedules
