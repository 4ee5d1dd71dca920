// Routed experts, with any shared ones.
#pragma once

#include "core/parallel/layout.hpp"
#include "core/parallel/training.hpp"

namespace ranksweep::layers {

// Tokens on the busiest expert-parallel rank, over the mean.
double expert_imbalance(const parallel::Recipe& recipe, const parallel::Degrees& degrees);

}  // namespace ranksweep::layers
