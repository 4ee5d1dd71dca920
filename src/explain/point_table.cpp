#include "explain/point_table.hpp"

#include "explain/phrases.hpp"
#include "layout/launch.hpp"
#include "space/column_list.hpp"
#include "space/columns.hpp"
#include "support/text.hpp"

namespace ranksweep {
namespace {

Value cell_of(const ResultColumn& column, const ResultValues& values, std::size_t row) {
  const double number = values.number(column.type, row);
  if (column.type == ResultType::real) return number;
  if (column.type == ResultType::flag) return number != 0;
  if (!column.names.empty()) return column.names[static_cast<std::size_t>(number)];
  return static_cast<std::int64_t>(number);
}

}  // namespace

Table table_of_points(const Space& space, const std::vector<std::int64_t>& numbers) {
  const std::vector<ResultColumn> columns = result_columns(space.sweep());
  Table table;
  for (const ResultColumn& column : columns) table.columns.push_back({column.name});
  if (numbers.empty()) return table;
  RowEvaluator evaluator(space);
  const std::span<const ResultValues> values = evaluator.evaluate(numbers);
  for (std::size_t row = 0; row < numbers.size(); ++row) {
    std::vector<Value>& cells = table.rows.emplace_back();
    for (std::size_t index = 0; index < columns.size(); ++index)
      cells.push_back(cell_of(columns[index], values[index], row));
  }
  return table;
}

void add_point_row(Table& table, const Space& space, std::int64_t number, const DetailedEstimate& detail) {
  Table row = table_of_points(space, {number});
  const auto set = [&]<typename T>(std::string_view name, std::string_view /*unit*/, std::string_view /*meaning*/,
                                   const T& value) {
    const auto index = std::ranges::find(row.columns, name, &TableColumn::key) - row.columns.begin();
    if (index == std::ssize(row.columns)) {
      row.columns.push_back({std::string(name)});
      row.rows[0].emplace_back();
    }
    if constexpr (std::is_enum_v<T>) {
      row.rows[0][index] = name_of(value);
    } else {
      row.rows[0][index] = value;
    }
  };
  const Point point = space.point(number);
  visit_figure_columns(set, number, detail.estimate);
  visit_run_columns(set, RunRates(point.setting()).at(detail.estimate.tokens_per_s));
  const Evidence evidence = evidence_for(point.setting());
  set("stage_layers", "", "", stage_layers_text(point.layout, detail.arrangement));
  set("pool_order", "", "", pool_order_text(point.cluster, detail.arrangement));
  set("microbatches", "", "", numbers_text(detail.arrangement.lane_microbatches));
  set("measured_runs", "", "", evidence.runs);
  set("typical_error", "", "", evidence.runs > 0 ? evidence.mean_error : kUnknown);
  set("needs_beyond_stack", "", "", joined(launch_gaps(point), " "));
  table.columns = row.columns;
  table.rows.push_back(row.rows[0]);
}

}  // namespace ranksweep
