// Describes what one microbatch does in each piece of the model.
#pragma once

#include "core/layers/parameters.hpp"

namespace ranksweep::layers {

using PieceCosts = std::vector<PieceCost>;  // one for each piece
using PieceLists = model::PerPiece<PieceWork>;

// `work` may be null.
PieceCost describe_piece(const PieceInputs& inputs, const model::LayerPattern& pattern, model::Piece piece,
                         const parallel::ParameterCounts& parameters, PieceWork* work);

}  // namespace ranksweep::layers
