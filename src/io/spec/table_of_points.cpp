#include "io/spec/table_of_points.hpp"

#include "core/search/columns.hpp"

namespace ranksweep::spec {
namespace {

format::Value cell_of(const search::ResultColumn& column, const search::ResultValues& values, std::size_t row) {
  const double number = values.number(column.type, row);
  if (column.type == search::ResultType::real) return number;
  if (column.type == search::ResultType::flag) return number != 0;
  if (!column.names.empty()) return column.names[static_cast<std::size_t>(number)];
  return static_cast<std::int64_t>(number);
}

}  // namespace

format::Table table_of_points(const search::Space& space, const std::vector<std::int64_t>& numbers) {
  const std::vector<search::ResultColumn> columns = search::result_columns(space.sweep());
  format::Table table;
  for (const search::ResultColumn& column : columns) table.columns.push_back({column.name});
  if (numbers.empty()) return table;
  search::RowEvaluator evaluator(space);
  const std::span<const search::ResultValues> values = evaluator.evaluate(numbers);
  for (std::size_t row = 0; row < numbers.size(); ++row) {
    std::vector<format::Value>& cells = table.rows.emplace_back();
    for (std::size_t index = 0; index < columns.size(); ++index)
      cells.push_back(cell_of(columns[index], values[index], row));
  }
  return table;
}

}  // namespace ranksweep::spec
