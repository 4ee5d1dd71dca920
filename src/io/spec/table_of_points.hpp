// A spec's points with their results, for printing.
#pragma once

#include "core/search/space.hpp"
#include "core/training/estimate.hpp"
#include "io/format/table.hpp"

namespace ranksweep::spec {

format::Table table_of_points(const search::Space& space, const std::vector<std::int64_t>& numbers,
                              std::span<const training::Estimate> estimates = {});

// For such a table with a command's own columns added: those keep the places that they were released with.
void move_later_columns_last(format::Table& table);

}  // namespace ranksweep::spec
