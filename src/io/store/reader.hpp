// Reads sweep and trace files. Every call throws InputError, naming the file, when it is not a ranksweep file, is of a
// newer format, or is truncated or corrupted; damage never reads as zeros. Use these classes from one thread at a time.
// They are cheap to move, and each keeps the file open, so a table or a column may outlive its ResultFile.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/store/schema.hpp"

namespace ranksweep::store {

namespace h5 {
struct OpenFile;
}
class ShardSet;

// Streams one column. It keeps the last chunk that it inflated, so reading in order is fast in pieces of any size.
class ColumnReader {
 public:
  ColumnReader(std::shared_ptr<h5::OpenFile> file, const std::string& path);
  // For a column that the file lacks: every row has that value.
  ColumnReader(std::shared_ptr<h5::OpenFile> file, Column info, std::int64_t rows, double value);
  // For a column of /results, through all shards.
  ColumnReader(std::shared_ptr<const ShardSet> shards, Column info);
  ColumnReader(ColumnReader&&) noexcept;
  ColumnReader& operator=(ColumnReader&&) noexcept;
  ~ColumnReader();

  const Column& info() const;
  std::int64_t rows() const;
  // Pieces of this many rows, starting at a multiple of it, inflate each chunk once.
  std::int64_t chunk_rows() const;

  // Fills `values` from row `first` on. A boolean gives 0 or 1, and a category a checked index into its names.
  void read(std::int64_t first, std::span<double> values);
  // For any column but a real one.
  void read(std::int64_t first, std::span<std::int64_t> values);

  // The whole column, for small tables.
  std::vector<double> all_reals();
  std::vector<std::int64_t> all_integers();

 private:
  friend class StoredTable;
  void add_to_each(std::int64_t offset);

  struct State;
  std::unique_ptr<State> state_;
};

// A group of columns of equal length.
class StoredTable {
 public:
  StoredTable(std::shared_ptr<h5::OpenFile> file, std::string path);

  const std::string& path() const { return path_; }
  std::int64_t rows() const { return rows_; }
  // In the order in which they were declared.
  const std::vector<Column>& columns() const { return columns_; }
  // Null when there is no such column.
  const Column* find(std::string_view name) const;
  // Throws InputError with the nearest name when there is no such column.
  ColumnReader column(std::string_view name) const;

 private:
  friend class ResultFile;
  void imply_later_keys();

  std::shared_ptr<h5::OpenFile> file_;
  std::string path_;
  std::int64_t rows_ = 0;
  std::vector<Column> columns_;
  std::vector<double> implied_;  // the values of the last columns, which the file does not have
  // Of a sharded file: the table is in one shard, or without `shard_` in all.
  std::shared_ptr<const ShardSet> shards_;
  std::optional<std::size_t> shard_;
};

class ResultFile {
 public:
  // A file that names shards reads as one that holds all their rows.
  explicit ResultFile(const std::string& path);
  // It follows no names of shards.
  struct Alone {};
  ResultFile(const std::string& path, Alone /*tag*/);

  bool is_sharded() const { return shards_ != nullptr; }
  // Quicker than through the table.
  std::int64_t result_rows() const;
  // Likewise. It must be one that the file stores.
  ColumnReader result_column(const std::string& name) const;

  const std::string& path() const;
  FileKind kind() const { return kind_; }

  // The root attributes: format, format_version, kind, program_version, program_revision and those of the job.
  const std::vector<std::pair<std::string, AttributeValue>>& attributes() const { return attributes_; }
  std::optional<AttributeValue> attribute(std::string_view name) const;

  // The texts under /inputs, such as "spec".
  std::vector<std::string> text_names() const;
  std::optional<std::string> text(const std::string& name) const;

  // `path` is "/results" or "/traces/0/compute". A trace file has one trace for each row of /results.
  bool has_table(const std::string& path) const;
  // The results of an earlier release also have a column for each later key, with the value that the release implied.
  StoredTable table(const std::string& path) const;
  // The names in a group, in the order written: members("/traces/0") gives compute, messages and so on.
  std::vector<std::string> members(const std::string& group) const;
  // The path of every table.
  std::vector<std::string> tables() const;

  // Reads every column of every table, and so finds damage anywhere in the file.
  void verify() const;

 private:
  std::shared_ptr<h5::OpenFile> file_;
  std::shared_ptr<const ShardSet> shards_;
  FileKind kind_ = FileKind::sweep;
  std::vector<std::pair<std::string, AttributeValue>> attributes_;
};

// Whether the file starts as HDF5 files do, for commands that also take other formats.
bool looks_like_hdf5(const std::string& path);

}  // namespace ranksweep::store
