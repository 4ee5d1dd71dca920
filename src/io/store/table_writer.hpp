// Fills one table's datasets, chunk by chunk. Private to the store.
#pragma once

#include "io/store/h5.hpp"
#include "io/store/piece_packer.hpp"

namespace ranksweep::store {

// Where a column's table of names is, when it has one.
std::string name_table_path(const TableSchema& schema, const Column& column);

class TableWriter {
 public:
  // `rows` may be kOpenEnded.
  TableWriter(h5::Handle group, const TableSchema& schema, std::int64_t rows, ChunkEncoder& encoder);

  void append(const PackedPiece& packed);
  bool is_full() const { return written_ == rows_; }
  void close();

 private:
  void create_datasets();
  void write_chunk(std::size_t column, const Chunk& chunk);
  void gather(const PackedPiece& packed);
  void write_gathered(std::int64_t rows);

  h5::Handle group_;
  const TableSchema& schema_;
  std::int64_t rows_;
  ChunkEncoder& encoder_;
  std::vector<h5::Handle> datasets_;
  std::int64_t written_ = 0;
  // Rows of pieces that were less than a chunk, by column.
  std::vector<std::vector<char>> gathered_;
  std::int64_t gathered_rows_ = 0;
};

}  // namespace ranksweep::store
