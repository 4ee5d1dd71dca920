// Chosen rows of a stored table, as values.
#pragma once

#include "io/format/table.hpp"
#include "io/store/reader.hpp"

namespace ranksweep::store {

// Every column of the rows, or only `columns`.
format::Table stored_rows(const StoredTable& table, const std::vector<std::int64_t>& rows,
                          const std::vector<std::string>& columns = {});

}  // namespace ranksweep::store
