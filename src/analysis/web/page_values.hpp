// Turns results into the data that the pages' scripts read.
#pragma once

#include <vector>

#include "analysis/reports/report.hpp"

namespace ranksweep::web {

// With no more digits than a chart can use, which keeps the page small.
format::Value rounded_value(double number, int digits = 6);

template <typename Items>
format::Value array_value(const Items& items) {
  return format::Value::Array(items.begin(), items.end());
}

// Its first rows as people read them, with the values to sort by.
format::Value table_value(const format::Table& table);
// The verdict, the tables and the notes.
format::Value report_value(const reports::Report& report);

// `count` of the positions below `size`, evenly spaced from the first to the last; all of them if there are no more.
std::vector<std::size_t> evenly_spaced(std::size_t size, std::size_t count);

}  // namespace ranksweep::web
