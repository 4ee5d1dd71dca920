// A model's weight tensors, and the counts that follow from them.
#pragma once

#include "core/layers/piece_context.hpp"
#include "core/model/layer_pattern.hpp"

namespace ranksweep::layers {

// One rank's tensors of a piece, in model order, with the vocabulary padded and without buffers.
std::vector<Tensor> local_tensors(const model::Model& model, const model::LayerPattern& pattern, model::Piece piece,
                                  const parallel::Degrees& degrees, bool ends_share_stage,
                                  const parallel::Recipe& recipe);

// What one rank holds of each piece.
using PieceHoldings = model::PerPiece<parallel::Holdings>;
PieceHoldings piece_holdings(const model::Model& model, const model::LayerPattern& pattern,
                             const parallel::Degrees& degrees, bool ends_share_stage, const parallel::Recipe& recipe);

// Of so many of each piece. A count may be a mean.
template <typename Count>
parallel::Holdings holdings_of(const model::PerPiece<Count>& counts, const PieceHoldings& each) {
  parallel::Holdings sum;
  for (model::Piece piece = 0; piece < model::kMostPieces; ++piece) {
    if (counts[piece] == 0) continue;
    sum.add(counts[piece], each[piece]);
    sum.muon_flops.add(counts[piece], each[piece].muon_flops);
    sum.frozen += counts[piece] * each[piece].frozen;
    sum.frozen_bytes.add(counts[piece], each[piece].frozen_bytes);
    sum.largest_frozen_bytes = std::max(sum.largest_frozen_bytes, each[piece].largest_frozen_bytes);
    sum.replicated += counts[piece] * each[piece].replicated;
    sum.head_norms += counts[piece] * each[piece].head_norms;
    sum.in_layers += counts[piece] * each[piece].in_layers;
    sum.largest_piece = std::max(sum.largest_piece, each[piece].largest_piece);
    // Kinds of layer that differ only in what they compute hold as much, in the same shapes.
    bool is_new = true;
    for (model::Piece earlier = model::kEmbedding + 1; earlier < piece; ++earlier) {
      is_new = is_new && (counts[earlier] == 0 || each[earlier].in_layers != each[piece].in_layers);
    }
    if (is_new) sum.shapes += each[piece].shapes;
  }
  return sum;
}

// Unpadded, with tied weights counted once, and without multi-token prediction.
std::int64_t count_parameters(const model::Model& model, int seq_len);
// What padding the vocabulary adds to that.
std::int64_t count_padding(const model::Model& model, int tp);
// Those that one token passes through.
std::int64_t count_active_parameters(const model::Model& model, int seq_len);
// Those that get a gradient: the adapters under LoRA, and else all, with multi-token prediction.
std::int64_t count_trained_parameters(const model::Model& model, const parallel::Recipe& recipe);

// Forward and backward, with causal attention and without recompute: the numerator of MFU.
double model_flops_per_token(const model::Model& model, const parallel::Recipe& recipe);

}  // namespace ranksweep::layers
