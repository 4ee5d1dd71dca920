// Lower bounds on a point's step time and memory, far cheaper than its estimate. They let a search skip points.
#pragma once

#include "core/training/grid_costs.hpp"

namespace ranksweep::training {

class Bounds {
 public:
  explicit Bounds(GridCosts& grid) : grid_(grid) {}

  // After the grid's own `set_grid`. It need not be linked.
  void set_grid(const parallel::Layout& layout);

  // With a balanced split, both hold for every other pipeline option too.
  double least_step_time(const parallel::Layout& layout);
  double least_memory_share(const parallel::Layout& layout, int zero);
  // What the data options add to `least_step_time`.
  double least_step_end(const parallel::Layout& layout);
  // For any options up to that ZeRO stage, without timing a kernel.
  double least_state_share(int zero) const { return model_state_[zero] / replica_memory_; }

 private:
  bool has_like_stages(const parallel::Layout& layout) const {
    return is_uniform_ && layout.split.kind == parallel::SplitKind::even && !layout.ends_as_layers;
  }

  GridCosts& grid_;
  std::array<double, kCountOf<model::Piece>> counts_{};  // in the model
  std::size_t layer_ = 0;                                // the kind of piece that most layers are
  bool is_uniform_ = false;                              // one pool, and one kind of layer
  double microbatches_ = 0;                              // of the whole job
  double replica_memory_ = 0;                            // of one GPU in each stage, on average
  std::array<double, 8> step_ends_{};                    // for each data option; 0 until it is needed
  // Bytes of weights, gradients and optimizer state, for each ZeRO stage.
  std::array<double, 4> model_state_{};
  std::array<double, 4> first_stage_state_{};
};

}  // namespace ranksweep::training
