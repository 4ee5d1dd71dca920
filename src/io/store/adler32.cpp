#include "io/store/adler32.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "core/base/vectorised.hpp"

namespace ranksweep::store {
namespace {

// Bytes are summed down the columns of rows this wide: in 16 bits within a group, and in 32 bits across groups.
constexpr std::size_t kRowBytes = 64;
constexpr std::size_t kGroupRows = 16;
constexpr std::size_t kGroupBytes = kRowBytes * kGroupRows;
constexpr std::size_t kMostGroups = 256;

struct ByteSums {
  std::uint64_t plain = 0;
  std::uint64_t weighted = 0;
};

RANKSWEEP_VECTORISED ByteSums sum_groups(const std::uint8_t* bytes, std::size_t groups) {
  // The even columns come first and then the odd, as masking and shifting pairs of bytes gives them.
  constexpr std::size_t kPairs = kRowBytes / 2;
  std::array<std::uint32_t, kRowBytes> plain{};
  std::array<std::uint32_t, kRowBytes> weighted{};
  for (std::size_t group = 0; group < groups; ++group, bytes += kGroupBytes) {
    for (std::size_t pair = 0; pair < kPairs; ++pair) {
      std::array<std::uint16_t, 2> sum{};
      std::array<std::uint16_t, 2> sum_of_sums{};
#pragma GCC unroll 16
      for (std::size_t row = 0; row < kGroupRows; ++row) {
        std::uint16_t both = 0;
        std::memcpy(&both, bytes + row * kRowBytes + 2 * pair, sizeof both);
        sum_of_sums[0] += sum[0] += both & 0xFF;
        sum_of_sums[1] += sum[1] += both >> 8;
      }
      for (std::size_t odd = 0; odd < 2; ++odd) {
        weighted[odd * kPairs + pair] += kGroupRows * plain[odd * kPairs + pair] + sum_of_sums[odd];
        plain[odd * kPairs + pair] += sum[odd];
      }
    }
  }
  ByteSums sums;
  for (std::size_t column = 0; column < kRowBytes; ++column) {
    const std::size_t place = column % 2 * kPairs + column / 2;
    sums.plain += plain[place];
    sums.weighted += kRowBytes * weighted[place] - column * plain[place];
  }
  return sums;
}

}  // namespace

void Adler32::extend(std::uint64_t count, std::uint64_t sum, std::uint64_t weighted) {
  constexpr std::uint64_t kModulus = 65521;
  sum_of_sums_ = (sum_of_sums_ + count * sum_ + weighted) % kModulus;
  sum_ = (sum_ + sum) % kModulus;
}

void Adler32::add(std::span<const std::uint8_t> bytes) {
  while (const std::size_t groups = std::min(bytes.size() / kGroupBytes, kMostGroups)) {
    const ByteSums sums = sum_groups(bytes.data(), groups);
    extend(groups * kGroupBytes, sums.plain, sums.weighted);
    bytes = bytes.subspan(groups * kGroupBytes);
  }
  ByteSums rest;
  for (const std::uint8_t byte : bytes) rest.weighted += rest.plain += byte;
  extend(bytes.size(), rest.plain, rest.weighted);
}

void Adler32::add_repeated(std::uint8_t byte, std::size_t count) {
  extend(count, count * byte, count * (count + 1) / 2 * byte);
}

}  // namespace ranksweep::store
