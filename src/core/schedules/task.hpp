// The units of a pipeline schedule.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "core/base/enum_names.hpp"

namespace ranksweep::schedules {

// `weight_gradient` is a pass of its own only in the schedules that defer it.
enum class Pass : std::uint8_t { forward, backward, weight_gradient };
constexpr std::array<std::string_view, 3> names_of(Pass /*tag*/) { return {"forward", "backward", "weight_gradient"}; }

// The passes that send their output on, which are the first two.
inline constexpr std::array kSendingPasses = {Pass::forward, Pass::backward};

template <typename T>
using PerPass = std::array<T, kCountOf<Pass>>;

// Of a microbatch's activations, the share that a deferred weight gradient still needs: inputs and output gradients.
inline constexpr double kDeferredShare = 0.6;

// One pass of one microbatch through one of a stage's chunks.
struct Task {
  Pass pass = Pass::forward;
  int slot = 0;  // which of the stage's chunks, counted in model order
  int microbatch = 0;
  // It runs together with the stage's next task: they wait for all their inputs, and their outputs leave at the end.
  bool paired = false;

  bool operator==(const Task&) const = default;
};

// The first of the tasks, and those that run together with it.
inline std::span<const Task> first_together(std::span<const Task> tasks) {
  std::size_t count = 1;
  while (tasks[count - 1].paired) ++count;
  return tasks.first(count);
}

struct PipelineShape {
  int pp = 1;
  int vpp = 1;           // chunks on each stage
  int microbatches = 1;  // through each copy of the model
  int group = 0;         // 0: pp

  // The microbatches that interleaving takes through one chunk before it turns to the next.
  int round() const { return vpp > 1 && group > 0 ? group : pp; }
  bool operator==(const PipelineShape&) const = default;
};

}  // namespace ranksweep::schedules
