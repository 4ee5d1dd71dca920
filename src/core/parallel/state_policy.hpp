// What is kept for each parameter, over which ranks it is sharded, and when it travels. The estimate, the bounds, the
// balancer and the trace all take that from here.
#pragma once

#include "core/parallel/layout.hpp"
#include "core/parallel/training.hpp"

namespace ranksweep::parallel {

// Elements on one rank, before ZeRO shards them.
struct ParameterCounts {
  double dense = 0;
  double expert = 0;
  double replicated = 0;  // of `dense`, those whose gradients sequence parallelism must sum

  double total() const { return dense + expert; }
};

// The parameters of one rank of a stage, in the sums that its memory depends on.
struct Holdings : ParameterCounts {
  double in_layers = 0;      // without the embedding and the head
  double largest_piece = 0;  // a layer, the embedding or the head
  double shapes = 0;         // one weight of each shape that a GEMM uses
};

// Bytes on one GPU.
struct StateMemory {
  double weights = 0;
  double gradients = 0;
  double optimizer = 0;
  double buffers = 0;

  double lasting() const { return weights + gradients + optimizer; }
  double total() const { return lasting() + buffers; }
};

// Data-parallel traffic, in bytes a parameter; 0 where there is none.
struct StateTraffic {
  double gathered_bytes = 0;  // of weights
  double reduced_bytes = 0;   // of gradients
  bool overlaps = false;      // with compute

  bool operator==(const StateTraffic&) const = default;
};

class StatePolicy {
 public:
  StatePolicy() = default;
  StatePolicy(const Recipe& recipe, const DataOptions& options);

  StateMemory memory(const Holdings& held, const Grid& grid) const;
  // The least traffic of the optimizer's update on the device's own memory.
  double update_bytes(const Holdings& held, const Grid& grid) const;

  // For each piece of the model: gathers before both passes, and a reduction after the gradients.
  const StateTraffic& each_microbatch() const { return each_microbatch_; }
  const StateTraffic& each_step() const { return each_step_; }
  // Whether each rank updates only its shard, so that gradients are scattered and their norm needs every rank.
  bool shards_update() const { return optimizer_.sharded; }
  double gradient_bytes() const { return gradients_.bytes; }

 private:
  struct Part {
    double bytes = 0;      // a parameter
    bool sharded = false;  // over the ranks that hold the same weights

    double parameters_kept(const Holdings& held, const Grid& grid) const;
    double bytes_kept(const Holdings& held, const Grid& grid) const { return bytes * parameters_kept(held, grid); }
  };

  Part weights_;
  Part gradients_;
  Part optimizer_;
  double narrow_copy_bytes_ = 0;  // a parameter of the layers
  double stand_in_bytes_ = 0;     // a parameter of `shapes`
  double update_bytes_ = 0;       // a parameter that the rank updates
  StateTraffic each_microbatch_;
  StateTraffic each_step_;
};

}  // namespace ranksweep::parallel
