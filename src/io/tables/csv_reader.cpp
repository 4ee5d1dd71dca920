#include "io/tables/csv_reader.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "io/text/errors.hpp"
#include "io/text/text.hpp"

namespace ranksweep::tables {

CsvReader::CsvReader(TextSource source, DecimalMark mark)
    : source_(std::move(source)), layout_(sniff_csv(source_.block(), source_.name(), mark)) {
  look_at_block();
  rest_.remove_prefix(layout_.data_offset);
  next_line_ = layout_.data_line;
}

void CsvReader::look_at_block() {
  rest_ = source_.block();
  has_quotes_ = rest_.find('"') != std::string_view::npos;
}

bool CsvReader::take_record() {
  constexpr std::size_t kLongestQuote = std::size_t{4} << 20U;
  line_ = next_line_;
  while (true) {
    if (!rest_.empty() && !has_quotes_) {
      record_.take_unquoted(rest_, layout_.separator);
      break;
    }
    if (!rest_.empty() && record_.take(rest_, layout_.separator)) break;
    if (source_.is_last_block() && rest_.find('\n') == std::string_view::npos) {
      if (!rest_.empty()) torn_.add(line_);
      rest_ = {};
      return false;
    }
    if (source_.is_last_block() || rest_.size() > kLongestQuote) {
      throw text::InputError(fmt::format("{}:{}: a quote opens in this row and is never closed", name(), line_));
    }
    source_.advance(rest_.size());
    look_at_block();
  }
  next_line_ += record_.lines;
  return true;
}

bool CsvReader::keeps_odd_record() {
  std::vector<std::string_view>& cells = record_.cells;
  const std::size_t width = layout_.columns.size();
  const auto filled = std::ranges::find_if(cells, [](std::string_view cell) { return !cell.empty(); });
  if (filled == cells.end() || is_csv_comment(cells[0], cells.size(), width)) return false;
  if (!record_.ended && (cells.size() < width || source_.cut_short())) {
    torn_.add(line_);
    return false;
  }
  if (layout_.has_header && std::ranges::equal(cells, layout_.columns, {}, {}, &CsvColumn::heading)) {
    repeated_headers_.add(line_);
    return false;
  }
  if (source_.is_last_block() && is_totals_label(*filled) && !layout_.names_totals &&
      rest_.find_first_not_of(std::string{layout_.separator, ' ', '\n', '`'}) == std::string_view::npos) {
    totals_.add(line_);
    return false;
  }
  while (cells.size() > width && cells.back().empty()) cells.pop_back();
  if (cells.size() > width) {
    throw text::InputError(
        fmt::format("{}:{}: this row has {} cells, but the table has {} columns; put quotes around a "
                    "cell that holds the separator",
                    name(), line_, cells.size(), width));
  }
  if (cells.size() < width) short_rows_.add(line_);
  cells.resize(width);
  return true;
}

bool CsvReader::next() {
  constexpr std::size_t kNearTheEnd = 4096;
  while (take_record()) {
    const std::string_view first = record_.cells[0];
    const bool ordinary = record_.cells.size() == layout_.columns.size() && rest_.size() > kNearTheEnd &&
                          !first.empty() && first[0] != '#' && first[0] != '`' && first != layout_.columns[0].heading;
    if (ordinary || keeps_odd_record()) return true;
  }
  return false;
}

std::vector<std::string> CsvReader::notes() const {
  std::vector<std::string> notes = layout_.notes;
  const auto add = [&](const Tally& tally, std::string_view what) {
    if (tally.count == 0) return;
    const std::string others = tally.count > 1 ? fmt::format(" (and {} more like it)", tally.count - 1) : "";
    notes.push_back(fmt::format("{}:{}: {}{}", name(), tally.first_line, what, others));
  };
  add(short_rows_, "this row has too few cells, and the rest count as missing");
  add(repeated_headers_, "the header is repeated here, and is left out");
  add(totals_, "this row of totals is left out");
  add(torn_, "1 torn last line is left out");
  if (source_.cut_short()) notes.push_back(name() + ": the gzip data stops early, so later rows are missing");
  return notes;
}

std::optional<double> number_in_column(std::string_view cell, const CsvColumn& column) {
  if (const auto number = parse_number(cell, column.mark)) return number;
  const std::string unit = unit_of_key(column.key);
  if (unit.empty() || !cell.ends_with(unit)) return std::nullopt;
  return parse_number(cell.substr(0, cell.size() - unit.size()), column.mark);
}

}  // namespace ranksweep::tables
