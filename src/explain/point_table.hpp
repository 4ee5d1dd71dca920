// Points as rows with every result column.
#pragma once

#include <vector>

#include "cost/estimate.hpp"
#include "output/table.hpp"
#include "space/space.hpp"

namespace ranksweep {

Table table_of_points(const Space& space, const std::vector<std::int64_t>& numbers);

// Adds to the table the row of a point with these figures. Its columns are the result columns, then the arrangement
// and the evidence behind the estimate.
void add_point_row(Table& table, const Space& space, std::int64_t number, const DetailedEstimate& detail);

}  // namespace ranksweep
