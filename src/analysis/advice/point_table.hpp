// Points as rows with every result column.
#pragma once

#include <vector>

#include "core/search/space.hpp"
#include "core/training/estimate.hpp"
#include "io/format/table.hpp"
#include "io/spec/table_of_points.hpp"

namespace ranksweep::advice {

// Adds to the table the row of a point with these figures. Its columns are the result columns, then the arrangement
// and the evidence behind the estimate.
void add_point_row(format::Table& table, const search::Space& space, std::int64_t number,
                   const training::DetailedEstimate& detail);

}  // namespace ranksweep::advice
