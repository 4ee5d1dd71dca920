// Describes what one microbatch does in each piece of the model.
#pragma once

#include "core/training/recorder.hpp"

namespace ranksweep::training {

// Elements on one rank, before ZeRO shards them.
struct ParameterCounts {
  double dense = 0;
  double expert = 0;
  double replicated = 0;  // of `dense`, those whose gradients sequence parallelism must sum

  double total() const { return dense + expert; }
};

using PieceParameters = std::array<ParameterCounts, kCountOf<model::Piece>>;
using PieceCosts = std::array<PieceCost, kCountOf<model::Piece>>;
using PieceLists = std::array<PieceWork, kCountOf<model::Piece>>;

// One rank's tensors of a piece. A head on the embedding's stage has no tied weights of its own.
std::vector<model::Tensor> local_tensors(const parallel::Setting& setting, const parallel::Layout& layout,
                                         model::Piece piece);
PieceParameters count_piece_parameters(const parallel::Setting& setting, const parallel::Layout& layout);

// `lists` may be null. Pieces that the model lacks stay empty.
PieceCosts describe_pieces(const parallel::Setting& setting, const hardware::Pool& pool, const parallel::Layout& layout,
                           const Routes& routes, const PieceParameters& parameters, PieceLists* lists);

}  // namespace ranksweep::training
