#include "core/layers/parameters.hpp"

#include "core/layers/ends.hpp"
#include "core/layers/kinds.hpp"

namespace ranksweep::layers {
namespace {

struct TensorSizes {
  Shards shards;
  int vocab = 0;
  bool shares_table = false;
  int seq_len = 0;
};

std::vector<Tensor> tensors_of(const model::Model& model, const model::LayerPattern& pattern, model::Piece piece,
                               const TensorSizes& sizes) {
  WeightList weights(model, sizes.shards);
  if (piece == model::kEmbedding) {
    list_embedding_weights(model, sizes.vocab, sizes.shards.tp, sizes.seq_len, weights);
  } else if (piece == pattern.head()) {
    list_head_weights(model, sizes.vocab, sizes.shares_table, weights);
  } else {
    block_kind(pattern.kind_of(piece).mixer).list_weights(model, weights);
    block_kind(pattern.kind_of(piece).feed_forward).list_weights(model, weights);
  }
  return std::move(weights.tensors);
}

// The sum of `measure(tensor)` over the unsharded model.
template <typename Measure>
std::int64_t sum_over_model(const model::Model& model, const model::LayerPattern& pattern, int seq_len,
                            Measure measure) {
  const TensorSizes whole{.vocab = model.vocab, .shares_table = model.tied_embeddings, .seq_len = seq_len};
  const model::PieceCounts counts = pattern.whole_model();
  std::int64_t sum = 0;
  for (model::Piece piece = 0; piece < pattern.pieces(); ++piece) {
    for (const Tensor& tensor : tensors_of(model, pattern, piece, whole)) sum += counts[piece] * measure(tensor);
  }
  return sum;
}

}  // namespace

std::vector<Tensor> local_tensors(const model::Model& model, const model::LayerPattern& pattern, model::Piece piece,
                                  const parallel::Degrees& degrees, bool ends_share_stage, int seq_len) {
  std::vector<Tensor> tensors = tensors_of(model, pattern, piece,
                                           {.shards = {.tp = degrees.tp, .ep = degrees.ep, .etp = degrees.etp},
                                            .vocab = padded_vocab(model, degrees.tp),
                                            .shares_table = model.tied_embeddings && ends_share_stage,
                                            .seq_len = seq_len});
  std::erase_if(tensors, [](const Tensor& tensor) { return tensor.elements == 0; });
  return tensors;
}

PieceHoldings piece_holdings(const model::Model& model, const model::LayerPattern& pattern,
                             const parallel::Degrees& degrees, bool ends_share_stage, int seq_len) {
  PieceHoldings pieces{};
  for (model::Piece piece = 0; piece < pattern.pieces(); ++piece) {
    parallel::Holdings& held = pieces[piece];
    for (const Tensor& tensor : local_tensors(model, pattern, piece, degrees, ends_share_stage, seq_len)) {
      (tensor.sharding == Sharding::expert ? held.expert : held.dense) += tensor.elements;
      if (tensor.sharding == Sharding::replicated) held.replicated += tensor.elements;
    }
    held.in_layers = pattern.is_layer(piece) ? held.total() : 0;
    held.largest_piece = held.total();
    const double one_expert = held.expert > 0 ? held.expert * degrees.ep / model.experts : 0;
    held.shapes = piece == model::kEmbedding ? 0 : held.dense + one_expert;
  }
  return pieces;
}

std::int64_t count_parameters(const model::Model& model, int seq_len) {
  return sum_over_model(model, model::LayerPattern(model), seq_len,
                        [](const Tensor& tensor) { return tensor.elements; });
}

std::int64_t count_padding(const model::Model& model, int tp) {
  const std::int64_t added_rows = padded_vocab(model, tp) - model.vocab;
  return added_rows * model.hidden * (model.tied_embeddings ? 1 : 2);
}

std::int64_t count_active_parameters(const model::Model& model, int seq_len) {
  return sum_over_model(model, model::LayerPattern(model), seq_len, [&](const Tensor& tensor) {
    return tensor.sharding == Sharding::expert ? tensor.elements / model.experts * model.top_k : tensor.elements;
  });
}

double model_flops_per_token(const model::Model& model, int seq_len) {
  const model::LayerPattern pattern(model);
  const model::PieceCounts counts = pattern.whole_model();
  const double with_weights =
      sum_over_model(model, pattern, seq_len, [](const Tensor& tensor) { return tensor.products; });
  double others = 0;
  for (model::Piece piece = model::kEmbedding + 1; piece < pattern.head(); ++piece) {
    const model::LayerKind kind = pattern.kind_of(piece);
    for (const BlockKind* block : {&block_kind(kind.mixer), &block_kind(kind.feed_forward)}) {
      if (block->other_products != nullptr) others += counts[piece] * block->other_products(model, seq_len);
    }
  }
  return 6 * (with_weights + others);  // 2 FLOPs a product, once forward and twice backward
}

}  // namespace ranksweep::layers
