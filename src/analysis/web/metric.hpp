// One series of measurements, reduced to what its charts need.
#pragma once

#include <functional>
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

// Runs of number and value, where `number_of` takes an index. Of a long series it keeps the first value, and the least
// and the greatest of each stretch, so that no spike is lost.
format::Value line_value(const datasets::Series& values, const std::function<double(std::size_t)>& number_of);

}  // namespace ranksweep::web
