// What a ranksweep file holds: tables of columns, one HDF5 dataset for each column. See docs/files.md.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "core/base/column.hpp"

namespace ranksweep::store {

inline constexpr std::int64_t kFormatVersion = 1;

enum class FileKind : std::uint8_t { sweep, trace };
constexpr std::array<std::string_view, 2> names_of(FileKind /*tag*/) { return {"sweep", "trace"}; }

inline constexpr std::int64_t kDefaultChunkRows = 65536;

// The columns of one kind of table. Many tables may share it, as every trace's `compute` table does.
struct TableSchema {
  std::string name;  // "results", "compute"
  std::vector<Column> columns;
  std::int64_t chunk_rows = kDefaultChunkRows;
};

using AttributeValue = std::variant<std::int64_t, double, std::string>;

// Everything in a file but its rows.
struct FileLayout {
  FileKind kind = FileKind::sweep;
  // Root attributes beside format, format_version, kind, program_version and program_revision.
  std::vector<std::pair<std::string, AttributeValue>> attributes;
  // Stored as /inputs/NAME: "spec" (the resolved spec) and "figures" (of the devices and profiles).
  std::vector<std::pair<std::string, std::string>> texts;
  std::vector<TableSchema> schemas;
};

}  // namespace ranksweep::store
