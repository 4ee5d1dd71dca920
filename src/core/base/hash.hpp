#pragma once

#include <cstdint>

namespace ranksweep::inline base {

// The finaliser of SplitMix64 (Steele, Lea and Flood, 2014), over what came before and one more value.
constexpr std::uint64_t absorb(std::uint64_t state, std::int64_t value) {
  state = (state ^ static_cast<std::uint64_t>(value)) + 0x9E3779B97F4A7C15ULL;
  state = (state ^ (state >> 30U)) * 0xBF58476D1CE4E5B9ULL;
  state = (state ^ (state >> 27U)) * 0x94D049BB133111EBULL;
  return state ^ (state >> 31U);
}

}  // namespace ranksweep::inline base
