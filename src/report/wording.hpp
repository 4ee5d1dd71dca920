// Phrases and tables that several reports share.
#pragma once

#include <string>
#include <vector>

#include "report/report.hpp"

namespace ranksweep {

// "latency_ms", or "throughput (tokens/s)" when the name does not show the unit.
std::string column_title(const Dataset& dataset);
// What the first column of a table of datasets is headed: "dataset", or "rank" when they are a lone file's ranks.
std::string name_heading(const std::vector<Dataset>& datasets);
// "12.3 ms"
std::string with_unit(double value, const std::string& unit);
// "1 dataset", "1,024 datasets"
std::string count_of(std::size_t count, std::string_view noun);
// "a, b and c", or "a, b, c, d, e and 12 more"
std::string name_list(const std::vector<std::string>& names);

// A count is written without a decimal point.
Value whole_or_real(double number);

std::size_t rows_to_list(std::size_t rows, RowLimit top);

// The table whole, or when it is too long its rows of greatest `badness`, with a remark that they are the `which`.
ReportSection worst_rows(std::string title, const Table& table, const std::vector<double>& badness, RowLimit top,
                         std::string_view which);

// The columns with these keys, in this order. A key that the table lacks is passed over.
Table select_columns(const Table& table, const std::vector<std::string>& keys);
// The columns that have a heading.
Table headed_columns(const Table& table);
// A table of one row.
Table table_of(const Value::Object& members);

// Each row as an object, followed by the dataset's path and group.
Value::Array datasets_json(const Table& table, const std::vector<Dataset>& datasets);

}  // namespace ranksweep
