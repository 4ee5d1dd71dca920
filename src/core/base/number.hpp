// The formulas that run for every point are templates over a Number: a double, or a pack that holds several points'
// values. Arithmetic, comparisons and `?:` work on both, element by element, and give the same bits.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#ifdef __AVX2__
#include <immintrin.h>
#endif

namespace ranksweep::inline base {

// Every 64-bit processor has registers for the first. The others are only for files that are compiled for theirs.
using Pack2 = double __attribute__((vector_size(16)));
using Pack4 = double __attribute__((vector_size(32)));
using Pack8 = double __attribute__((vector_size(64)));

template <typename Number>
inline constexpr std::size_t kWidth = sizeof(Number) / sizeof(double);
template <>
inline constexpr std::size_t kWidth<double> = 1;

template <typename Number>
double element_of(const Number& number, std::size_t index) {
  if constexpr (kWidth<Number> == 1) {
    return number;
  } else {
    return number[index];
  }
}

// The number whose elements are `value_at(0)`, `value_at(1)` and so on.
template <typename Number, typename ValueAt>
Number gathered(ValueAt value_at) {
  return [&]<std::size_t... Index>(std::index_sequence<Index...>) {
    return Number{value_at(Index)...};
  }(std::make_index_sequence<kWidth<Number>>());
}

template <typename Number>
Number repeated(double value) {
  return value - Number{};
}

// Whether a comparison holds for any element.
template <typename Comparison>
bool holds_for_any(Comparison holds) {
  if constexpr (std::is_same_v<Comparison, bool>) {
    return holds;
#ifdef __AVX2__
  } else if constexpr (sizeof holds == sizeof(Pack8)) {
    return _mm512_test_epi64_mask(__m512i(holds), __m512i(holds)) != 0;
  } else if constexpr (sizeof holds == sizeof(Pack4)) {
    return _mm256_testz_si256(__m256i(holds), __m256i(holds)) == 0;
#endif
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
