// A calendar month as the value of a key.
#pragma once

#include <compare>

#include "core/base/keys.hpp"

namespace ranksweep::inline base {

struct Month {
  static constexpr int kNewest = 9999 * 12;

  int count = kNewest;  // since the year 0; the default is later than any other

  static constexpr Month of(int year, int month) { return {12 * year + month - 1}; }
  // Nobody knows it. It rules out no method, so it too is later than any real one.
  static constexpr Month unknown() { return {kNewest - 1}; }
  auto operator<=>(const Month&) const = default;
};

extern const TextForm kMonthForm;

template <>
struct KeyType<Month> {
  static void describe(Key& key) {
    key.measure = Measure::text;
    key.form = &kMonthForm;
  }
  static KeyValue value_of(Month month) { return {1.0 * month.count}; }
  static Month member_of(const KeyValue& value) { return {static_cast<int>(value.number)}; }
};

}  // namespace ranksweep::inline base
