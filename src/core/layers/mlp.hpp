// A dense MLP: a layer's whole feed-forward block, or the shared experts beside its routed ones.
#pragma once

#include "core/layers/kinds.hpp"

namespace ranksweep::layers {

struct MlpLinears {
  MlpLinears(const model::Model& model, std::int64_t width)
      : up{Linear::Parallel::column, model.hidden, (model.gated_mlp ? 2 : 1) * width, model.linear_bias},
        down{Linear::Parallel::row, width, model.hidden, model.linear_bias} {}

  Linear up;
  Linear down;
};

// A layer's norms of the hidden state, all but the mixer's, go with its feed-forward block.
void list_feed_forward_norms(const model::Model& model, WeightList& weights);
kernels::LinearKernels feed_forward_norms(const PieceContext& context);
// What those norms and the block's residual keep.
double feed_forward_edge_bytes(const PieceContext& context);

class MlpWork final : public BlockWork {
 public:
  // Without norms or a residual.
  MlpWork(const PieceContext& context, const MlpLinears& linears);
  void add_norms_and_residual();

  void forward() const override;
  void backward() const override;
  void deferred_weight_gradients() const override { context_.deferred_weight_gradients(block_); }

 private:
  const PieceContext& context_;
  ParallelBlock block_{kernels::Component::mlp};
};

}  // namespace ranksweep::layers
