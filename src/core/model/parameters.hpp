// A model's weight tensors, and the counts that follow from them.
#pragma once

#include <cstdint>
#include <vector>

#include "core/model/model.hpp"

namespace ranksweep::model {

// What a pipeline stage is built from.
enum class Piece : std::uint8_t { embedding, dense_layer, expert_layer, head };
constexpr std::array<std::string_view, 4> names_of(Piece /*tag*/) {
  return {"embedding", "dense_layer", "expert_layer", "head"};
}

enum class Sharding : std::uint8_t {
  tensor,      // split over the tensor-parallel group
  replicated,  // whole on every rank; sequence parallelism must sum its gradients
  positions,   // whole on every rank, and its gradient is too
  expert,      // split over the expert and expert-tensor groups
};

struct Tensor {
  std::int64_t elements = 0;  // on one rank
  Sharding sharding = Sharding::tensor;
};

struct Shards {
  int tp = 1;
  int ep = 1;
  int etp = 1;
};

// Megatron rounds the vocabulary up to a multiple of 128 times the tensor-parallel degree.
int padded_vocab(const Model& model, int tp);

// One rank's tensors of a piece, in model order, with `vocab` rows in all. The head always lists its output weights:
// leave them out where they are tied to an embedding on the same rank.
std::vector<Tensor> tensors_of(const Model& model, Piece piece, Shards shards, int vocab, int seq_len);

// Unpadded, with tied weights counted once.
std::int64_t count_parameters(const Model& model, int seq_len);
std::int64_t count_padded_parameters(const Model& model, int seq_len, int tp);
// Those that one token passes through.
std::int64_t count_active_parameters(const Model& model, int seq_len);

// The keys that a query attends to under the causal mask, on average.
double mean_keys_seen(const Model& model, int seq_len);

// Forward and backward, with causal attention and without recompute: the numerator of MFU.
double model_flops_per_token(const Model& model, int seq_len);

}  // namespace ranksweep::model
