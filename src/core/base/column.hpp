// A column of a table, the same in memory and in a file.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>
#include <vector>

#include "core/base/enum_names.hpp"

namespace ranksweep::inline base {

// A `boolean` is one byte, 0 or 1.
enum class ColumnType : std::uint8_t { boolean, i8, u8, i16, u16, i32, u32, i64, u64, f32, f64 };

constexpr std::size_t width_of(ColumnType type) {
  constexpr std::array<std::size_t, 11> kWidths{1, 1, 1, 2, 2, 4, 4, 8, 8, 4, 8};
  return kWidths[index_of(type)];
}
constexpr bool is_real(ColumnType type) { return type == ColumnType::f32 || type == ColumnType::f64; }

struct Column {
  std::string name;
  ColumnType type = ColumnType::f64;
  std::string unit;  // empty when it is not a quantity
  // Not empty for a category, whose value n means categories[n]. A one-byte category is stored as an HDF5 enum, so
  // its names must differ. A wider one is stored as an index into a table of names, which may be any text.
  std::vector<std::string> categories;
  std::string description;  // for people who open a file with other tools
};

// The column that holds values of type T: a flag, an enum, a double, or a signed integer of 16 bits or more.
template <typename T>
Column column_of(std::string_view name, std::string_view unit, std::string_view description = {}) {
  Column column{.name = std::string(name), .unit = std::string(unit), .description = std::string(description)};
  if constexpr (std::is_enum_v<T>) {
    column.type = ColumnType::u8;
    for (const std::string_view category : names_of(T{})) column.categories.emplace_back(category);
  } else if constexpr (std::is_same_v<T, bool>) {
    column.type = ColumnType::boolean;
  } else if constexpr (!std::is_same_v<T, double>) {
    column.type = sizeof(T) == 2 ? ColumnType::i16 : sizeof(T) == 4 ? ColumnType::i32 : ColumnType::i64;
  }
  return column;
}

// Calls `visit(T{})`, where T is how the type's values are held in memory.
template <typename Visit>
auto visit_column_type(ColumnType type, Visit visit) {
  switch (type) {
    case ColumnType::boolean:
    case ColumnType::u8: return visit(std::uint8_t{});
    case ColumnType::i8: return visit(std::int8_t{});
    case ColumnType::i16: return visit(std::int16_t{});
    case ColumnType::u16: return visit(std::uint16_t{});
    case ColumnType::i32: return visit(std::int32_t{});
    case ColumnType::u32: return visit(std::uint32_t{});
    case ColumnType::i64: return visit(std::int64_t{});
    case ColumnType::u64: return visit(std::uint64_t{});
    case ColumnType::f32: return visit(float{});
    case ColumnType::f64: break;
  }
  return visit(double{});
}

// One column's values, packed, in the column's type.
struct ColumnValues {
  const void* data = nullptr;
  bool constant = false;  // `data` holds one value, which every row has

  // The value, or its index into the column's categories.
  double number(ColumnType type, std::size_t row) const {
    return visit_column_type(type, [&]<typename T>(T /*tag*/) {
      return static_cast<double>(static_cast<const T*>(data)[constant ? 0 : row]);
    });
  }
};

}  // namespace ranksweep::inline base
