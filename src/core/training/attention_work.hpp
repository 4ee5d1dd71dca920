#pragma once

#include "core/training/piece_context.hpp"

namespace ranksweep::training {

// A layer's attention block, with its context-parallel traffic.
class AttentionWork {
 public:
  explicit AttentionWork(const PieceContext& context);

  void forward() const;
  void core_forward() const;  // what selective recompute repeats
  void backward() const;
  void deferred_weight_gradients() const { context_.deferred_weight_gradients(block_); }

  double kept_bytes = 0;       // with selective recompute
  double core_kept_bytes = 0;  // more, without it

 private:
  void add_projections();
  void add_latent_projections();
  void add_core();
  void exchange_inputs() const;
  void ring_step(double bytes, const Kernels& beside) const;

  const PieceContext& context_;
  ParallelBlock block_{Block::attention};
  double heads_;  // on this rank
  double kv_heads_;
  double query_bytes_;
  double key_bytes_;
  double value_bytes_;
  double output_bytes_;
  double shared_qkv_bytes_ = 0;  // gathered when there are fewer key heads than TP ranks
};

}  // namespace ranksweep::training
