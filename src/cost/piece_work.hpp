// Describes what one microbatch does in each piece of the model.
#pragma once

#include "cost/recorder.hpp"

namespace ranksweep {

// Elements on one rank, before ZeRO shards them.
struct ParameterCounts {
  double dense = 0;
  double expert = 0;
  double replicated = 0;  // of `dense`, those whose gradients sequence parallelism must sum

  double total() const { return dense + expert; }
};

using PieceParameters = std::array<ParameterCounts, kCountOf<Piece>>;
using PieceCosts = std::array<PieceCost, kCountOf<Piece>>;
using PieceLists = std::array<PieceWork, kCountOf<Piece>>;

// One rank's tensors of a piece. A head on the embedding's stage has no tied weights of its own.
std::vector<Tensor> local_tensors(const Setting& setting, const Layout& layout, Piece piece);
PieceParameters count_piece_parameters(const Setting& setting, const Layout& layout);

// `lists` may be null. Pieces that the model lacks stay empty.
PieceCosts describe_pieces(const Setting& setting, const Pool& pool, const Layout& layout, const Routes& routes,
                           const PieceParameters& parameters, PieceLists* lists);

}  // namespace ranksweep
