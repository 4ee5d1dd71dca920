#include "analysis/web/page_values.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

namespace ranksweep::web {

format::Value rounded_value(double number, int digits) {
  if (!std::isfinite(number)) return {};
  if (std::abs(number) < 1e15 && number == std::round(number)) return static_cast<std::int64_t>(number);
  std::array<char, 32> text{};
  const char* end = std::to_chars(text.begin(), text.end(), number, std::chars_format::general, digits).ptr;
  std::from_chars(text.data(), end, number);
  return number;
}

format::Value table_value(const format::Table& table) {
  constexpr std::size_t kMostRows = 2000;
  format::Value::Array headings, cells, keys;
  for (const format::TableColumn& column : table.columns) {
    headings.emplace_back(column.heading.empty() ? column.key : column.heading);
  }
  for (std::size_t row = 0; row < std::min(table.rows.size(), kMostRows); ++row) {
    format::Value::Array texts;
    for (std::size_t column = 0; column < table.columns.size(); ++column) {
      texts.emplace_back(format::display(table.rows[row][column], table.columns[column].style));
    }
    cells.emplace_back(std::move(texts));
    keys.emplace_back(table.rows[row]);
  }
  return format::Value::Object{
      {"headings", headings}, {"cells", cells}, {"keys", keys}, {"left_out", table.rows.size() - cells.size()}};
}

format::Value report_value(const reports::Report& report) {
  format::Value::Array sections;
  for (const reports::ReportSection& section : report.sections) {
    sections.emplace_back(format::Value::Object{
        {"title", section.title}, {"table", table_value(section.table)}, {"remark", section.remark}});
  }
  return format::Value::Object{{"title", report.title},
                               {"verdict", array_value(report.verdict)},
                               {"sections", sections},
                               {"notes", array_value(report.notes)}};
}

std::vector<std::size_t> evenly_spaced(std::size_t size, std::size_t count) {
  std::vector<std::size_t> positions(std::min(size, count));
  for (std::size_t index = 1; index < positions.size(); ++index) {
    positions[index] = index * (size - 1) / (positions.size() - 1);
  }
  return positions;
}

}  // namespace ranksweep::web
