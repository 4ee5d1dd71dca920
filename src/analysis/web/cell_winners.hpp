// The points that make a map over any two axes exact, however few others a page keeps.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "io/store/reader.hpp"

namespace ranksweep::web {

// Higher is better: any point that fits beats any that does not, and of those the one that misses by least wins.
constexpr double point_merit(bool fits, double tokens_per_s, double memory_utilization) {
  return fits ? tokens_per_s : -memory_utilization;
}

struct CellWinners {
  std::vector<std::string> axes;   // without those of very many values
  std::vector<std::int64_t> rows;  // of most merit, for each pair of values of each two axes; ascending
};

// `wanted` has a flag for each row.
CellWinners cell_winners(const store::StoredTable& results, const std::vector<std::string>& axes,
                         const std::vector<bool>& wanted);

}  // namespace ranksweep::web
