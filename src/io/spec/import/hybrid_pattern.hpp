// The letters with which Megatron and Nemotron-H write a hybrid's layers, each of which is one block.
#pragma once

#include <algorithm>

#include "core/model/model.hpp"

namespace ranksweep::spec {

using HybridLetter = std::pair<char, model::LayerKind>;

inline constexpr HybridLetter kHybridLetters[] = {
    {'M', {model::Mixer::mamba, model::FeedForward::none}},
    {'*', {model::Mixer::full_attention, model::FeedForward::none}},
    {'-', {model::Mixer::none, model::FeedForward::mlp}},
    {'E', {model::Mixer::none, model::FeedForward::experts}},
    {'G', {model::Mixer::linear_attention, model::FeedForward::none}},
};

// `letter` must be one of them.
inline model::LayerKind hybrid_layer(char letter) {
  return std::ranges::find(kHybridLetters, letter, &HybridLetter::first)->second;
}

}  // namespace ranksweep::spec
