#include "io/store/stored_rows.hpp"

#include <algorithm>
#include <numeric>

namespace ranksweep::store {
namespace {

format::Value stored_value(ColumnReader& column, std::int64_t row) {
  const Column& info = column.info();
  if (is_real(info.type)) {
    double real = 0;
    column.read(row, std::span(&real, 1));
    return real;
  }
  std::int64_t whole = 0;
  column.read(row, std::span(&whole, 1));
  if (!info.categories.empty()) return info.categories[whole];
  return info.type == ColumnType::boolean ? format::Value(whole != 0) : format::Value(whole);
}

}  // namespace

format::Table stored_rows(const StoredTable& table, const std::vector<std::int64_t>& rows,
                          const std::vector<std::string>& columns) {
  std::vector<std::size_t> ascending(rows.size());
  std::iota(ascending.begin(), ascending.end(), 0);
  std::ranges::sort(ascending, {}, [&](std::size_t place) { return rows[place]; });
  std::vector<std::string> names = columns;
  if (names.empty()) {
    for (const Column& column : table.columns()) names.push_back(column.name);
  }
  format::Table points{{}, std::vector<std::vector<format::Value>>(rows.size())};
  for (const std::string& name : names) {
    points.columns.push_back({name});
    ColumnReader column = table.column(name);
    for (const std::size_t place : ascending) points.rows[place].push_back(stored_value(column, rows[place]));
  }
  return points;
}

std::string stored_text(const StoredTable& table, std::int64_t row, std::string_view column) {
  return format::display(stored_rows(table, {row}, {std::string(column)}).rows[0][0]);
}

double stored_number(const StoredTable& table, std::int64_t row, std::string_view column) {
  double value = 0;
  table.column(column).read(row, std::span(&value, 1));
  return value;
}

}  // namespace ranksweep::store
