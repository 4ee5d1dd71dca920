// Describes what one microbatch does in each piece of the model.
#pragma once

#include "core/layers/parameters.hpp"

namespace ranksweep::layers {

using PieceCosts = model::PerPiece<PieceCost>;
using PieceLists = model::PerPiece<PieceWork>;

// `lists` may be null.
PieceCosts describe_pieces(const PieceInputs& inputs, const model::LayerPattern& pattern, const PieceHoldings& holdings,
                           PieceLists* lists);

}  // namespace ranksweep::layers
