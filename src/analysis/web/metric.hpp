// One series of measurements, reduced to what its charts need.
#pragma once

#include <string>
#include <vector>

#include "io/datasets/series.hpp"
#include "io/format/value.hpp"

namespace ranksweep::web {

struct NamedSeries {
  std::string name;
  const datasets::Series* values = nullptr;  // not empty
};

// For each series: its moments and percentiles, a box plot, a density estimate, and histograms over its own range and
// over that of them all.
format::Value metric_value(const std::string& column, const std::string& unit, const std::vector<NamedSeries>& series,
                           std::size_t bins);

}  // namespace ranksweep::web
