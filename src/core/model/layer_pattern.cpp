#include "core/model/layer_pattern.hpp"

#include <algorithm>

namespace ranksweep::model {

LayerPattern::LayerPattern(const Model& model) : has_mtp_(model.mtp_layers > 0), before_(model.layers + 1) {
  const std::size_t most_kinds = kMostLayerKinds - (has_mtp_ ? 1 : 0);
  PieceCounts so_far{};
  for (int layer = 0; layer < model.layers;) {
    const LayerKind kind = model.kind_of(layer);
    Piece piece = 1 + (std::ranges::find(kinds_, kind) - kinds_.begin());
    if (piece > most_kinds) {
      has_too_many_kinds_ = true;
      piece = most_kinds;
    }
    if (piece > kinds_.size()) kinds_.push_back(kind);
    PieceCounts one{};
    one[piece] = 1;
    do {
      before_[++layer] = so_far += one;
    } while (layer < model.layers && model.kind_of(layer) == kind);
  }
  if (has_mtp_) kinds_.push_back(model.mtp_kind());
  head_ = kinds_.size() + 1;
}

PieceCounts LayerPattern::whole_model() const {
  PieceCounts counts = before_.back();
  counts[kEmbedding] = counts[head_] = 1;
  if (has_mtp_) counts[mtp()] = 1;
  return counts;
}

}  // namespace ranksweep::model
