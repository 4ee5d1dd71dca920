// Works out from its first rows how a table was saved.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "io/tables/cell_text.hpp"
#include "io/tables/csv_record.hpp"

namespace ranksweep::tables {

struct CsvColumn {
  std::string key;      // from column_key, and unique; "column_3" where the header has no name for it
  std::string heading;  // as it was written
  DecimalMark mark = DecimalMark::unknown;
  // What the first rows hold.
  std::size_t numbers = 0;
  std::size_t fractions = 0;
  std::size_t texts = 0;
};

struct CsvLayout {
  char separator = ',';
  bool has_header = false;
  std::vector<CsvColumn> columns;
  std::size_t data_offset = 0;  // bytes before the first row
  std::size_t data_line = 1;
  bool names_totals = false;  // several rows are labelled "total", so that the last is no footer
  std::vector<std::string> notes;
};

// Throws InputError when `head`, the file's first whole lines, holds no table. A known `mark` overrides the evidence.
CsvLayout sniff_csv(std::string_view head, const std::string& name, DecimalMark mark);

// A remark or a Markdown fence, given a record's first cell and its count of cells.
bool is_csv_comment(std::string_view first_cell, std::size_t cells, std::size_t columns);
bool is_totals_label(std::string_view cell);

}  // namespace ranksweep::tables
