// The buckets in which a stage reduces its gradients and gathers its weights, after Megatron's
// distributed/param_and_grad_buffer.py. The estimate takes them as equal; a trace cuts them between whole tensors, and
// shares the estimate's time among them.
#pragma once

#include "core/training/grid_plan.hpp"

namespace ranksweep::training {

// A part of one of a stage's chunks.
struct WeightPlace {
  int slot = 0;
  int part = 0;

  auto operator<=>(const WeightPlace&) const = default;
};

// Each chunk has buckets of its own. Only the model's first chunk is also cut by size, and only with overlap.
class BucketRule {
 public:
  BucketRule(const parallel::Grid& grid, const parallel::StatePolicy& policy)
      : closes_at_(std::max(40e6, 1e6 * grid.dp * grid.cp)),
        by_size_(policy.each_step().overlaps),
        padded_(policy.shards_update()) {}

  struct Equal {
    double count = 1;
    double last_share = 1;  // of the elements, in the bucket that nothing can run beside
  };
  // `embedding` is the elements of the embedding if the stage has it, and else 0.
  Equal equal_buckets(double elements, int vpp, double embedding) const;

  struct Bucket {
    bool of_experts = false;
    std::int64_t elements = 0;
    WeightPlace first;  // of its weights: the first that a forward pass needs, and the last to get its gradient
  };
  struct Weight {
    std::int64_t elements = 0;
    bool of_experts = false;
    bool is_tied = false;  // to a table on another stage
    WeightPlace place;
  };
  // Appends the dense or the experts' buckets, which so many `members` share, in the order in which their gradients are
  // ready. `weights` are one chunk's, in model order.
  void cut_chunk(const std::vector<Weight>& weights, bool is_first_chunk, bool of_experts, int members,
                 std::vector<Bucket>& buckets) const;

 private:
  double closes_at_;  // elements
  bool by_size_;
  bool padded_;  // so that each rank's shard is aligned
};

// A stage's data-parallel traffic of one kind, over all of its buckets.
struct BucketTraffic {
  kernels::Collective collective = kernels::Collective::all_reduce;
  double element_bytes = 0;
  double shard_sum_bytes = 0;  // of an element of a shard that is then summed over the sets of shards
  kernels::Transfer transfer;
  double hideable = 0;  // seconds: all but the last bucket
  double inter_node_share = 0;

  // Fills the three above from the others.
  void time(const StateRoutes& routes, const parallel::DenseAndExpert& elements, const BucketRule::Equal& buckets);
};

}  // namespace ranksweep::training
