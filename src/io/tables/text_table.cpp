#include "io/tables/text_table.hpp"

#include <fmt/core.h>

#include "io/tables/csv_reader.hpp"
#include "io/text/errors.hpp"
#include "io/text/text.hpp"

namespace ranksweep::tables {

std::optional<std::size_t> TextTable::find(std::string_view column) const {
  for (std::size_t index = 0; index < columns.size(); ++index) {
    if (same_column(columns[index].key, column)) return index;
  }
  return std::nullopt;
}

std::optional<double> TextTable::number(const TextTableRow& row, std::size_t column) const {
  const std::string& cell = row.cells[column];
  const auto number = number_in_column(cell, columns[column]);
  if (number || is_missing(cell)) return number;
  throw text::InputError(fmt::format("{}:{}: {}: {}", name, row.line, columns[column].key, why_not_a_number(cell)));
}

std::string TextTable::plain_text(const TextTableRow& row, std::size_t column) const {
  const std::string& cell = row.cells[column];
  if (const auto number = number_in_column(cell, columns[column])) return fmt::format("{}", *number);
  return is_missing(cell) ? std::string() : cell;
}

TextTable read_text_table(const std::string& path) { return read_text_table(TextSource(path)); }

TextTable read_text_table(TextSource source) {
  CsvReader reader(std::move(source));
  TextTable table{reader.name(), reader.layout().has_header, reader.layout().columns};
  while (reader.next()) {
    table.rows.push_back({reader.line(), {reader.cells().begin(), reader.cells().end()}});
    if (table.rows.size() * table.columns.size() > kMostTableCells) {
      throw text::InputError(
          fmt::format("{}: more than the limit of {} cells", table.name, text::with_commas(kMostTableCells)));
    }
  }
  table.notes = reader.notes();
  return table;
}

}  // namespace ranksweep::tables
