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

namespace ranksweep::store {

inline constexpr std::int64_t kFormatVersion = 1;

enum class FileKind : std::uint8_t { sweep, trace };
constexpr std::array<std::string_view, 2> names_of(FileKind /*tag*/) { return {"sweep", "trace"}; }

// A `boolean` is one byte, 0 or 1.
enum class StoredType : std::uint8_t { boolean, i8, u8, i16, u16, i32, u32, i64, u64, f32, f64 };

constexpr std::size_t width_of(StoredType type) {
  constexpr std::array<std::size_t, 11> kWidths{1, 1, 1, 2, 2, 4, 4, 8, 8, 4, 8};
  return kWidths[static_cast<std::size_t>(type)];
}

constexpr bool is_real(StoredType type) { return type == StoredType::f32 || type == StoredType::f64; }

struct StoredColumn {
  std::string name;
  StoredType type = StoredType::f64;
  std::string unit;  // empty when it is not a quantity
  // Not empty for a category, whose value n means categories[n]. A one-byte category is stored as an HDF5 enum, so
  // its names must differ. A wider one is stored as an index into a table of names, which may be any text.
  std::vector<std::string> categories;
  std::string description;  // for people who open the file with other tools; the reader leaves it empty
};

inline constexpr std::int64_t kDefaultChunkRows = 65536;

// The columns of one kind of table. Many tables may share it, as every trace's `compute` table does.
struct TableSchema {
  std::string name;  // "results", "compute"
  std::vector<StoredColumn> columns;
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
