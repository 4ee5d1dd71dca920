// The key tables. A key is one row, from which the spec's reader and schema, the result columns, the analyzer and the
// tests' random points all follow.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "core/base/arithmetic.hpp"
#include "core/base/enum_set.hpp"

namespace ranksweep::inline base {

// What a key's value is. Quantities are held in the program's own units.
enum class Measure : std::uint8_t {
  flag,
  choice,            // an index into the key's choices
  choice_list,       // a plain list of such indexes, which is one value and no axis
  choice_or_counts,  // a choice, or a plain list of whole numbers
  text,              // in a form of its own, such as a month
  whole,             // 8192, 8_192, 1e3
  count,             // the same, or 70B
  real,              // 2.5
  fraction,          // 0.02, 2%
  bytes,             // this and the rest need a unit
  byte_rate,
  bit_rate,  // a byte rate that is written out in bits
  flop_rate,
  seconds,
  frequency,
  watts,
};

constexpr bool needs_unit(Measure measure) { return measure >= Measure::bytes; }
// Whether a value may be more than one number.
constexpr bool takes_lists(Measure measure) { return measure >= Measure::choice_list && measure <= Measure::text; }
// Whether the values are numbers, of which a range can be given.
constexpr bool has_order(Measure measure) { return measure >= Measure::whole; }

struct KeyValue;

// How the values of a text key are spelt.
struct TextForm {
  // Returns what is wrong with the text, as the rest of a sentence that starts with it; else nothing.
  std::string_view (*read)(std::string_view text, KeyValue& value) = nullptr;
  std::string (*write)(const KeyValue& value) = nullptr;
  std::string_view example;
};

struct Key {
  std::string_view name;
  Measure measure = Measure::whole;
  double least = 0;
  double most = 0;
  std::string_view meaning;
  std::vector<std::string> choices;
  std::string_view needs;  // a key of the same section; where that is 0, this one has no effect
  const TextForm* form = nullptr;
};

struct KeyValue {
  double number = kUnknown;  // unknown where the key is not given
  std::vector<int> items;    // of a plain list

  bool is_given() const { return !std::isnan(number); }
  bool operator==(const KeyValue&) const = default;
};
// One for each key of a table.
using KeyValues = std::vector<KeyValue>;

// A flag, a choice, a list, a text or a whole number, as a table's cell holds it: "true", "sliding full", "9,10,10,9".
std::string cell_text(const Key& key, const KeyValue& value);

// How a member's type becomes a key. Specialise it for a type that is no number, enum or list of an enum.
template <typename T>
struct KeyType {
  static void describe(Key& key) {
    if constexpr (std::is_same_v<T, bool>) {
      key.measure = Measure::flag;
      key.most = 1;
    } else if constexpr (std::is_enum_v<T>) {
      key.measure = Measure::choice;
      for (const std::string_view name : names_of(T{})) key.choices.emplace_back(name);
    }
  }
  static KeyValue value_of(T member) { return {static_cast<double>(member)}; }
  static T member_of(const KeyValue& value) {
    if constexpr (std::is_enum_v<T>) {
      return static_cast<T>(static_cast<int>(value.number));
    } else {
      return static_cast<T>(value.number);
    }
  }
};

template <typename Enum>
struct KeyType<std::vector<Enum>> {
  static void describe(Key& key) {
    KeyType<Enum>::describe(key);
    key.measure = Measure::choice_list;
  }
  static KeyValue value_of(const std::vector<Enum>& member) {
    KeyValue value{0};
    for (const Enum item : member) value.items.push_back(static_cast<int>(item));
    return value;
  }
  static std::vector<Enum> member_of(const KeyValue& value) {
    std::vector<Enum> member(value.items.size());
    std::ranges::transform(value.items, member.begin(), [](int item) { return static_cast<Enum>(item); });
    return member;
  }
};

template <typename Enum>
struct KeyType<EnumSet<Enum>> {
  static void describe(Key& key) { KeyType<std::vector<Enum>>::describe(key); }
  static KeyValue value_of(EnumSet<Enum> member) {
    KeyValue value{0};
    for (int item = 0; item < static_cast<int>(kCountOf<Enum>); ++item) {
      if (member.has(static_cast<Enum>(item))) value.items.push_back(item);
    }
    return value;
  }
  static EnumSet<Enum> member_of(const KeyValue& value) {
    EnumSet<Enum> member;
    for (const int item : value.items) member.add(static_cast<Enum>(item));
    return member;
  }
};

// The key of a value of type T that belongs to no table.
template <typename T>
Key key_of_type(Key key) {
  KeyType<T>::describe(key);
  return key;
}

// A key that is tied to a member of `Owner`. The member's default is the key's, and it is also what a spec or a result
// file from before the key implies.
template <typename Owner>
struct Field : Key {
  KeyValue (*get)(const Owner&) = nullptr;
  void (*set)(Owner&, const KeyValue&) = nullptr;
  std::vector<std::string>
      categories;  // of its result column: all of its enum, of which `choices` may be the first few
};

// The member's type gives the measure of a flag, a choice or a list. For a choice, `most` may name the last one
// offered.
template <typename Owner, auto Member>
Field<Owner> field(const Key& key) {
  using Type = KeyType<std::remove_cvref_t<decltype(std::declval<Owner&>().*Member)>>;
  Field<Owner> row{key, [](const Owner& owner) { return Type::value_of(owner.*Member); },
                   [](Owner& owner, const KeyValue& value) { owner.*Member = Type::member_of(value); }};
  Type::describe(row);
  row.categories = row.choices;
  if (row.measure == Measure::choice && row.most > 0) row.choices.resize(static_cast<std::size_t>(row.most) + 1);
  return row;
}

// Below, a table is a vector of fields, or of rows that extend them.

template <typename Row>
std::vector<Key> keys_of(const std::vector<Row>& table) {
  return {table.begin(), table.end()};
}

// Null when the table has no such key.
template <typename Row>
const Row* find_key(const std::vector<Row>& table, std::string_view name) {
  const auto found = std::ranges::find(table, name, &Key::name);
  return found == table.end() ? nullptr : &*found;
}

// Sets the members whose values are given.
template <typename Row, typename Owner>
void assign_keys(const std::vector<Row>& table, const KeyValues& values, Owner& owner) {
  for (std::size_t index = 0; index < table.size(); ++index) {
    if (values[index].is_given()) table[index].set(owner, values[index]);
  }
}

// With `usual`, only the values that differ from its own are given.
template <typename Row, typename Owner>
KeyValues key_values(const std::vector<Row>& table, const Owner& owner, const Owner* usual = nullptr) {
  KeyValues values;
  values.reserve(table.size());
  for (const Row& row : table) {
    values.push_back(row.get(owner));
    if (usual != nullptr && row.get(*usual) == values.back()) values.back() = {};
  }
  return values;
}

}  // namespace ranksweep::inline base
