// When a stage starts the messages that run beside its passes: its buckets, and its receives.
#pragma once

#include <vector>

#include "core/training/step_plan.hpp"

namespace ranksweep::timeline {

// In a stage's tasks, when so many parts of that task are done. The end of the last task is {tasks, 0}.
struct Moment {
  std::size_t task = 0;
  std::size_t parts = 0;

  auto operator<=>(const Moment&) const = default;
};

// Times are seconds, and `lead` and `slack` are as in an Activity.
struct BucketTiming {
  Moment at;  // when a gather's weights are needed, or a reduction's gradients are complete
  double lead = 0;
  double slack = 0;
};

// The buckets follow Megatron's param_and_grad_buffer.py, and leave as much time exposed as the estimate does. Most of
// the difference is the compute that their kernels slow, for which the rank pauses.
struct BucketOverlap {
  std::vector<BucketTiming> buckets;  // empty where they cannot be told from the messages of the passes
  double least_wait = 0;              // for the reductions, after the last task
  double pause = 0;
};

// The gathers of one moment start when those of the moment before have been waited for.
BucketOverlap overlap_gathers(const training::StagePlan& plan);
// `cost` is the share of hidden traffic that the estimate still charges.
BucketOverlap overlap_reductions(const training::StagePlan& plan, double cost);

struct PostedReceive {
  std::size_t task = 0;  // it is posted when the compute before this task ends, ahead of that compute's sends
  schedules::Pass pass = schedules::Pass::forward;
  schedules::Heading heading = schedules::Heading::onward;
};

// Each is posted as late as leaves the card time to take it before its task is due: in plain 1F1B together with the
// opposite send, and otherwise as a rule one task ahead. They are ordered by task.
std::vector<PostedReceive> post_receives(const schedules::ChunkMap& map, const std::vector<training::StagePlan>& lane,
                                         int stage, double card_rate);

}  // namespace ranksweep::timeline
