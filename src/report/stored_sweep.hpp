// The spec that a result file was made from.
#pragma once

#include <optional>

#include "space/sweep.hpp"
#include "store/reader.hpp"

namespace ranksweep {

// Empty for a file that holds no spec, as one written with h5py may not.
std::optional<Sweep> stored_sweep(const ResultFile& file);

// The point behind each of these rows of /results.
std::vector<Point> stored_points(const ResultFile& file, const Sweep& sweep, const std::vector<std::int64_t>& rows);

}  // namespace ranksweep
