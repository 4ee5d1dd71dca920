#include "core/model/layer_pattern.hpp"

#include <algorithm>

namespace ranksweep::model {

LayerPattern::LayerPattern(const Model& model) : layer_pieces_(model.layers), before_(model.layers + 1) {
  for (int layer = 0; layer < model.layers; ++layer) {
    const LayerKind kind = model.kind_of(layer);
    const Piece piece = 1 + (std::ranges::find(kinds_, kind) - kinds_.begin());
    if (piece > kinds_.size()) kinds_.push_back(kind);
    layer_pieces_[layer] = static_cast<std::uint8_t>(piece);
    before_[layer + 1] = before_[layer];
    ++before_[layer + 1][piece];
  }
  head_ = kinds_.size() + 1;
}

PieceCounts LayerPattern::whole_model() const {
  PieceCounts counts = before_.back();
  counts[kEmbedding] = counts[head_] = 1;
  return counts;
}

}  // namespace ranksweep::model
