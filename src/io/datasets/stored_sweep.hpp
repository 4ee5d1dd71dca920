// The spec that a result file was made from.
#pragma once

#include <optional>

#include "core/search/sweep.hpp"
#include "io/store/reader.hpp"

namespace ranksweep::datasets {

// Empty for a file that holds no spec, as one written with h5py may not.
std::optional<search::Sweep> stored_sweep(const store::ResultFile& file);

// The point behind each of these rows of /results.
std::vector<search::ChosenPoint> stored_points(const store::ResultFile& file, const search::Sweep& sweep,
                                               const std::vector<std::int64_t>& rows);

// Each row's launch arguments, under a comment that says which point it is.
std::string best_launch_arguments(std::string_view target, const store::ResultFile& file,
                                  const std::vector<std::int64_t>& rows);

}  // namespace ranksweep::datasets
