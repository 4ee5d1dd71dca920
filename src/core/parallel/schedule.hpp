// The order in which a pipeline stage runs its passes.
#pragma once

#include <vector>

#include "core/parallel/layout.hpp"

namespace ranksweep::parallel {

// `weight_gradient` is a pass of its own only in zero-bubble schedules.
enum class Pass : std::uint8_t { forward, backward, weight_gradient };
constexpr std::array<std::string_view, 3> names_of(Pass /*tag*/) { return {"forward", "backward", "weight_gradient"}; }

struct Task {
  Pass pass = Pass::forward;
  int chunk = 0;  // on this stage; it is chunk `chunk * pp + stage` of the model
  int microbatch = 0;

  bool operator==(const Task&) const = default;
};

// Forward passes, of one chunk each, that a stage runs before its first backward pass, given enough microbatches.
constexpr int forwards_ahead(Schedule schedule, int pp, int vpp, int stage) {
  const int later_stages = pp - 1 - stage;
  if (vpp > 1) return 2 * later_stages + (vpp - 1) * pp + 1;
  return (schedule == Schedule::zb_2p ? 2 * later_stages : later_stages) + 1;
}

// Backward passes by which a stage's weight gradients lag (ZB-H1 and ZB-H2 of Qi et al., 2024).
constexpr int weight_gradient_lag(Schedule schedule, int stage) {
  return schedule == Schedule::zb_2p ? 2 * stage : schedule == Schedule::zb_1p ? stage : 0;
}

std::vector<Task> tasks_of_stage(const Layout& layout, int stage, int microbatches);

}  // namespace ranksweep::parallel
