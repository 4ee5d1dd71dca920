// A model as a list of layers of a few kinds.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "core/base/enum_names.hpp"
#include "core/model/model.hpp"

namespace ranksweep::model {

// A pipeline stage is built from pieces. They are numbered: the embedding, each kind of layer in the order in which it
// first appears, and the head.
using Piece = std::size_t;
inline constexpr Piece kEmbedding = 0;
inline constexpr std::size_t kMostPieces = 2 + kCountOf<Mixer> * kCountOf<FeedForward>;

template <typename T>
using PerPiece = std::array<T, kMostPieces>;
using PieceCounts = PerPiece<int>;

class LayerPattern {
 public:
  explicit LayerPattern(const Model& model);

  const std::vector<LayerKind>& kinds() const { return kinds_; }
  std::size_t pieces() const { return head_ + 1; }
  Piece head() const { return head_; }
  bool is_layer(Piece piece) const { return piece != kEmbedding && piece != head_; }
  LayerKind kind_of(Piece piece) const { return kinds_[piece - 1]; }
  Piece piece_of(int layer) const { return layer_pieces_[layer]; }

  // The layers from `first` up to `end`.
  PieceCounts layers_between(int first, int end) const {
    PieceCounts counts = before_[end];
    for (Piece piece = 0; piece < kMostPieces; ++piece) counts[piece] -= before_[first][piece];
    return counts;
  }
  // With the embedding and the head.
  PieceCounts whole_model() const;

 private:
  std::vector<LayerKind> kinds_;
  Piece head_ = 1;
  std::vector<std::uint8_t> layer_pieces_;
  std::vector<PieceCounts> before_;  // prefix sums: entry n counts the first n layers
};

}  // namespace ranksweep::model
