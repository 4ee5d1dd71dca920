#include "io/spec/table_of_points.hpp"

#include "core/search/result_rows.hpp"

namespace ranksweep::spec {
namespace {

format::Value cell_of(const Column& column, const ColumnValues& values, std::size_t row) {
  const double number = values.number(column.type, row);
  if (is_real(column.type)) return number;
  if (column.type == ColumnType::boolean) return number != 0;
  if (!column.categories.empty()) return column.categories[static_cast<std::size_t>(number)];
  return static_cast<std::int64_t>(number);
}

}  // namespace

format::Table table_of_points(const search::Space& space, const std::vector<std::int64_t>& numbers,
                              std::span<const training::Estimate> estimates) {
  search::ResultRows evaluator(space.sweep());
  const search::DeclaredColumns& declared = evaluator.declared();
  format::Table table;
  for (const std::size_t index : declared.stored_order) table.columns.push_back({declared.columns[index].name});
  if (numbers.empty()) return table;
  const std::span<const ColumnValues> values = evaluator.emit(space.choose(numbers), estimates);
  for (std::size_t row = 0; row < numbers.size(); ++row) {
    std::vector<format::Value>& cells = table.rows.emplace_back();
    for (std::size_t index = 0; index < values.size(); ++index)
      cells.push_back(cell_of(declared.columns[declared.stored_order[index]], values[index], row));
  }
  return table;
}

void move_later_columns_last(format::Table& table) {
  const auto first = static_cast<std::ptrdiff_t>(search::kFirstReleaseColumns);
  static const std::ptrdiff_t end = first + std::ssize(search::later_columns());
  const auto move_last = [&](auto& cells) { std::rotate(cells.begin() + first, cells.begin() + end, cells.end()); };
  move_last(table.columns);
  std::ranges::for_each(table.rows, move_last);
}

}  // namespace ranksweep::spec
