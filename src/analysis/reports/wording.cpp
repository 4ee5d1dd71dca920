#include "analysis/reports/wording.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "io/tables/cell_text.hpp"
#include "io/text/text.hpp"

namespace ranksweep::reports {

std::string column_title(const datasets::Dataset& dataset) {
  const std::string own_unit = tables::unit_of_key(dataset.column);
  const bool shown =
      dataset.unit.empty() || own_unit == dataset.unit || (!own_unit.empty() && !tables::seconds_in(own_unit));
  return shown ? dataset.column : fmt::format("{} ({})", dataset.column, dataset.unit);
}

std::string name_heading(const std::vector<datasets::Dataset>& datasets) {
  return datasets[0].label() == datasets[0].name ? "dataset" : datasets[0].group[0].first;
}

std::string with_unit(double value, const std::string& unit) {
  if (const auto seconds = tables::seconds_in(unit)) return text::human_seconds(value * *seconds);
  return format::display(value) + (unit.empty() || unit == "fraction" ? "" : " " + unit);
}

std::string name_list(const std::vector<std::string>& names) {
  constexpr std::ptrdiff_t kMostNamed = 5;
  if (names.size() < 2) return text::joined(names);
  if (names.size() <= kMostNamed + 1) return text::joined({names.begin(), names.end() - 1}) + " and " + names.back();
  return fmt::format("{} and {} more", text::joined({names.begin(), names.begin() + kMostNamed}),
                     names.size() - kMostNamed);
}

format::Value whole_or_real(double number) {
  const bool whole = number == std::floor(number) && std::abs(number) < 1e15;
  return whole ? format::Value(static_cast<std::int64_t>(number)) : format::Value(number);
}

std::size_t rows_to_list(std::size_t rows, RowLimit top) {
  if (top) return *top == 0 ? rows : std::min(rows, static_cast<std::size_t>(*top));
  return rows <= 40 ? rows : 20;
}

ReportSection worst_rows(std::string title, const format::Table& table, const std::vector<double>& badness,
                         RowLimit top, std::string_view which) {
  const std::size_t listed = rows_to_list(table.rows.size(), top);
  if (listed == table.rows.size()) return {std::move(title), table};
  std::vector<std::size_t> order(table.rows.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t row) { return std::pair(std::fmin(-badness[row], INFINITY), row); });
  ReportSection section{std::move(title), {table.columns}};
  for (std::size_t place = 0; place < listed; ++place) section.table.rows.push_back(table.rows[order[place]]);
  section.remark = fmt::format("These are the {} of {} {}. --top 0 lists all.", listed,
                               text::with_commas(static_cast<std::int64_t>(order.size())), which);
  return section;
}

format::Table select_columns(const format::Table& table, const std::vector<std::string>& keys) {
  format::Table selected{{}, std::vector<std::vector<format::Value>>(table.rows.size())};
  for (const std::string& key : keys) {
    const auto column = std::ranges::find(table.columns, key, &format::TableColumn::key);
    if (column == table.columns.end()) continue;
    selected.columns.push_back(*column);
    for (std::size_t row = 0; row < table.rows.size(); ++row) {
      selected.rows[row].push_back(table.rows[row][column - table.columns.begin()]);
    }
  }
  return selected;
}

format::Table headed_columns(const format::Table& table) {
  std::vector<std::string> keys;
  for (const format::TableColumn& column : table.columns) {
    if (!column.heading.empty()) keys.push_back(column.key);
  }
  return select_columns(table, keys);
}

format::Table table_of(const format::Value::Object& members) {
  format::Table table;
  table.rows.resize(1);
  for (const auto& [key, value] : members) {
    table.columns.push_back({key});
    table.rows[0].push_back(value);
  }
  return table;
}

format::Value::Array datasets_json(const format::Table& table, const std::vector<datasets::Dataset>& datasets) {
  format::Value::Array objects = std::get<format::Value::Array>(format::to_value(table).data);
  for (std::size_t row = 0; row < objects.size(); ++row) {
    auto& members = std::get<format::Value::Object>(objects[row].data);
    members.emplace_back("path", datasets[row].path);
    members.emplace_back("group", format::Value::Object(datasets[row].group.begin(), datasets[row].group.end()));
  }
  return objects;
}

}  // namespace ranksweep::reports
