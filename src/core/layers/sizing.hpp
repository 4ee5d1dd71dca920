#pragma once

#include "core/model/model.hpp"

namespace ranksweep::layers {

// `traits` with the layers, width and heads that are conventional for about that many parameters, defaults filled.
// Those of the three that `traits` already has are kept.
model::Model conventional_model(const model::Model& traits, double parameters);

}  // namespace ranksweep::layers
