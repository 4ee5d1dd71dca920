// A spec and its result columns as the store takes them.
#pragma once

#include "core/search/result_rows.hpp"
#include "io/spec/spec.hpp"
#include "io/store/rows.hpp"
#include "io/store/schema.hpp"

namespace ranksweep::sweep {

// For FileLayout::texts.
std::vector<std::pair<std::string, std::string>> stored_texts(const spec::Spec& spec);

store::TableSchema results_schema(const search::Sweep& sweep, std::int64_t chunk_rows);

}  // namespace ranksweep::sweep
