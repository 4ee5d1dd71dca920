// A model as a list of layers of a few kinds.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <vector>

#include "core/base/enum_names.hpp"
#include "core/model/model.hpp"

namespace ranksweep::model {

// A pipeline stage is built from pieces. They are numbered: the embedding, each kind of layer in the order in which it
// first appears, any multi-token-prediction layers as one, and the head.
using Piece = std::size_t;
inline constexpr Piece kEmbedding = 0;
inline constexpr std::size_t kMostPieces = 8;
inline constexpr std::size_t kMostLayerKinds = kMostPieces - 2;

template <typename T>
using PerPiece = std::array<T, kMostPieces>;

// It fills one vector register, so that sums and comparisons are one instruction each.
struct PieceCounts : PerPiece<std::int16_t> {
  PieceCounts& operator+=(const PieceCounts& more) {
    for (Piece piece = 0; piece < kMostPieces; ++piece) (*this)[piece] += more[piece];
    return *this;
  }
  friend PieceCounts operator-(PieceCounts counts, const PieceCounts& less) {
    for (Piece piece = 0; piece < kMostPieces; ++piece) counts[piece] -= less[piece];
    return counts;
  }
  bool operator==(const PieceCounts& other) const { return std::memcmp(data(), other.data(), sizeof other) == 0; }
};

class LayerPattern {
 public:
  explicit LayerPattern(const Model& model);

  // One for each piece between the embedding and the head.
  const std::vector<LayerKind>& kinds() const { return kinds_; }
  // The kinds beyond the most are then counted as the last one, and no layout is legal.
  bool has_too_many_kinds() const { return has_too_many_kinds_; }
  std::size_t pieces() const { return head_ + 1; }
  Piece head() const { return head_; }
  bool has_mtp() const { return has_mtp_; }
  // Not counting multi-token prediction.
  bool has_one_kind_of_layer() const { return kinds_.size() == (has_mtp_ ? 2 : 1); }
  Piece mtp() const { return head_ - 1; }
  bool is_mtp(Piece piece) const { return has_mtp_ && piece == mtp(); }
  bool is_layer(Piece piece) const { return piece != kEmbedding && piece != head_; }
  LayerKind kind_of(Piece piece) const { return kinds_[piece - 1]; }
  bool has_experts(Piece piece) const { return is_layer(piece) && kind_of(piece).feed_forward == FeedForward::experts; }
  Piece piece_of(int layer) const {
    const PieceCounts one = layers_between(layer, layer + 1);
    return std::ranges::find(one, 1) - one.begin();
  }

  // The layers from `first` up to `end`.
  PieceCounts layers_between(int first, int end) const { return before_[end] - before_[first]; }
  // With the embedding, multi-token prediction and the head.
  PieceCounts whole_model() const;

 private:
  std::vector<LayerKind> kinds_;
  Piece head_ = 1;
  bool has_too_many_kinds_ = false;
  bool has_mtp_;
  std::vector<PieceCounts> before_;  // prefix sums: entry n counts the first n layers
};

}  // namespace ranksweep::model
