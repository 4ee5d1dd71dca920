// Compresses pieces of tables into bytes that a FileWriter can take later, in another process. It needs no HDF5.
#pragma once

#include <vector>

#include "io/store/bytes.hpp"
#include "io/store/chunk_encoder.hpp"
#include "io/store/schema.hpp"

namespace ranksweep::store {

// A piece that lies within one chunk of its table.
struct PackedPiece {
  TablePiece piece;
  std::vector<Chunk> chunks;  // one for each column, or none when there are no rows
};

// The rows in each chunk of a table: a short table is one chunk of its own size.
std::int64_t chunk_rows_of(const TableSchema& schema, std::int64_t table_rows);

// Whether a piece within one chunk is all of that chunk, and so goes into the file as it is.
bool fills_its_chunk(const TablePiece& piece, const TableSchema& schema);

class PiecePacker {
 public:
  explicit PiecePacker(const std::vector<TableSchema>& schemas) : schemas_(schemas) {}

  // Cuts the piece at its table's chunk boundaries, and appends the compressed parts to `bytes`.
  void pack_piece(const TablePiece& piece, std::span<const ColumnValues> columns, std::string& bytes);

 private:
  const std::vector<TableSchema>& schemas_;
  ChunkEncoder encoder_;
};

// The chunks point into the unpacker's bytes.
PackedPiece unpack_piece(Unpacker& bytes, const std::vector<TableSchema>& schemas);

}  // namespace ranksweep::store
