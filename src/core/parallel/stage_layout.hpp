// Megatron's layout string (transformer/pipeline_parallel_layer_layout.py): E is the embedding, t a layer, m a
// multi-token-prediction layer and L the loss, and bars part the chunks.
#pragma once

#include <string>
#include <vector>

#include "core/base/keys.hpp"

namespace ranksweep::parallel {

struct StageLayout {
  std::vector<int> chunk_layers;  // in model order; empty when there is no layout
  int mtp_layers = 0;
  int mtp_chunk = 0;

  bool is_given() const { return !chunk_layers.empty(); }
  // As short as its repeats allow, such as "Et*4|(t*4|)*14tmL".
  std::string text() const;
  bool operator==(const StageLayout&) const = default;
};

extern const TextForm kStageLayoutForm;

}  // namespace ranksweep::parallel

template <>
struct ranksweep::KeyType<ranksweep::parallel::StageLayout> {
  static void describe(Key& key) {
    key.measure = Measure::text;
    key.form = &parallel::kStageLayoutForm;
  }
  static KeyValue value_of(const parallel::StageLayout& layout) {
    KeyValue value{1.0 * layout.mtp_layers, layout.chunk_layers};
    if (layout.is_given()) value.items.push_back(layout.mtp_chunk);
    return value;
  }
  static parallel::StageLayout member_of(const KeyValue& value) {
    if (value.items.empty()) return {};
    return {{value.items.begin(), value.items.end() - 1}, static_cast<int>(value.number), value.items.back()};
  }
};
