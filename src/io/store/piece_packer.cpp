#include "io/store/piece_packer.hpp"

#include <algorithm>

namespace ranksweep::store {

std::int64_t chunk_rows_of(const TableSchema& schema, std::int64_t table_rows) {
  return table_rows == kOpenEnded ? schema.chunk_rows : std::clamp<std::int64_t>(table_rows, 1, schema.chunk_rows);
}

bool fills_its_chunk(const TablePiece& piece, const TableSchema& schema) {
  return piece.table_rows != kOpenEnded && piece.first_row % schema.chunk_rows == 0 &&
         piece.rows == std::min(schema.chunk_rows, piece.table_rows - piece.first_row);
}

void PiecePacker::pack_piece(const TablePiece& piece, std::span<const ColumnValues> columns, std::string& bytes) {
  const TableSchema& schema = schemas_.at(piece.schema);
  const bool open_ended = piece.table_rows == kOpenEnded;
  if (piece.rows > 0 && columns.size() != schema.columns.size()) {
    throw std::logic_error("a piece of " + piece.table + " has the wrong number of columns");
  }
  if (!open_ended && (piece.first_row < 0 || piece.first_row + piece.rows > piece.table_rows)) {
    throw std::logic_error("a piece lies outside " + piece.table);
  }
  TablePiece part = piece;
  std::int64_t done = 0;
  do {
    part.first_row = open_ended ? kOpenEnded : piece.first_row + done;
    part.rows = std::min(piece.rows - done, schema.chunk_rows - (open_ended ? 0 : part.first_row % schema.chunk_rows));
    pack_text(bytes, part.table);
    pack(bytes, std::array{static_cast<std::int64_t>(part.schema), part.table_rows, part.first_row, part.rows});
    const std::int64_t padded = fills_its_chunk(part, schema) ? chunk_rows_of(schema, part.table_rows) : part.rows;
    for (std::size_t index = 0; part.rows > 0 && index < columns.size(); ++index) {
      const std::size_t width = width_of(schema.columns[index].type);
      ColumnValues values = columns[index];
      if (!values.constant) values.data = static_cast<const char*>(values.data) + done * width;
      const Chunk chunk = encoder_.encode(values, width, part.rows, padded);
      pack(bytes, chunk.shuffled);
      pack_text(bytes, chunk.bytes);
    }
    done += part.rows;
  } while (done < piece.rows);
}

PackedPiece unpack_piece(Unpacker& bytes, const std::vector<TableSchema>& schemas) {
  const std::string table(bytes.next_text());
  const auto [schema, table_rows, first_row, rows] = bytes.next<std::array<std::int64_t, 4>>();
  PackedPiece packed{{table, static_cast<std::size_t>(schema), table_rows, first_row, rows}, {}};
  packed.chunks.resize(rows == 0 ? 0 : schemas.at(schema).columns.size());
  for (Chunk& chunk : packed.chunks) {
    chunk.shuffled = bytes.next<bool>();
    chunk.bytes = bytes.next_text();
  }
  return packed;
}

}  // namespace ranksweep::store
