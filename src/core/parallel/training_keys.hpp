#pragma once

#include "core/base/keys.hpp"
#include "core/base/rule.hpp"
#include "core/parallel/point.hpp"

namespace ranksweep::parallel {

// Why a key may have no effect.
struct Need {
  bool (*is_met)(const Training& training) = nullptr;
  std::string_view text;  // such as "lora_rank above 0"
};

struct TrainingRules {
  // What the stack lacks for this key's value, as the rest of a sentence that starts with the stack; else empty.
  std::string_view (*launch_gap)(const Point& point) = nullptr;
  // The default, where it follows from other keys.
  KeyValue (*usual)(const Training& training) = nullptr;
  Need need;
};

struct TrainingKey : Field<Training>, TrainingRules {};

const std::vector<TrainingKey>& training_keys();

// The first rule that the training breaks on these devices, or null.
const Rule* check_training(const Training& training, const hardware::Cluster& cluster);

}  // namespace ranksweep::parallel
