// A spec key is declared once, as a Key. Its reader, its writer and the JSON Schema follow from that.
#pragma once

#include <cmath>
#include <type_traits>

#include "core/base/enum_names.hpp"
#include "io/spec/node.hpp"
#include "io/spec/units.hpp"
#include "io/spec/yaml_text.hpp"

namespace ranksweep::spec {

struct Key {
  std::string_view name;
  Measure measure = Measure::whole;
  double least = 0;
  double most = 0;
  std::string_view meaning;
  std::vector<std::string> choices;
};

inline Key flag_key(std::string_view name, std::string_view meaning) { return {name, Measure::flag, 0, 1, meaning}; }

// Only the first `count` values of the enum are offered.
template <typename Enum>
Key choice_key(std::string_view name, std::string_view meaning, std::size_t count = kCountOf<Enum>) {
  const auto names = names_of(Enum{});
  return {name, Measure::choice, 0, 0, meaning, {names.begin(), names.begin() + count}};
}

std::vector<std::string> key_names(const std::vector<Key>& keys, std::vector<std::string> others = {});

// The most values of one axis, and the most models, pools or training settings of a sweep.
inline constexpr std::size_t kMostAxisValues = 100'000;
// Refuses more than that.
void check_axis_size(const Node& where, std::size_t count);

double read_value(const Node& node, const Key& key);
// A value, a range, or a list of either. Repeats are dropped.
std::vector<double> read_axis(const Node& node, const Key& key);
std::string value_text(double value, const Key& key);
std::string axis_text(const std::vector<double>& values, const Key& key);

// The value of each key of a table, or NaN where it is not given.
using KeyValues = std::vector<double>;
// The product of the axes that `map` gives, with the first key varying slowest.
std::vector<KeyValues> read_combinations(const Node& map, const std::vector<Key>& keys);

template <typename T>
T from_key_value(double value) {
  if constexpr (std::is_enum_v<T>) {
    return static_cast<T>(static_cast<int>(value));
  } else {
    return static_cast<T>(value);
  }
}

// Keys, each tied to a member of `Owner`.
template <typename Owner>
class Fields {
 public:
  template <auto Member>
  Fields& add(Key key) {
    using T = std::remove_reference_t<decltype(std::declval<Owner&>().*Member)>;
    return add(
        std::move(key), [](const Owner& owner) { return static_cast<double>(owner.*Member); },
        [](Owner& owner, double value) { owner.*Member = from_key_value<T>(value); });
  }
  Fields& add(Key key, double (*get)(const Owner&), void (*set)(Owner&, double)) {
    keys_.push_back(std::move(key));
    members_.push_back({get, set});
    return *this;
  }

  const std::vector<Key>& keys() const { return keys_; }

  void apply(const KeyValues& values, Owner& owner) const {
    for (std::size_t index = 0; index < keys_.size(); ++index) {
      if (!std::isnan(values[index])) members_[index].set(owner, values[index]);
    }
  }

  // With `usual`, only the values that differ from its own.
  KeyValues values(const Owner& owner, const Owner* usual = nullptr) const {
    KeyValues all;
    all.reserve(members_.size());
    for (const Access& member : members_) {
      const double value = member.get(owner);
      all.push_back(usual != nullptr && member.get(*usual) == value ? NAN : value);
    }
    return all;
  }

  void write(const Owner& owner, KeyTexts& texts, const Owner* usual = nullptr) const {
    const KeyValues all = values(owner, usual);
    for (std::size_t index = 0; index < keys_.size(); ++index) {
      if (!std::isnan(all[index])) texts.emplace_back(keys_[index].name, value_text(all[index], keys_[index]));
    }
  }

 private:
  struct Access {
    double (*get)(const Owner&);
    void (*set)(Owner&, double);
  };

  std::vector<Key> keys_;
  std::vector<Access> members_;
};

}  // namespace ranksweep::spec
