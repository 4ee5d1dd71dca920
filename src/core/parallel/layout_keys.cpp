#include "core/parallel/layout_keys.hpp"

namespace ranksweep::parallel {
namespace {

KeyValue set_of(unsigned bits) {
  KeyValue set{0};
  for (int item = 0; bits != 0; ++item, bits >>= 1U) {
    if ((bits & 1U) != 0) set.items.push_back(item);
  }
  return set;
}

}  // namespace

std::vector<KeyValue> LayoutKey::automatic_values(const Setting& setting) const {
  std::vector<KeyValue> values;
  if (automatic != nullptr) {
    for (const int value : automatic(setting))
      values.push_back(measure == Measure::choice_list ? set_of(value) : KeyValue{1.0 * value});
    return values;
  }
  if (measure == Measure::choice_list || measure == Measure::text) return {get(Layout{})};
  const int last = choices.empty() ? static_cast<int>(most) : static_cast<int>(choices.size()) - 1;
  for (int value = static_cast<int>(least); value <= last; ++value) values.push_back({1.0 * value});
  return values;
}

const std::vector<LayoutKey>& layout_keys() {
  static const std::vector<LayoutKey> keys = [] {
    std::vector<LayoutKey> all;
    for (const auto rows : {grid_keys, pipeline_keys, layer_keys, data_keys}) {
      for (LayoutKey& row : rows()) all.push_back(std::move(row));
    }
    return all;
  }();
  return keys;
}

}  // namespace ranksweep::parallel
