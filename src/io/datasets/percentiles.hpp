// Exact percentiles and histograms.
#pragma once

#include <cstdint>
#include <vector>

#include "io/datasets/series.hpp"

namespace ranksweep::datasets {

// One for each of `percents` (0 to 100, in any order), by linear interpolation. NaN when there are no values.
std::vector<double> percentiles_of(const Series& values, const std::vector<double>& percents);
double median_of(const Series& values);

// Counts in `bins` equal steps from `low` to `high`. A value outside them counts in the nearest bin.
std::vector<std::int64_t> histogram_of(const Series& values, double low, double high, std::size_t bins);

}  // namespace ranksweep::datasets
