// How rows are handed to the store.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "core/base/column.hpp"

namespace ranksweep::store {

// For `table_rows` and `first_row`, when a table's length is known only once its last row is made.
inline constexpr std::int64_t kOpenEnded = -1;

// Consecutive rows of one table. Taken in order, a table's pieces must cover it from its first row to its last.
//
// A piece may start and end anywhere, but only whole chunks are fast: those that start at a multiple of the schema's
// chunk_rows and end at the next one or at the table's end. They are compressed once, by the thread that made them.
// The merge must inflate and join the rest, which suits small tables such as a trace file's /results.
// An empty table is one piece of no rows.
struct TablePiece {
  std::string table;       // "/results", "/traces/7/compute"; groups are made as needed
  std::size_t schema = 0;  // index into FileLayout::schemas
  std::int64_t table_rows = 0;
  std::int64_t first_row = 0;
  std::int64_t rows = 0;
};

class RowSink {
 public:
  virtual ~RowSink() = default;
  // `columns` follows the schema's order. The values are not used after the call returns.
  virtual void write(const TablePiece& piece, std::span<const ColumnValues> columns) = 0;
};

}  // namespace ranksweep::store
