// One series of measurements, reduced to what its charts need.
#pragma once

#include <string>
#include <vector>

#include "output/value.hpp"
#include "stats/series.hpp"

namespace ranksweep {

struct NamedSeries {
  std::string name;
  const Series* values = nullptr;  // not empty
};

// For each series: its moments and percentiles, a box plot, a density estimate, and histograms over its own range and
// over that of them all.
Value metric_value(const std::string& column, const std::string& unit, const std::vector<NamedSeries>& series,
                   std::size_t bins);

}  // namespace ranksweep
