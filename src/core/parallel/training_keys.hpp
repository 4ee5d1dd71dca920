#pragma once

#include "core/base/keys.hpp"
#include "core/parallel/layout.hpp"
#include "core/parallel/training.hpp"

namespace ranksweep::parallel {

struct TrainingKey : Field<Training> {
  // What the stack lacks for this key's value, as the rest of a sentence that starts with the stack; else empty.
  std::string_view (*launch_gap)(const Training& training, const Layout& layout) = nullptr;
};

const std::vector<TrainingKey>& training_keys();

}  // namespace ranksweep::parallel
