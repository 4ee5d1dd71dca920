// The result columns, which files, JSON, CSV and tables all share. A key's column follows from its row in a key table,
// and the others are declared in column_list.hpp.
#pragma once

#include "core/base/column.hpp"
#include "core/search/sweep.hpp"

namespace ranksweep::search {

// The columns of the first release come first, in its order. What a command adds to a row, such as a trace's figures,
// goes after those and before any later ones, so that no released column ever moves.
inline constexpr std::size_t kFirstReleaseColumns = 109;

std::vector<Column> result_columns(const Sweep& sweep);

// A column that the first release did not have, and the value that a file without it implies.
struct LaterColumn {
  Column column;
  double implied = 0;  // or its index into the column's categories
};
std::vector<LaterColumn> later_columns();

// The columns in the order in which they are filled: those of column_list.hpp for the setting, the model's keys, the
// training's, the grid's own, the layout's keys, the figures, the run's and the host's.
struct DeclaredColumns {
  explicit DeclaredColumns(const Sweep& sweep);

  // What the column with that index holds for a key's value.
  double number_of(std::size_t index, const KeyValue& value) const {
    const std::vector<KeyValue>& known = list_values[index];
    return known.empty() ? value.number : static_cast<double>(std::ranges::find(known, value) - known.begin());
  }

  std::vector<Column> columns;
  // For the column of a key that takes lists, the value behind each of its categories.
  std::vector<std::vector<KeyValue>> list_values;
  std::vector<std::size_t> stored_order;      // indexes into `columns`
  std::vector<std::int32_t> cluster_devices;  // each cluster's category in the column `device`
};

// As its columns show it: with the `max_positions` that follows from the sequence.
model::Model model_as_trained(const parallel::Setting& setting);

}  // namespace ranksweep::search
