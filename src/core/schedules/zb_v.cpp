// ZB-V of Qi et al. (2024), section 6, in the order that PyTorch's ScheduleZBVZeroBubble runs it. The model goes down
// the stages and up again, so each stage has an early chunk and a late one, and all hold about as much.
#include <algorithm>
#include <initializer_list>

#include "core/schedules/schedule.hpp"

namespace ranksweep::schedules {
namespace {

constexpr Rule kZbVHasTwoChunks{"zb_v_has_two_chunks", "zb-v has two chunks a stage, so vpp must be 2 or left out",
                                "vpp"};

std::vector<Task> zb_v_tasks(const PipelineShape& shape, int stage) {
  constexpr Task kForwardDown{Pass::forward, 0};
  constexpr Task kForwardUp{Pass::forward, 1};
  constexpr Task kBackwardDown{Pass::backward, 0};
  constexpr Task kBackwardUp{Pass::backward, 1};
  constexpr Task kWeightsDown{Pass::weight_gradient, 0};
  constexpr Task kWeightsUp{Pass::weight_gradient, 1};

  std::vector<Task> tasks;
  std::array<PerPass<int>, 2> next_microbatch{};
  const auto repeat = [&](int times, std::initializer_list<Task> round) {
    for (int time = 0; time < times; ++time) {
      for (Task task : round) {
        task.microbatch = next_microbatch[task.slot][index_of(task.pass)]++;
        if (task.microbatch < shape.microbatches) tasks.push_back(task);
      }
    }
  };
  // The order is that of enough microbatches to fill the V, less the tasks of those that do not exist.
  const int filled = std::max(shape.microbatches, 2 * shape.pp - 1);
  const int to_the_turn = shape.pp - stage;
  repeat(2 * to_the_turn - 1, {kForwardDown});
  repeat(stage, {kForwardUp, kForwardDown});
  repeat(to_the_turn, {kForwardUp, kBackwardUp, kWeightsUp});
  repeat(filled - shape.pp, {kForwardDown, kBackwardDown, kWeightsDown, kForwardUp, kBackwardUp, kWeightsUp});
  // While the V drains, the gradients that other stages wait for go first.
  repeat(stage, {kBackwardDown, kBackwardUp});
  repeat(to_the_turn, {kBackwardDown, kWeightsDown});
  repeat(stage, {kWeightsUp});
  repeat(stage, {kWeightsDown});
  return tasks;
}

// The forward passes before the stage's first backward pass.
double zb_v_chunks_in_flight(const PipelineShape& shape, int stage) {
  return std::min(shape.microbatches, 2 * shape.pp - 1 - stage) + std::min(shape.microbatches, stage + 1);
}

}  // namespace

constinit const Method kZbV{
    .stage_of = stage_on_v,
    .tasks = zb_v_tasks,
    .defers_weight_gradients = true,
    .only_vpp = 2,
    .vpp_rule = &kZbVHasTwoChunks,
    .lower_bound = LowerBound{.chunks_in_flight = zb_v_chunks_in_flight},
};

}  // namespace ranksweep::schedules
