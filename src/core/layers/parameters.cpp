#include "core/layers/parameters.hpp"

#include "core/layers/ends.hpp"
#include "core/layers/kinds.hpp"
#include "core/layers/mtp.hpp"

namespace ranksweep::layers {
namespace {

struct TensorSizes {
  Shards shards;
  int vocab = 0;
  bool ends_share_stage = true;
};

std::vector<Tensor> tensors_of(const model::Model& model, const model::LayerPattern& pattern, model::Piece piece,
                               const parallel::Recipe& recipe, const TensorSizes& sizes) {
  WeightList weights(model, recipe, sizes.shards);
  const auto list_layer = [&] {
    block_kind(pattern.kind_of(piece).mixer).list_weights(model, weights);
    block_kind(pattern.kind_of(piece).feed_forward).list_weights(model, weights);
  };
  if (piece == model::kEmbedding) {
    list_embedding_weights(model, sizes.vocab, sizes.shards.tp, recipe.seq_len, weights);
  } else if (piece == pattern.head()) {
    list_head_weights(model, sizes.vocab, model.tied_embeddings && sizes.ends_share_stage, weights);
  } else if (pattern.is_mtp(piece)) {
    // It embeds the next tokens, so its stage needs the table too.
    if (!model.tied_embeddings && !sizes.ends_share_stage) weights.add_split(std::int64_t{sizes.vocab} * model.hidden);
    for (int layer = 0; layer < model.mtp_layers; ++layer) {
      list_mtp_weights(model, weights);
      list_layer();
    }
  } else {
    list_layer();
  }
  return std::move(weights.tensors);
}

// The sum of `measure(tensor)` over the unsharded model, of which `counts` has the pieces.
template <typename Measure>
std::int64_t sum_over(const model::PieceCounts& counts, const model::Model& model, const model::LayerPattern& pattern,
                      const parallel::Recipe& recipe, Measure measure) {
  std::int64_t sum = 0;
  for (model::Piece piece = 0; piece < pattern.pieces(); ++piece) {
    if (counts[piece] == 0) continue;
    for (const Tensor& tensor : tensors_of(model, pattern, piece, recipe, {.vocab = model.vocab}))
      sum += counts[piece] * measure(tensor);
  }
  return sum;
}

template <typename Measure>
std::int64_t sum_without_mtp(const model::Model& model, int seq_len, Measure measure) {
  const model::LayerPattern pattern(model);
  model::PieceCounts counts = pattern.whole_model();
  if (pattern.has_mtp()) counts[pattern.mtp()] = 0;
  return sum_over(counts, model, pattern, {.seq_len = seq_len}, measure);
}

void add_to_holdings(const Tensor& tensor, const parallel::Recipe& recipe, parallel::Holdings& held) {
  const auto part =
      tensor.sharding == Sharding::expert ? &parallel::DenseAndExpert::expert : &parallel::DenseAndExpert::dense;
  if (tensor.is_trained) {
    held.*part += tensor.elements;
    held.muon_flops.*part += tensor.muon_flops;
    if (tensor.sharding == Sharding::head_norm) held.head_norms += tensor.elements;
    if (tensor.sharding == Sharding::replicated) held.replicated += tensor.elements;
    return;
  }
  held.frozen += tensor.elements;
  held.frozen_bytes.*part += tensor.elements * (tensor.is_narrow ? parallel::frozen_weight_bytes(recipe)
                                                                 : hardware::stored_bytes(recipe.dtype));
}

}  // namespace

std::vector<Tensor> local_tensors(const model::Model& model, const model::LayerPattern& pattern, model::Piece piece,
                                  const parallel::Degrees& degrees, bool ends_share_stage,
                                  const parallel::Recipe& recipe) {
  std::vector<Tensor> tensors = tensors_of(model, pattern, piece, recipe,
                                           {.shards = {.tp = degrees.tp, .ep = degrees.ep, .etp = degrees.etp},
                                            .vocab = padded_vocab(model, degrees.tp),
                                            .ends_share_stage = ends_share_stage});
  std::erase_if(tensors,
                [](const Tensor& tensor) { return tensor.elements == 0 || tensor.sharding == Sharding::buffer; });
  return tensors;
}

PieceHoldings piece_holdings(const model::Model& model, const model::LayerPattern& pattern,
                             const parallel::Degrees& degrees, bool ends_share_stage, const parallel::Recipe& recipe) {
  PieceHoldings pieces{};
  for (model::Piece piece = 0; piece < pattern.pieces(); ++piece) {
    parallel::Holdings& held = pieces[piece];
    for (const Tensor& tensor : local_tensors(model, pattern, piece, degrees, ends_share_stage, recipe))
      add_to_holdings(tensor, recipe, held);
    held.in_layers = pattern.is_layer(piece) ? held.total() + held.frozen : 0;
    held.largest_piece = held.total();
    held.largest_frozen_bytes = held.frozen_bytes.total();
    const double one_expert = held.expert > 0 ? held.expert * degrees.ep / model.experts : 0;
    // Multi-token prediction has the shapes of another layer.
    held.shapes = piece == model::kEmbedding || pattern.is_mtp(piece) ? 0 : held.dense + one_expert;
  }
  return pieces;
}

std::int64_t count_parameters(const model::Model& model, int seq_len) {
  return sum_without_mtp(model, seq_len, [](const Tensor& tensor) { return tensor.elements; });
}

std::int64_t count_padding(const model::Model& model, int tp) {
  const std::int64_t added_rows = padded_vocab(model, tp) - model.vocab;
  return added_rows * model.hidden * (model.tied_embeddings ? 1 : 2);
}

std::int64_t count_active_parameters(const model::Model& model, int seq_len) {
  return sum_without_mtp(model, seq_len, [&](const Tensor& tensor) {
    return tensor.sharding == Sharding::expert ? tensor.elements / model.experts * model.top_k : tensor.elements;
  });
}

std::int64_t count_trained_parameters(const model::Model& model, const parallel::Recipe& recipe) {
  const model::LayerPattern pattern(model);
  return sum_over(pattern.whole_model(), model, pattern, recipe,
                  [](const Tensor& tensor) { return tensor.is_trained ? tensor.elements : 0; });
}

double model_flops_per_token(const model::Model& model, const parallel::Recipe& recipe) {
  const model::LayerPattern pattern(model);
  model::PieceCounts counts = pattern.whole_model();
  counts[pattern.head()] += model.mtp_layers;
  // 2 FLOPs a product: once forward, and backward for the input and for a weight that is trained.
  double flops = sum_over(counts, model, pattern, recipe,
                          [](const Tensor& tensor) { return tensor.products * (tensor.is_trained ? 6 : 4); });
  for (model::Piece piece = model::kEmbedding + 1; piece < pattern.head(); ++piece) {
    const model::LayerKind kind = pattern.kind_of(piece);
    const int layers = pattern.is_mtp(piece) ? model.mtp_layers : counts[piece];
    for (const BlockKind* block : {&block_kind(kind.mixer), &block_kind(kind.feed_forward)}) {
      if (block->other_products != nullptr)
        flops += 6.0 * layers * block->other_products(model, recipe.attention_span());
    }
  }
  return flops;
}

}  // namespace ranksweep::layers
