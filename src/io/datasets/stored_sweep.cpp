#include "io/datasets/stored_sweep.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/training/estimate.hpp"
#include "io/spec/import/torchtitan_args.hpp"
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

std::vector<search::ChosenPoint> stored_points(const store::ResultFile& file, const search::Sweep& sweep,
                                               const std::vector<std::int64_t>& rows) {
  const format::Table table = store::stored_rows(file.table("/results"), rows);
  std::vector<search::ChosenPoint> points;
  points.reserve(rows.size());
  for (const std::vector<format::Value>& row : table.rows) {
    const spec::CellText cell_text = [&](std::string_view name) -> std::optional<std::string> {
      const auto column = std::ranges::find(table.columns, name, &format::TableColumn::key);
      if (column == table.columns.end()) return std::nullopt;
      const format::Value& cell = row[column - table.columns.begin()];
      const auto* text = std::get_if<std::string>(&cell.data);
      return text != nullptr ? *text : format::csv_field(cell);
    };
    points.push_back(spec::stored_point(sweep, cell_text, file.path()));
  }
  return points;
}

std::string best_launch_arguments(std::string_view target, const store::ResultFile& file,
                                  const std::vector<std::int64_t>& rows) {
  const std::optional<search::Sweep> sweep = stored_sweep(file);
  if (!sweep) throw text::InputError(file.path() + ": it holds no spec, so its points cannot be rebuilt");
  std::vector<std::string> lists;
  for (const search::ChosenPoint& chosen : stored_points(file, *sweep, rows)) {
    const parallel::Point point = sweep->point(chosen.setting, chosen.layout);
    lists.push_back(fmt::format("# Point {}, in place {}\n{}", chosen.number, lists.size() + 1,
                                spec::launch_arguments(target, point, training::estimate_point(point).arrangement)));
  }
  return text::joined(lists, "\n");
}

}  // namespace ranksweep::datasets
