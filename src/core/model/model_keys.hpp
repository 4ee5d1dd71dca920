#pragma once

#include "core/base/keys.hpp"
#include "core/model/model.hpp"

namespace ranksweep::model {

// With these bounds a parameter count stays below 2^62.
inline constexpr int kMostHidden = 1 << 17;
inline constexpr int kMostHeadDim = 4096;
inline constexpr int kMostLayers = 4096;
inline constexpr int kMostHeads = 4096;
inline constexpr int kMostPositions = 1 << 26;

template <auto Member>
Field<Model> size_key(std::string_view name, int least, int most, std::string_view meaning,
                      std::string_view needs = {}) {
  return field<Model, Member>(
      {.name = name, .least = 1.0 * least, .most = 1.0 * most, .meaning = meaning, .needs = needs});
}

// A flag, a choice or a list of choices.
template <auto Member>
Field<Model> trait_key(std::string_view name, std::string_view meaning, std::string_view needs = {}) {
  return field<Model, Member>({.name = name, .meaning = meaning, .needs = needs});
}

// The keys of a model's sizes and traits. A kind of layer may bring more: `model_keys` has them all.
std::vector<Field<Model>> shape_keys();

}  // namespace ranksweep::model
