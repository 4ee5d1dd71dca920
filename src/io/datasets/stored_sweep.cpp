#include "io/datasets/stored_sweep.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/training/estimate.hpp"
#include "io/spec/import/megatron_args.hpp"
#include "io/spec/spec.hpp"
#include "io/spec/stored_point.hpp"
#include "io/store/stored_rows.hpp"
#include "io/text/errors.hpp"
#include "io/text/text.hpp"

namespace ranksweep::datasets {

std::optional<search::Sweep> stored_sweep(const store::ResultFile& file) {
  const std::optional<std::string> text = file.text("spec");
  if (!text) return std::nullopt;
  return spec::load_spec_text(*text, file.path() + ":/inputs/spec").sweep;
}

std::vector<parallel::Point> stored_points(const store::ResultFile& file, const search::Sweep& sweep,
                                           const std::vector<std::int64_t>& rows) {
  const format::Table table = store::stored_rows(file.table("/results"), rows);
  std::vector<parallel::Point> points;
  points.reserve(rows.size());
  for (const std::vector<format::Value>& row : table.rows) {
    points.push_back(spec::stored_point(sweep, [&](std::string_view name) {
      const auto column = std::ranges::find(table.columns, name, &format::TableColumn::key);
      if (column == table.columns.end())
        throw text::InputError(fmt::format("{}: it has no column '{}'", file.path(), name));
      const format::Value& cell = row[column - table.columns.begin()];
      return std::holds_alternative<std::string>(cell.data) ? format::display(cell) : format::csv_field(cell);
    }));
  }
  return points;
}

std::string best_megatron_arguments(const store::ResultFile& file, const std::vector<std::int64_t>& rows) {
  const std::optional<search::Sweep> sweep = stored_sweep(file);
  if (!sweep) throw text::InputError(file.path() + ": it holds no spec, so its points cannot be rebuilt");
  const format::Table numbers = store::stored_rows(file.table("/results"), rows, {"point"});
  std::vector<std::string> lists;
  for (const parallel::Point& point : stored_points(file, *sweep, rows)) {
    lists.push_back(fmt::format("# Point {}, in place {}\n{}", format::display(numbers.rows[lists.size()][0]),
                                lists.size() + 1,
                                spec::megatron_arguments(point, training::estimate_point(point).arrangement)));
  }
  return text::joined(lists, "\n");
}

}  // namespace ranksweep::datasets
