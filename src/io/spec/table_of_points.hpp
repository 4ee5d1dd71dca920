// A spec's points with their results, for printing.
#pragma once

#include "core/search/space.hpp"
#include "io/format/table.hpp"

namespace ranksweep::spec {

format::Table table_of_points(const search::Space& space, const std::vector<std::int64_t>& numbers);

}  // namespace ranksweep::spec
