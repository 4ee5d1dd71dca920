// How a trace's tables are stored.
#pragma once

#include <string>
#include <type_traits>
#include <vector>

#include "core/timeline/tables.hpp"
#include "io/store/rows.hpp"
#include "io/store/schema.hpp"

namespace ranksweep::store {

template <typename Rows>
std::string trace_table_path(std::int64_t trace) {
  return "/traces/" + std::to_string(trace) + "/" + std::string(Rows::kName);
}

template <typename Rows>
std::string scenario_table_path(std::int64_t scenario) {
  return "/scenarios/" + std::to_string(scenario) + "/" + std::string(Rows::kName);
}

template <typename Rows>
TableSchema schema_of() {
  TableSchema schema{std::string(Rows::kName)};
  const Rows none;
  Rows::columns(
      [&]<typename Value>(std::string_view name, std::string_view unit, const std::vector<Value>& /*column*/) {
        schema.columns.push_back(column_of<Value>(name, unit));
      },
      none);
  return schema;
}

template <typename Rows>
std::vector<ColumnValues> values_of(const Rows& rows) {
  std::vector<ColumnValues> values;
  Rows::columns([&](auto /*name*/, auto /*unit*/, const auto& column) { values.push_back({column.data()}); }, rows);
  return values;
}

}  // namespace ranksweep::store
