// Softmax attention, with grouped or latent keys and values. The kinds that use it are in attention_kinds.cpp.
#pragma once

#include "core/layers/kinds.hpp"

namespace ranksweep::layers {

// The heads of one kind of layer, over all ranks.
struct AttentionHeads {
  AttentionHeads(const model::Model& model, model::Mixer mixer);

  int queries = 0;
  int key_values = 0;
  int key_dim = 0;  // with latent attention, its rotated part too
  int value_dim = 0;
  bool keys_as_values = false;
  bool has_sinks = false;
};

void list_attention_weights(const model::Model& model, const AttentionHeads& heads, WeightList& weights);

// How a kind chooses the keys that a query sees.
struct KeyChoice {
  double mean_keys = 0;            // under the causal mask
  kernels::LinearKernels kernels;  // that choose them
  double kept_bytes = 0;
};

std::unique_ptr<BlockWork> attention_work(const PieceContext& context, const AttentionHeads& heads,
                                          const KeyChoice& choice);

}  // namespace ranksweep::layers
