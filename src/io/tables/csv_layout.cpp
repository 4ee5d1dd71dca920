#include "io/tables/csv_layout.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "io/tables/csv_record.hpp"
#include "io/text/errors.hpp"
#include "io/text/text.hpp"

namespace ranksweep::tables {
namespace {

constexpr std::size_t kSniffedRows = 500;

struct SniffedRow {
  std::vector<std::string> cells;
  std::size_t line = 0, next_line = 0;
  std::size_t offset = 0, next_offset = 0;
  bool after_blank = false;
};
using SniffedRows = std::vector<SniffedRow>;

// Also "12.5 ms" and "1,234": enough to tell a row of data from a header.
bool looks_numeric(const std::string& cell) {
  return parse_number(cell, DecimalMark::point) ||
         (cell.find(' ') != std::string::npos && seconds_in(cell.substr(cell.rfind(' ') + 1)) &&
          parse_number(cell.substr(0, cell.rfind(' ')), DecimalMark::point));
}

std::size_t filled_cells(const SniffedRow& row) {
  return std::ranges::count_if(row.cells, [](const std::string& cell) { return !cell.empty(); });
}

SniffedRows sniffed_rows(std::string_view head, char separator) {
  SniffedRows rows;
  CsvRecord record;
  std::string_view rest = head;
  bool after_blank = false;
  for (std::size_t line = 1; !rest.empty() && rows.size() < kSniffedRows; line += record.lines) {
    const std::size_t offset = head.size() - rest.size();
    if (!record.take(rest, separator)) break;
    SniffedRow row{{record.cells.begin(), record.cells.end()},
                   line,
                   line + record.lines,
                   offset,
                   head.size() - rest.size(),
                   after_blank};
    after_blank = filled_cells(row) == 0;
    if (!after_blank && !row.cells[0].starts_with("```")) rows.push_back(std::move(row));
  }
  return rows;
}

// The most common count of cells, and how many rows have it.
std::pair<std::size_t, std::size_t> usual_width(const SniffedRows& rows) {
  std::map<std::size_t, std::size_t> rows_by_width;
  for (const SniffedRow& row : rows) ++rows_by_width[row.cells.size()];
  std::pair<std::size_t, std::size_t> usual{1, 0};
  for (const auto& entry : rows_by_width) {
    if (entry.second >= usual.second) usual = entry;
  }
  return usual;
}

// Under a lone name, rows such as "5,47" are one column with decimal commas.
bool is_one_column_with_commas(const SniffedRows& rows, DecimalMark mark) {
  const auto first = std::ranges::find_if(rows, [](const SniffedRow& row) { return looks_numeric(row.cells[0]); });
  const bool named = first != rows.begin() && first != rows.end() && (first - 1)->cells.size() == 1 &&
                     !first->after_blank && !(first - 1)->cells[0].starts_with('#');
  if (!named && (mark != DecimalMark::comma || first != rows.begin())) return false;
  return std::all_of(first, rows.end(), [](const SniffedRow& row) {
    return row.cells.size() == 1 || parse_number(text::joined(row.cells, ","), DecimalMark::comma);
  });
}

char choose_separator(std::string_view head, DecimalMark mark) {
  if (text::lower_case(head.substr(0, 4)) == "sep=" && head.size() > 5 && head[5] == '\n') return head[4];
  char best = '\n';
  std::pair<std::size_t, std::size_t> best_score;
  // A comma comes last and so loses ties, since it may also be a decimal mark.
  for (const char separator : {'\t', ';', '|', ','}) {
    SniffedRows rows = sniffed_rows(head, separator);
    std::erase_if(rows, [](const SniffedRow& row) { return row.cells[0].starts_with("# "); });
    const std::size_t split = std::ranges::count_if(rows, [](const SniffedRow& row) { return row.cells.size() > 1; });
    const auto [width, count] = usual_width(rows);
    if (2 * split < rows.size() || (separator == ',' && is_one_column_with_commas(rows, mark))) continue;
    const std::pair score{split, width > 1 ? count : 0};
    if (score > best_score) {
      best = separator;
      best_score = score;
    }
  }
  return best;
}

bool is_units_row(const SniffedRow& row) {
  const auto is_unit = [](const std::string& cell) {
    const std::string key = column_key(cell);
    return cell.starts_with('(') || cell.starts_with('[') ||
           (key.find('_') == std::string::npos && !unit_of_key(key).empty());
  };
  const auto is_filler = [&](const std::string& cell) { return is_missing(cell) || is_unit(cell) || cell == "%"; };
  return std::ranges::any_of(row.cells, is_unit) && std::ranges::all_of(row.cells, is_filler);
}

// The header is the fullest row of names above the data, and the last of equals, as under a title.
std::optional<std::size_t> find_header(const SniffedRows& rows, std::size_t width) {
  constexpr std::size_t kMostDetailRows = 3;  // such as "Rows,100" among an export's details
  const auto has_number = [](const SniffedRow& row) { return std::ranges::any_of(row.cells, looks_numeric); };
  const auto holds_names = [&](const SniffedRow& row) {
    const auto is_gap = [](const std::string& cell) { return !cell.empty() && is_missing(cell); };
    return !has_number(row) && std::ranges::none_of(row.cells, is_gap) && row.cells.size() >= width &&
           2 * filled_cells(row) >= width;
  };
  const bool any_numbers = std::ranges::any_of(rows, has_number);
  std::optional<std::size_t> header;
  std::pair<std::size_t, bool> best;
  std::size_t data_rows = 0;
  for (std::size_t index = 0; index < rows.size() && data_rows <= kMostDetailRows; ++index) {
    const SniffedRow& row = rows[index];
    const bool remark = row.cells[0].starts_with('#');
    if (has_number(row) && !remark && (row.cells.size() >= width || header)) ++data_rows;
    if (!holds_names(row) || (header && is_units_row(row))) continue;
    const std::pair score{filled_cells(row), !remark};
    const bool starts_table = row.after_blank && index + 1 < rows.size() && has_number(rows[index + 1]);
    if (data_rows > 0 && !(starts_table && score.first >= std::max(best.first, width - 1))) continue;
    if (!header || score > best || (score == best && any_numbers)) {
      header = index;
      best = score;
      data_rows = 0;
    }
  }
  return header;
}

// As in "iter,8,16": a word above a column of numbers shows a header whose other names are numbers.
bool starts_with_numeric_header(const SniffedRows& rows, std::size_t width) {
  const std::vector<std::string>& first = rows[0].cells;
  if (rows.size() < 2 || first.size() != width || filled_cells(rows[0]) != width) return false;
  if (looks_numeric(first[0]) || is_missing(first[0]) || first[0].starts_with('#')) return false;
  return std::all_of(rows.begin() + 1, rows.end(), [](const SniffedRow& row) { return looks_numeric(row.cells[0]); });
}

void name_columns(CsvLayout& layout, const std::string& name) {
  std::set<std::string> taken;
  for (std::size_t index = 0; index < layout.columns.size(); ++index) {
    CsvColumn& column = layout.columns[index];
    if (column.key.empty()) column.key = fmt::format("column_{}", index + 1);
    if (taken.insert(column.key).second) continue;
    const std::string repeated = column.key;
    while (!taken.insert(column.key += fmt::format("_{}", index + 1)).second) continue;
    layout.notes.push_back(
        fmt::format("{}: two columns are named '{}'; the later one is read as '{}'", name, repeated, column.key));
  }
}

// A column's own cells settle its mark, and failing that the other columns'.
void choose_marks(CsvLayout& layout, const SniffedRows& rows) {
  std::vector<std::set<DecimalMark>> shown(layout.columns.size());
  std::set<DecimalMark> in_file;
  bool any_comma = false;
  bool any_point = false;
  for (const SniffedRow& row : rows) {
    for (std::size_t index = 0; index < std::min(row.cells.size(), shown.size()); ++index) {
      const std::string& cell = row.cells[index];
      if (!looks_numeric(cell)) continue;
      any_comma = any_comma || cell.find(',') != std::string::npos;
      any_point = any_point || cell.find('.') != std::string::npos;
      const DecimalMark mark = mark_shown_by(cell);
      if (mark == DecimalMark::unknown) continue;
      shown[index].insert(mark);
      in_file.insert(mark);
    }
  }
  DecimalMark fallback = in_file.size() == 1 ? *in_file.begin() : DecimalMark::unknown;
  // Semicolons are what spreadsheets write where the comma is the decimal mark.
  if (in_file.empty() && layout.separator == ';' && any_comma && !any_point) fallback = DecimalMark::comma;
  // Between commas, a quoted "10,12" may as well be a list, so it says nothing of other columns.
  if (layout.separator == ',' && fallback == DecimalMark::comma) fallback = DecimalMark::unknown;
  for (std::size_t index = 0; index < shown.size(); ++index) {
    const std::size_t kinds = shown[index].size();
    layout.columns[index].mark = kinds == 0 ? fallback : (kinds == 1 ? *shown[index].begin() : DecimalMark::unknown);
  }
}

void count_kinds(CsvLayout& layout, const SniffedRows& rows) {
  std::size_t totals = 0;
  for (const SniffedRow& row : rows) {
    totals += std::ranges::any_of(row.cells, is_totals_label) ? 1 : 0;
    for (std::size_t index = 0; index < std::min(row.cells.size(), layout.columns.size()); ++index) {
      CsvColumn& column = layout.columns[index];
      const std::string& cell = row.cells[index];
      if (is_missing(cell)) continue;
      ++(looks_numeric(cell) ? column.numbers : column.texts);
      const auto number = parse_number(cell, column.mark);
      if (number && *number != std::floor(*number)) ++column.fractions;
    }
  }
  layout.names_totals = totals > 1;
}

}  // namespace

bool is_csv_comment(std::string_view first_cell, std::size_t cells, std::size_t columns) {
  if (first_cell.starts_with("```") || first_cell.starts_with("# ")) return true;
  return first_cell.starts_with('#') && cells == 1 && (columns > 1 || !is_missing(first_cell));
}

bool is_totals_label(std::string_view cell) {
  const std::string key = cell.size() < 16 ? column_key(cell) : "";
  return key == "total" || key == "totals" || key == "grand_total" || key == "sum" || key == "average" || key == "mean";
}

CsvLayout sniff_csv(std::string_view head, const std::string& name, DecimalMark mark) {
  if (head.substr(0, 4096).find('\0') != std::string_view::npos) {
    throw text::InputError(fmt::format("{}: not a text file: it holds NUL bytes", name));
  }
  CsvLayout layout;
  layout.separator = choose_separator(head, mark);
  SniffedRows rows = sniffed_rows(head, layout.separator);
  if (!rows.empty() && text::lower_case(head.substr(0, 4)) == "sep=") rows.erase(rows.begin());
  if (rows.empty()) {
    const bool open_quote = head.find('"') != std::string_view::npos;
    throw text::InputError(fmt::format("{}: {}", name, open_quote ? "a quote is never closed" : "the file is empty"));
  }
  std::size_t width = usual_width(rows).first;
  std::optional<std::size_t> header = find_header(rows, width);
  // A separator after each row, but not after the header, adds an empty cell.
  if (!header && width > 1 && rows.back().cells.back().empty()) header = find_header(rows, width - 1);

  if (!header && starts_with_numeric_header(rows, width)) {
    header = 0;
    layout.notes.push_back(
        fmt::format("{}:{}: this row is read as the header, though it holds numbers", name, rows[0].line));
  }

  std::size_t first = 0;
  if (header) {
    for (const std::string& cell : rows[*header].cells) layout.columns.push_back({column_key(cell), cell});
    first = *header + 1;
    if (first < rows.size() && is_units_row(rows[first])) {
      for (std::size_t index = 0; index < std::min(rows[first].cells.size(), layout.columns.size()); ++index) {
        const std::string unit = column_key(rows[first].cells[index]);
        std::string& key = layout.columns[index].key;
        if (!unit_of_key(unit).empty() && unit_of_key(key).empty()) key += "_" + unit;
      }
      ++first;
    }
    layout.data_offset = rows[first - 1].next_offset;
    layout.data_line = rows[first - 1].next_line;
  } else {
    layout.columns.resize(width);
    while (rows[first].cells.size() < width && std::ranges::none_of(rows[first].cells, looks_numeric)) ++first;
    layout.data_offset = rows[first].offset;
    layout.data_line = rows[first].line;
  }
  if (layout.columns.size() > kMostColumns) {
    throw text::InputError(fmt::format("{}: more than the limit of {} columns", name, text::with_commas(kMostColumns)));
  }
  layout.has_header = header.has_value();
  if (const std::size_t start = header.value_or(first); start > 0) {
    layout.notes.push_back(
        fmt::format("{}: the table starts on line {}; what is above it is left out", name, rows[start].line));
  }
  rows.erase(rows.begin(), rows.begin() + static_cast<std::ptrdiff_t>(first));
  name_columns(layout, name);
  choose_marks(layout, rows);
  for (CsvColumn& column : layout.columns) column.mark = mark == DecimalMark::unknown ? column.mark : mark;
  count_kinds(layout, rows);
  return layout;
}

}  // namespace ranksweep::tables
