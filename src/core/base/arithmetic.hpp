// Inside the program, quantities are in bytes, seconds, FLOPs, bytes a second and watts.
#pragma once

#include <limits>

namespace ranksweep::inline base {

inline constexpr double kGiB = 1024.0 * 1024.0 * 1024.0;
inline constexpr double kMicrosecond = 1e-6;
inline constexpr double kHour = 3600;
inline constexpr double kDay = 24 * kHour;

// A figure that is not known, such as a cost without a price. Writers show it as an empty cell or null.
inline constexpr double kUnknown = std::numeric_limits<double>::quiet_NaN();

template <typename Integer>
constexpr Integer ceil_div(Integer value, Integer divisor) {
  return (value + divisor - 1) / divisor;
}

template <typename Integer>
constexpr Integer round_up(Integer value, Integer multiple) {
  return ceil_div(value, multiple) * multiple;
}

}  // namespace ranksweep::inline base
