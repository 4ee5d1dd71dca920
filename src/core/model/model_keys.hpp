#pragma once

#include "core/base/keys.hpp"
#include "core/model/model.hpp"

namespace ranksweep::model {

inline constexpr int kMostLayers = 4096;
inline constexpr int kMostHeads = 4096;
inline constexpr int kMostPositions = 1 << 26;

// The keys of a model's sizes and traits. A kind of layer may bring more: `model_keys` has them all.
std::vector<Field<Model>> shape_keys();

}  // namespace ranksweep::model
