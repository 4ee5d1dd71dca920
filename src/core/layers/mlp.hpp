// A dense MLP: a layer's whole feed-forward block, or the shared experts beside its routed ones.
#pragma once

#include "core/layers/kinds.hpp"

namespace ranksweep::layers {

struct MlpLinears {
  MlpLinears(const model::Model& model, std::int64_t width)
      : up{.parallel = Linear::Parallel::column,
           .in = model.hidden,
           .out = (model.gated_mlp ? 2 : 1) * width,
           .bias = model.linear_bias,
           .parts = model.gated_mlp ? 2 : 1,
           .in_mixer = false},
        down{.parallel = Linear::Parallel::row,
             .in = width,
             .out = model.hidden,
             .bias = model.linear_bias,
             .in_mixer = false} {}

  Linear up;
  Linear down;
};

// A layer's norms of the hidden state, all but the mixer's, go with its feed-forward block.
void list_feed_forward_norms(const model::Model& model, WeightList& weights);
kernels::LinearKernels feed_forward_norms(const PieceContext& context);
// What those norms and the block's residual save, with the input of its `first` linear.
SavedTensors saved_at_feed_forward_edge(const PieceContext& context, const Linear& first);

class MlpWork final : public BlockWork {
 public:
  // Without norms or a residual. If it `is_recomputed`, it keeps only its input.
  MlpWork(const PieceContext& context, const MlpLinears& linears, bool is_recomputed);
  void add_norms_and_residual(const MlpLinears& linears);

  void forward() const override;
  void recompute() const override;
  void backward() const override;
  void deferred_weight_gradients() const override { context_.deferred_weight_gradients(block_); }

  kernels::LinearKernels all_kernels() const override { return block_.all(); }

 private:
  const PieceContext& context_;
  bool is_recomputed_;
  bool has_norms_ = false;
  ParallelBlock block_{kernels::Component::mlp};
};

}  // namespace ranksweep::layers
