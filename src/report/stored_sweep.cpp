#include "report/stored_sweep.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cost/estimate.hpp"
#include "report/best.hpp"
#include "spec/megatron_args.hpp"
#include "spec/spec.hpp"
#include "spec/stored_point.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace ranksweep {

std::optional<Sweep> stored_sweep(const ResultFile& file) {
  const std::optional<std::string> text = file.text("spec");
  if (!text) return std::nullopt;
  return load_spec_text(*text, file.path() + ":/inputs/spec").sweep;
}

std::vector<Point> stored_points(const ResultFile& file, const Sweep& sweep, const std::vector<std::int64_t>& rows) {
  const Table table = stored_rows(file.table("/results"), rows);
  std::vector<Point> points;
  points.reserve(rows.size());
  for (const std::vector<Value>& row : table.rows) {
    points.push_back(stored_point(sweep, [&](std::string_view name) {
      const auto column = std::ranges::find(table.columns, name, &TableColumn::key);
      if (column == table.columns.end()) throw InputError(fmt::format("{}: it has no column '{}'", file.path(), name));
      const Value& cell = row[column - table.columns.begin()];
      return std::holds_alternative<std::string>(cell.data) ? display(cell) : csv_field(cell);
    }));
  }
  return points;
}

std::string best_megatron_arguments(const ResultFile& file, const std::vector<std::int64_t>& rows) {
  const std::optional<Sweep> sweep = stored_sweep(file);
  if (!sweep) throw InputError(file.path() + ": it holds no spec, so its points cannot be rebuilt");
  const Table numbers = stored_rows(file.table("/results"), rows, {"point"});
  std::vector<std::string> lists;
  for (const Point& point : stored_points(file, *sweep, rows)) {
    lists.push_back(fmt::format("# Point {}, in place {}\n{}", display(numbers.rows[lists.size()][0]), lists.size() + 1,
                                megatron_arguments(point, estimate_point(point).arrangement)));
  }
  return joined(lists, "\n");
}

}  // namespace ranksweep
