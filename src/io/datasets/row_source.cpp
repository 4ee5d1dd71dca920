#include "io/datasets/row_source.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "io/tables/csv_layout.hpp"
#include "io/text/text.hpp"

namespace ranksweep::datasets {

std::size_t RowSource::field_named(std::string_view column) {
  if (const auto found = positions_.find(column); found != positions_.end()) return found->second;
  if (fields.size() >= tables::kMostColumns || positions_.size() > 4 * tables::kMostColumns) {
    throw text::InputError(
        fmt::format("{}: more than the limit of {} columns", name, text::with_commas(tables::kMostColumns)));
  }
  const std::string key = tables::column_key(column);
  const auto [entry, is_new] = positions_.try_emplace(key, fields.size());
  if (is_new) fields.push_back({key, tables::CellKind::number, tables::unit_of_key(key)});
  positions_.try_emplace(std::string(column), entry->second);
  return entry->second;
}

void RowSource::start_row(std::size_t line) {
  lines_.push_back(line);
  ++batch_.rows;
}

void RowSource::store(std::size_t field, std::size_t row, tables::Cell cell) {
  if (batch_.rows * fields.size() > kMostHeldCells) {
    throw text::InputError(fmt::format("{}: more than the limit of {} cells; JSON Lines and CSV have no such limit",
                                       name, text::with_commas(kMostHeldCells)));
  }
  if (batch_.columns.size() <= field) batch_.columns.resize(field + 1);
  std::vector<tables::Cell>& column = batch_.columns[field];
  while (column.size() <= row) column.push_back(kUnknown);
  column[row] = cell;
}

void RowSource::set(std::size_t field, std::size_t row, double number) { store(field, row, number); }

void RowSource::set(std::size_t field, std::size_t row, std::string_view text) {
  std::optional<tables::Cell> cell = words.find(text);
  if (!cell) cell = tables::parse_number(text);
  store(field, row, cell ? *cell : cell_of_text(*this, field, Use::any, text, lines_[row]));
}

void RowSource::settle_kinds() {
  for (std::size_t field = 0; field < std::min(fields.size(), batch_.columns.size()); ++field) {
    const std::vector<tables::Cell>& column = batch_.columns[field];
    const auto numbers = std::ranges::count_if(column, [](tables::Cell cell) { return !std::isnan(cell); });
    if (std::ranges::count_if(column, tables::is_word) > numbers) fields[field].kind = tables::CellKind::text;
  }
}

void RowSource::drop_rows() {
  for (std::vector<tables::Cell>& column : batch_.columns) column.clear();
  lines_.clear();
  batch_.rows = 0;
}

void RowSource::hand_over(const std::vector<Use>& uses, const Visit& visit) {
  batch_.columns.resize(std::max(batch_.columns.size(), uses.size()));
  for (std::size_t field = 0; field < uses.size(); ++field) {
    if (uses[field] == Use::none) continue;
    std::vector<tables::Cell>& column = batch_.columns[field];
    column.resize(batch_.rows, kUnknown);
    for (std::size_t row = 0; row < batch_.rows && uses[field] == Use::number; ++row) {
      if (!tables::is_word(column[row])) continue;
      column[row] = cell_of_text(*this, field, Use::number, words.text(column[row]), lines_[row]);
    }
  }
  visit(batch_);
  drop_rows();
}

void RowSource::scan(const std::vector<Use>& uses, const Visit& visit) { hand_over(uses, visit); }

}  // namespace ranksweep::datasets
