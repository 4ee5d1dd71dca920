#include "io/store/table_writer.hpp"

#include <algorithm>

#include "io/store/chunk_decoder.hpp"
#include "io/store/column_type.hpp"

namespace ranksweep::store {

std::string name_table_path(const TableSchema& schema, const Column& column) {
  return "/names/" + schema.name + "/" + column.name;
}

TableWriter::TableWriter(h5::Handle group, const TableSchema& schema, std::int64_t rows, ChunkEncoder& encoder)
    : group_(std::move(group)), schema_(schema), rows_(rows), encoder_(encoder), gathered_(schema.columns.size()) {
  // An open-ended table waits: if it ends within its first chunk, it is stored as any short table is.
  if (rows_ != kOpenEnded) create_datasets();
}

void TableWriter::create_datasets() {
  const hsize_t size = rows_ == kOpenEnded ? 0 : rows_;
  const hsize_t limit = rows_ == kOpenEnded ? H5S_UNLIMITED : size;
  const h5::Handle space(H5Screate_simple(1, &size, &limit));
  const h5::Handle creation(H5Pcreate(H5P_DATASET_CREATE));
  h5::check(H5Pset_obj_track_times(creation, false));
  if (rows_ != 0) {
    const hsize_t chunk_rows = chunk_rows_of(schema_, rows_);
    h5::check(H5Pset_chunk(creation, 1, &chunk_rows));
    h5::check(H5Pset_shuffle(creation));
    h5::check(H5Pset_deflate(creation, 1));
  }
  // Chunks bypass the cache, whose empty slots would still cost memory for each dataset.
  const h5::Handle access(H5Pcreate(H5P_DATASET_ACCESS));
  h5::check(H5Pset_chunk_cache(access, 0, 0, H5D_CHUNK_CACHE_W0_DEFAULT));
  for (const Column& column : schema_.columns) {
    const h5::Handle& dataset = datasets_.emplace_back(
        H5Dcreate2(group_, column.name.c_str(), h5::type_of(column), space, H5P_DEFAULT, creation, access));
    if (!column.unit.empty()) h5::write_attribute(dataset, "unit", column.unit);
    if (!column.description.empty()) h5::write_attribute(dataset, "description", column.description);
    if (h5::has_name_table(column)) h5::write_attribute(dataset, "names", name_table_path(schema_, column));
  }
}

void TableWriter::write_chunk(std::size_t column, const Chunk& chunk) {
  const hsize_t first = written_;
  h5::check(H5Dwrite_chunk(datasets_[column], H5P_DEFAULT, chunk.shuffled ? 0 : kShuffleSkipped, &first,
                           chunk.bytes.size(), chunk.bytes.data()));
}

void TableWriter::append(const PackedPiece& packed) {
  const TablePiece& piece = packed.piece;
  if (piece.table_rows != rows_ || (rows_ != kOpenEnded && piece.first_row != written_ + gathered_rows_)) {
    throw std::logic_error("the pieces of " + piece.table + " do not follow one another");
  }
  if (piece.rows == 0) return;
  if (fills_its_chunk(piece, schema_)) {
    for (std::size_t column = 0; column < datasets_.size(); ++column) write_chunk(column, packed.chunks[column]);
    written_ += piece.rows;
    return;
  }
  gather(packed);
  if (gathered_rows_ >= schema_.chunk_rows || written_ + gathered_rows_ == rows_) {
    write_gathered(std::min(gathered_rows_, schema_.chunk_rows));
  }
}

void TableWriter::gather(const PackedPiece& packed) {
  for (std::size_t column = 0; column < gathered_.size(); ++column) {
    const std::size_t width = width_of(schema_.columns[column].type);
    gathered_[column].resize((gathered_rows_ + packed.piece.rows) * width);
    if (!decode_chunk(packed.chunks[column], width, std::span(gathered_[column]).subspan(gathered_rows_ * width))) {
      throw std::logic_error("a piece of " + packed.piece.table + " does not inflate");
    }
  }
  gathered_rows_ += packed.piece.rows;
}

void TableWriter::write_gathered(std::int64_t rows) {
  if (datasets_.empty()) create_datasets();
  for (std::size_t column = 0; column < gathered_.size(); ++column) {
    const hsize_t size = written_ + rows;
    if (rows_ == kOpenEnded) h5::check(H5Dset_extent(datasets_[column], &size));
    std::vector<char>& values = gathered_[column];
    const std::size_t width = width_of(schema_.columns[column].type);
    write_chunk(column, encoder_.encode({values.data()}, width, rows, chunk_rows_of(schema_, rows_)));
    values.erase(values.begin(), values.begin() + static_cast<std::ptrdiff_t>(rows * width));
  }
  written_ += rows;
  gathered_rows_ -= rows;
}

void TableWriter::close() {
  if (rows_ != kOpenEnded && !is_full()) throw std::logic_error("a " + schema_.name + " table lacks its last rows");
  if (datasets_.empty()) {
    rows_ = gathered_rows_;
    create_datasets();
  }
  if (gathered_rows_ > 0) write_gathered(gathered_rows_);
  for (h5::Handle& dataset : datasets_) dataset.close();
  group_.close();
}

}  // namespace ranksweep::store
