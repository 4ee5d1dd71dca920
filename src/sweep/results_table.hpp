// A spec and its result columns as the store takes them.
#pragma once

#include "space/columns.hpp"
#include "spec/spec.hpp"
#include "store/rows.hpp"
#include "store/schema.hpp"

namespace ranksweep {

// For FileLayout::texts.
std::vector<std::pair<std::string, std::string>> stored_texts(const Spec& spec);

TableSchema results_schema(const Sweep& sweep, std::int64_t chunk_rows);

std::vector<ColumnValues> stored_values(std::span<const ResultValues> columns);

}  // namespace ranksweep
