// What a stage does once a step: it sums its gradients, meets the others for their norm, updates its weights and
// gathers them. One description gives the estimate and the bounds their seconds, and a trace its activities.
#pragma once

#include "core/training/buckets.hpp"

namespace ranksweep::training {

enum class StepPart : std::uint8_t {
  opening,  // gathers that run beside the step's first passes
  reduce,   // of the gradients' buckets, which may run beside its last passes
  partial,  // the sum of the gradients that tensor and sequence parallelism leave partial
  tied,     // the sum of the gradients of weights that another stage has too
  norm,     // where every stage waits for the slowest
  update,   // with the gathers, unless they open the next step
  flags,    // every stage meets again
  logging,  // nothing waits for it
};
constexpr std::array<std::string_view, 8> names_of(StepPart /*tag*/) {
  return {"opening", "reduce", "partial", "tied", "norm", "update", "flags", "logging"};
}

// With nothing hidden.
struct StepEndSeconds {
  std::array<double, kCountOf<StepPart>> parts{};

  double operator[](StepPart part) const { return parts[index_of(part)]; }
};

// All that the state of a stage depends on, beside its policy.
struct StateSite {
  GridPlan& grid;
  int pool = 0;
  int vpp = 1;
  parallel::Holdings held;
  double embedding = 0;  // its elements if the stage has it
  bool has_head = false;
  TiedGradients tied;
  const kernels::Route* mirror = nullptr;  // to another stage that has the same chunks
};

// A stage's weights, gradients and optimizer state, and what they cost once a step.
struct StageState {
  parallel::StateMemory memory;
  BucketTraffic reduce;
  BucketTraffic gather;
  kernels::Kernels update;
  double host_seconds = 0;  // of an update there, with its copies
  StepEndSeconds without_sequence_parallel;
  StepEndSeconds with_sequence_parallel;

  const StepEndSeconds& step_end(const parallel::LayerOptions& options) const {
    return options.sequence_parallel ? with_sequence_parallel : without_sequence_parallel;
  }
  // They are the same on every stage.
  double meeting_seconds() const {
    return with_sequence_parallel[StepPart::norm] + with_sequence_parallel[StepPart::flags];
  }
};

StageState stage_state(const StateSite& site, const parallel::StatePolicy& policy);

// What a trace knows beyond the estimate.
struct ListedBuckets {
  std::vector<BucketRule::Bucket> buckets;  // in the order in which their gradients are ready
  double hidden_reduce_seconds = 0;
  double hidden_gather_seconds = 0;
  // `list_step_end` gives the bucket of each reduction and each gather that it lists.
  std::vector<WeightPlace> reduced, gathered;
};

kernels::ActivityLists<StepPart> list_step_end(const StateSite& site, const parallel::StatePolicy& policy,
                                               const StageState& state, const parallel::LayerOptions& options,
                                               ListedBuckets& listed);

}  // namespace ranksweep::training
