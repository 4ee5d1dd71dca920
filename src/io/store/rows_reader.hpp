#pragma once

#include <fmt/core.h>

#include <algorithm>

#include "core/timeline/tables.hpp"
#include "io/store/reader.hpp"
#include "io/text/errors.hpp"

namespace ranksweep::store {

// Reads any range of one table's rows.
template <typename Rows>
class RowsReader {
 public:
  // The file may lack the column `later`, which then reads as 0.
  RowsReader(const ResultFile& file, const std::string& path, std::string_view later = {})
      : file_(file), table_(file.table(path)), lacking_(table_.find(later) == nullptr ? later : "") {
    const Rows none;
    Rows::columns(
        [&](std::string_view name, auto /*unit*/, const auto& column) {
          if (name != lacking_) open(name, column);
        },
        none);
  }

  const StoredTable& table() const { return table_; }

  void read(std::int64_t first, std::int64_t count, Rows& rows) {
    require(first >= 0 && count >= 0 && first <= table_.rows() - count, "the index points outside it");
    timeline::resize_rows(rows, count);
    if (count == 0) return;
    auto source = sources_.begin();
    Rows::columns(
        [&](std::string_view name, auto /*unit*/, auto& column) {
          if (name != lacking_) fill(*source++, first, column);
        },
        rows);
  }

  Rows all() {
    Rows rows;
    read(0, table_.rows(), rows);
    return rows;
  }

  void require(bool holds, std::string_view fault) const {
    if (!holds) throw text::InputError(fmt::format("{}: {} is damaged: {}", file_.path(), table_.path(), fault));
  }

  template <typename Value>
  void require_within(const std::vector<Value>& column, std::int64_t least, std::int64_t most,
                      std::string_view fault) const {
    require(std::ranges::all_of(column, [&](Value value) { return value >= least && value <= most; }), fault);
  }

 private:
  struct OpenColumn {
    ColumnReader reader;
    std::vector<std::uint8_t> codes;  // an enum's values by the file's, which go by name
  };

  template <typename Value>
  void open(std::string_view name, const std::vector<Value>& /*column*/) {
    OpenColumn& source = sources_.emplace_back(OpenColumn{table_.column(name), {}});
    if constexpr (std::is_enum_v<Value>) {
      for (const std::string& category : source.reader.info().categories) {
        const std::optional<Value> value = enum_named<Value>(category);
        require(value.has_value(), fmt::format("'{}' is not a known {}", category, name));
        source.codes.push_back(static_cast<std::uint8_t>(*value));
      }
      require(!source.codes.empty(), fmt::format("{} is not an enum", name));
    }
  }

  template <typename Value>
  void fill(OpenColumn& source, std::int64_t first, std::vector<Value>& column) {
    if constexpr (std::is_same_v<Value, double> || std::is_same_v<Value, std::int64_t>) {
      source.reader.read(first, column);
    } else {
      wide_.resize(column.size());
      source.reader.read(first, wide_);
      std::ranges::transform(wide_, column.begin(), [&](std::int64_t value) {
        return static_cast<Value>(std::is_enum_v<Value> ? source.codes[value] : value);
      });
    }
  }

  const ResultFile& file_;
  StoredTable table_;
  std::string_view lacking_;
  std::vector<OpenColumn> sources_;
  std::vector<std::int64_t> wide_;
};

}  // namespace ranksweep::store
