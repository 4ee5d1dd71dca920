// What is kept for each parameter, over which ranks it is sharded, and when it travels. The estimate, the bounds, the
// balancer and the trace all take that from here.
#pragma once

#include "core/parallel/rank_grid.hpp"

namespace ranksweep::parallel {

// A quantity, apart for the weights that the experts' grid shares out.
struct DenseAndExpert {
  double dense = 0;
  double expert = 0;

  double total() const { return dense + expert; }
  void add(double times, const DenseAndExpert& more) {
    dense += times * more.dense;
    expert += times * more.expert;
  }
};

// The trained elements of one rank of a stage, before ZeRO shards them, and the other sums that its state depends on.
struct Holdings : DenseAndExpert {
  double replicated = 0;     // of `dense`, those whose gradients sequence parallelism must sum
  double head_norms = 0;     // of `dense`, those whose gradients any tensor parallelism must sum
  double in_layers = 0;      // elements without the embedding and the head, frozen ones too
  double largest_piece = 0;  // a layer, the embedding or the head
  double shapes = 0;         // one weight of each shape that a GEMM uses
  double frozen = 0;         // elements
  DenseAndExpert frozen_bytes;
  double largest_frozen_bytes = 0;  // of a piece
  DenseAndExpert muon_flops;        // to orthogonalise the update of each matrix

  // Under LoRA, all that is trained is in the layers.
  double trained_in_layers() const { return std::min(in_layers, total()); }
};

// Bytes for one GPU.
struct StateMemory {
  double weights = 0;
  double gradients = 0;
  double optimizer = 0;
  double buffers = 0;
  double on_host = 0;  // beside all those

  double lasting() const { return weights + gradients + optimizer; }
  double total() const { return lasting() + buffers; }
};

// The least work of the optimizer's update, for one GPU.
struct UpdateWork {
  double bytes = 0;  // on the device's own memory
  double flops = 0;
  double host_link_bytes = 0;  // there and back
  double host_bytes = 0;       // on the host's memory
};

// Data-parallel traffic, in bytes a trained parameter; 0 where there is none.
struct StateTraffic {
  double gathered_bytes = 0;  // of weights
  double narrow_saving = 0;   // less, for a weight of the layers
  double reduced_bytes = 0;   // of gradients
  int shard_replicas = 1;     // above 1, it stays inside each set of shards
  bool overlaps = false;      // with compute

  Group dense_group() const { return shard_replicas > 1 ? Group::dp_shard : Group::dp; }
  Group expert_group() const { return shard_replicas > 1 ? Group::expert_shard : Group::expert_dp; }
  double mean_gathered_bytes(const Holdings& held) const {
    if (narrow_saving == 0 || held.total() == 0) return gathered_bytes;
    return gathered_bytes - narrow_saving * held.trained_in_layers() / held.total();
  }
  bool operator==(const StateTraffic&) const = default;
};

class StatePolicy {
 public:
  StatePolicy() = default;
  StatePolicy(const Setting& setting, const Grid& grid, const DataOptions& options);

  StateMemory memory(const Holdings& held) const;
  UpdateWork update(const Holdings& held) const;
  // What one rank has of something that ZeRO shards.
  double shard_of(const DenseAndExpert& whole) const {
    return whole.dense / ranks_.dense + whole.expert / ranks_.expert;
  }

  // For each piece of the model: gathers before both passes, frozen weights too, and a reduction after the gradients.
  const StateTraffic& each_microbatch() const { return each_microbatch_; }
  // With several sets of shards, each shard's gradients are then also summed over them.
  const StateTraffic& each_step() const { return each_step_; }
  // Whether each rank updates only its shard, so that gradients are scattered and their norm needs every rank.
  bool shards_update() const { return shards_update_; }
  double gradient_bytes() const { return gradient_bytes_; }

 private:
  // Bytes a parameter.
  struct Part {
    double whole = 0;
    double sharded = 0;  // over the ranks that hold the same weights

    static Part of(double bytes, bool is_sharded) { return is_sharded ? Part{.sharded = bytes} : Part{.whole = bytes}; }
  };

  void keep_weights(const Setting& setting, bool is_sharded);
  void keep_optimizer(const Recipe& recipe);
  double bytes_of(const Part& part, const DenseAndExpert& elements) const {
    return part.whole * elements.total() + part.sharded * shard_of(elements);
  }
  double updated(const DenseAndExpert& whole) const { return shards_update_ ? shard_of(whole) : whole.total(); }

  DenseAndExpert ranks_{1, 1};  // that share out the state
  bool shards_update_ = false;
  bool offloads_optimizer_ = false;
  double weight_bytes_ = 0;  // as the passes use them, unless they are narrow
  double gradient_bytes_ = 0;
  Part weights_;
  Part narrow_saving_;  // less, for a parameter of the layers
  Part gradients_;
  Part frozen_;                   // for each of their bytes
  double narrow_copy_bytes_ = 0;  // a parameter of the layers
  double stand_in_bytes_ = 0;     // a parameter of `shapes`
  // These three are for a parameter that the rank updates.
  double optimizer_bytes_ = 0;
  double muon_saving_ = 0;  // less, in the layers
  double update_bytes_ = 0;
  StateTraffic each_microbatch_;
  StateTraffic each_step_;
};

}  // namespace ranksweep::parallel
