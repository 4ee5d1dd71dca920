// A small CSV file, read whole. It may be gzipped or in UTF-16, with semicolons, tabs, decimal commas or a title.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/tables/csv_layout.hpp"
#include "io/tables/text_source.hpp"

namespace ranksweep::tables {

struct TextTableRow {
  std::size_t line = 0;
  std::vector<std::string> cells;  // one for each column, without quotes or outer blanks
};

struct TextTable {
  std::string name;
  bool has_header = false;
  std::vector<CsvColumn> columns;  // each with its `key` and its `heading`
  std::vector<TextTableRow> rows;
  std::vector<std::string> notes;  // what was left out or repaired; pass each to warn()

  // Ignores letter case and what stands between words.
  std::optional<std::size_t> find(std::string_view column) const;
  // Empty when the cell is missing. Throws InputError, with file, line and column, when it is not a number.
  std::optional<double> number(const TextTableRow& row, std::size_t column) const;
  // The cell as text, but a number is respelled with a decimal point and no separators, and a missing cell is empty.
  std::string plain_text(const TextTableRow& row, std::size_t column) const;
};

inline constexpr std::size_t kMostTableCells = 10'000'000;

// Throws InputError when the file cannot be read, holds no table or holds more than kMostTableCells.
TextTable read_text_table(const std::string& path);
TextTable read_text_table(TextSource source);

}  // namespace ranksweep::tables
