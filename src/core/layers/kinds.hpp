// The kinds of block that layers are made of. Each is one file, with its keys, its tensors, its rules and its work.
#pragma once

#include <memory>

#include "core/layers/piece_context.hpp"
#include "core/parallel/layout_keys.hpp"

namespace ranksweep::layers {

// One microbatch through one block, on one rank. Each method records its part of a pass.
class BlockWork {
 public:
  virtual ~BlockWork() = default;

  virtual void forward() const = 0;
  // What is repeated before the backward pass, to rebuild the tensors that are not kept.
  virtual void recompute() const = 0;
  virtual void backward() const = 0;
  // Called only when the schedule defers them.
  virtual void deferred_weight_gradients() const = 0;
  // All of its kernels.
  virtual kernels::LinearKernels all_kernels() const = 0;
  // Tells a feed-forward block of the mixer's kernels, which may hide its traffic.
  virtual void run_beside(const BlockWork& /*mixer*/) {}

  SavedTensors saved;
  double working_bytes = 0;  // while a pass runs
};

// Only the first two must be given.
struct BlockKind {
  void (*list_weights)(const model::Model& model, WeightList& weights) = nullptr;
  std::unique_ptr<BlockWork> (*work)(const PieceContext& context) = nullptr;
  // A token's products that are not with weights, in the forward pass, among `span` tokens.
  double (*other_products)(const model::Model& model, int span) = nullptr;

  // The model's keys that only this kind reads.
  std::vector<Field<model::Model>> (*keys)() = nullptr;

  const Rule* (*check_shape)(const model::Model& model) = nullptr;
  const Rule* (*check_tp)(const model::Model& model, int tp) = nullptr;
  const Rule* (*check_layer_options)(const model::Model& model, const parallel::LayerFacts& facts,
                                     const parallel::LayerOptions& options) = nullptr;
};

const BlockKind& block_kind(model::Mixer mixer);
const BlockKind& block_kind(model::FeedForward feed_forward);

// The model's key table, without `family` and `parameters`, which choose the model that these keys then change.
const std::vector<Field<model::Model>>& model_keys();

}  // namespace ranksweep::layers
