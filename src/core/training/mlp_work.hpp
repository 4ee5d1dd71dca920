#pragma once

#include "core/training/piece_context.hpp"

namespace ranksweep::training {

// Tokens on the busiest expert-parallel rank, over the mean.
double expert_imbalance(const parallel::Training& training, const parallel::Layout& layout);

// A layer's MLP: a dense one, or routed experts with any shared ones.
class MlpWork {
 public:
  MlpWork(const PieceContext& context, bool has_experts);

  void forward() const;
  void backward() const;
  void deferred_weight_gradients() const;

  double kept_bytes = 0;
  double working_bytes = 0;

 private:
  void add_dense(double width);
  void add_experts();
  void to_experts(bool with_probabilities) const;
  void from_experts(bool with_probabilities) const;

  const PieceContext& context_;
  bool has_experts_;
  bool has_dense_ = false;
  ParallelBlock dense_{Block::mlp};
  LinearKernels route_;  // from the norm until the tokens are sorted by expert
  LinearKernels experts_;
  LinearKernels combine_;
};

}  // namespace ranksweep::training
