// Phrases and tables that several reports share.
#pragma once

#include <string>
#include <vector>

#include "analysis/reports/report.hpp"
#include "io/text/text.hpp"

namespace ranksweep::reports {

// "latency_ms", or "throughput (tokens/s)" when the name does not show the unit.
std::string column_title(const datasets::Dataset& dataset);
// What the first column of a table of datasets is headed: "dataset", or "rank" when they are a lone file's ranks.
std::string name_heading(const std::vector<datasets::Dataset>& datasets);
// "12.3 ms"
std::string with_unit(double value, const std::string& unit);
// "a, b and c", or "a, b, c, d, e and 12 more"
std::string name_list(const std::vector<std::string>& names);

// A count is written without a decimal point.
format::Value whole_or_real(double number);

std::size_t rows_to_list(std::size_t rows, RowLimit top);

// The table whole, or when it is too long its rows of greatest `badness`, with a remark that they are the `which`.
ReportSection worst_rows(std::string title, const format::Table& table, const std::vector<double>& badness,
                         RowLimit top, std::string_view which);

// The columns with these keys, in this order. A key that the table lacks is passed over.
format::Table select_columns(const format::Table& table, const std::vector<std::string>& keys);
// The columns that have a heading.
format::Table headed_columns(const format::Table& table);
// A table of one row.
format::Table table_of(const format::Value::Object& members);

// Each row as an object, followed by the dataset's path and group.
format::Value::Array datasets_json(const format::Table& table, const std::vector<datasets::Dataset>& datasets);

}  // namespace ranksweep::reports
