#include "io/store/column_type.hpp"

#include <fmt/core.h>

namespace ranksweep::store::h5 {
namespace {

const std::vector<std::string>& boolean_names() {
  static const std::vector<std::string> names{"FALSE", "TRUE"};
  return names;
}

ColumnType number_type(hid_t type, const std::string& column) {
  const Handle native(H5Tget_native_type(type, H5T_DIR_ASCEND));
  for (auto index = static_cast<int>(ColumnType::i8); index <= static_cast<int>(ColumnType::f64); ++index) {
    if (check(H5Tequal(native, native_type(static_cast<ColumnType>(index)))) > 0) return static_cast<ColumnType>(index);
  }
  throw Error(fmt::format("column '{}' does not hold numbers or categories", column));
}

std::vector<std::string> enum_names(hid_t type, hid_t base) {
  constexpr std::int64_t kLargestValue = 65535;
  std::vector<std::string> names;
  const int count = check(H5Tget_nmembers(type));
  for (int member = 0; member < count; ++member) {
    std::int64_t value = 0;
    check(H5Tget_member_value(type, member, &value));
    check(H5Tconvert(base, H5T_NATIVE_INT64, 1, &value, nullptr, H5P_DEFAULT));
    if (value < 0 || value > kLargestValue) throw Error(fmt::format("an enum has the value {}", value));
    char* name = H5Tget_member_name(type, member);
    if (name == nullptr) throw_last_error();
    if (names.size() <= static_cast<std::size_t>(value)) names.resize(value + 1);
    names[value] = name;
    H5free_memory(name);
  }
  return names;
}

}  // namespace

Handle type_of(const Column& column) {
  const std::vector<std::string>& names = column.type == ColumnType::boolean ? boolean_names() : column.categories;
  if (names.empty() || has_name_table(column)) return Handle(H5Tcopy(native_type(column.type)));
  Handle type(H5Tenum_create(native_type(column.type)));
  for (std::size_t index = 0; index < names.size(); ++index) {
    const auto value = static_cast<std::uint8_t>(index);
    check(H5Tenum_insert(type, names[index].c_str(), &value));
  }
  return type;
}

Column describe_column(hid_t file, hid_t dataset, std::string name) {
  Column column{.name = std::move(name),
                .unit = read_string_attribute(dataset, "unit"),
                .description = read_string_attribute(dataset, "description")};
  const Handle type(H5Dget_type(dataset));
  if (H5Tget_class(type) == H5T_ENUM) {
    const Handle base(H5Tget_super(type));
    column.type = number_type(base, column.name);
    column.categories = enum_names(type, base);
    if (column.categories == boolean_names() && width_of(column.type) == 1) {
      column.type = ColumnType::boolean;
      column.categories.clear();
    }
    return column;
  }
  column.type = number_type(type, column.name);
  const std::string names = read_string_attribute(dataset, "names");
  if (!names.empty() && !is_real(column.type)) column.categories = read_strings(file, names);
  return column;
}

std::int64_t length_of(hid_t dataset) {
  const Handle space(H5Dget_space(dataset));
  if (check(H5Sget_simple_extent_ndims(space)) != 1) throw Error("a column is not one-dimensional");
  return check(H5Sget_simple_extent_npoints(space));
}

}  // namespace ranksweep::store::h5
