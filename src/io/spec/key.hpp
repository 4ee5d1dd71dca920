// Reads and writes the values of keys.
#pragma once

#include "core/base/keys.hpp"
#include "io/spec/node.hpp"
#include "io/spec/units.hpp"
#include "io/spec/yaml_text.hpp"

namespace ranksweep::spec {

template <typename Row>
std::vector<std::string> key_names(const std::vector<Row>& keys, std::vector<std::string> others = {}) {
  for (const Key& key : keys) others.emplace_back(key.name);
  return others;
}
inline std::vector<std::string> key_names(const std::vector<Key>& keys, std::vector<std::string> others = {}) {
  return key_names<Key>(keys, std::move(others));
}

// The most values of one axis, and the most models, pools or training settings of a sweep.
inline constexpr std::size_t kMostAxisValues = 100'000;
// Refuses more than that.
void check_axis_size(const Node& where, std::size_t count);

// These four are for a key whose value is one number, flag or choice.
double read_value(const Node& node, const Key& key);
// A value, a range, or a list of either. Repeats are dropped.
std::vector<double> read_axis(const Node& node, const Key& key);
std::string value_text(double value, const Key& key);
std::string axis_text(const std::vector<double>& values, const Key& key);

// The same for any key. Where the value is itself a plain list, only a list of lists is an axis.
std::vector<KeyValue> read_key_axis(const Node& node, const Key& key);
std::string value_text(const KeyValue& value, const Key& key);
std::string axis_text(const std::vector<KeyValue>& values, const Key& key);
void drop_repeats(std::vector<KeyValue>& values);

// An entry of `split.layers`.
const Key& split_layers_key();

// The product of the axes that `map` gives, with the first key varying slowest.
std::vector<KeyValues> read_combinations(const Node& map, const std::vector<Key>& keys);

// Adds the keys that `owner` gives. With `usual`, only those whose values differ from its own.
template <typename Row, typename Owner>
void write_keys(const std::vector<Row>& table, const Owner& owner, KeyTexts& texts, const Owner* usual = nullptr) {
  const KeyValues values = key_values(table, owner, usual);
  for (std::size_t index = 0; index < table.size(); ++index) {
    if (values[index].is_given()) texts.emplace_back(table[index].name, value_text(values[index], table[index]));
  }
}

}  // namespace ranksweep::spec
