// Some columns and rows of a stored table, into memory that the caller provides.
#pragma once

#include "io/store/reader.hpp"
#include "io/tables/where.hpp"

namespace ranksweep::datasets {

class StoredColumns {
 public:
  // Without `names`, every column. Throws InputError for an unknown one, or for a bad expression.
  StoredColumns(store::StoredTable table, const std::optional<std::vector<std::string>>& names, std::string_view where);

  const std::vector<Column>& columns() const { return columns_; }
  std::int64_t stored_rows() const { return table_.rows(); }

  // Chooses those of the rows from `first` up to `end` that pass the filter, and returns how many do.
  std::int64_t select(std::int64_t first, std::int64_t end);
  // Their numbers; empty when there is no filter.
  const std::vector<std::int64_t>& passed() const { return passed_; }
  // Fills `values` with the chosen rows of one of `columns()`, in its own type. It skips chunks that have none.
  void read(std::size_t column, std::span<std::byte> values);

 private:
  template <typename Stored, typename Wide>
  void read_as(store::ColumnReader& reader, std::span<Stored> values) const;

  store::StoredTable table_;
  std::vector<Column> columns_;
  std::optional<tables::Where> where_;
  std::int64_t first_ = 0;
  std::int64_t count_ = 0;
  std::vector<std::int64_t> passed_;
};

}  // namespace ranksweep::datasets
