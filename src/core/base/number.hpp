// The formulas that run for every point are templates over a Number: a double, or a Pack that holds several points'
// values. Arithmetic, comparisons and `?:` work on both, element by element, and give the same bits.
#pragma once

#include <cstddef>
#include <type_traits>

namespace ranksweep::inline base {

// As wide as the vector registers that every 64-bit processor has.
using Pack = double __attribute__((vector_size(16)));

template <typename Number>
inline constexpr std::size_t kWidth = std::is_same_v<Number, Pack> ? 2 : 1;

template <typename Number>
double element_of(Number number, std::size_t index) {
  if constexpr (kWidth<Number> == 1) {
    return number;
  } else {
    return number[index];
  }
}

// The number whose elements are `value_at(0)`, `value_at(1)` and so on.
template <typename Number, typename ValueAt>
Number gathered(ValueAt value_at) {
  if constexpr (kWidth<Number> == 1) {
    return value_at(0);
  } else {
    return Number{value_at(0), value_at(1)};
  }
}

template <typename Number>
Number repeated(double value) {
  return gathered<Number>([value](std::size_t /*index*/) { return value; });
}

// Whether a comparison holds for any element.
template <typename Comparison>
bool holds_for_any(Comparison holds) {
  if constexpr (std::is_same_v<Comparison, bool>) {
    return holds;
  } else {
    return (holds[0] | holds[1]) != 0;
  }
}

template <typename Number>
Number larger(Number one, Number other) {
  return one < other ? other : one;
}

template <typename Number>
Number smaller(Number one, Number other) {
  return other < one ? other : one;
}

template <typename Number>
Number at_least_zero(Number number) {
  return larger(Number{}, number);
}

}  // namespace ranksweep::inline base
