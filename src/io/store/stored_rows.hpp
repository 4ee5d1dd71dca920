// Chosen rows of a stored table, as values.
#pragma once

#include "io/format/table.hpp"
#include "io/store/reader.hpp"

namespace ranksweep::store {

// Every column of the rows, or only `columns`.
format::Table stored_rows(const StoredTable& table, const std::vector<std::int64_t>& rows,
                          const std::vector<std::string>& columns = {});

// One cell: as a person reads it, and of a column of numbers.
std::string stored_text(const StoredTable& table, std::int64_t row, std::string_view column);
double stored_number(const StoredTable& table, std::int64_t row, std::string_view column);

}  // namespace ranksweep::store
