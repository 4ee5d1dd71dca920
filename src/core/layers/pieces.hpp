// Describes what one microbatch does in each piece of the model.
#pragma once

#include "core/layers/parameters.hpp"

namespace ranksweep::layers {

using PieceCosts = std::vector<PieceCost>;  // one for each piece
using PieceLists = model::PerPiece<PieceWork>;

// `work` may be null.
PieceCost describe_piece(const PieceInputs& inputs, const model::LayerPattern& pattern, model::Piece piece,
                         const parallel::Holdings& held, PieceWork* work);

// Lengthens each pass to the time that its offloaded tensors take over the host's link. `work` may be null.
void add_copy_waits(double host_link, const hardware::DeviceRates& device, PieceCost& cost, PieceWork* work);
void list_copy_waits(const PieceCost& cost, PieceWork& work);

}  // namespace ranksweep::layers
