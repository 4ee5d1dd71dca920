#pragma once

#include "io/format/table.hpp"

namespace ranksweep::runner {

// One object in JSON, and a table of one row in the other formats.
inline std::string render_record(const format::Value::Object& record, format::Format format) {
  if (format == format::Format::json) return format::to_json(record) + "\n";
  format::Table table{.rows = {{}}};
  for (const auto& [key, value] : record) {
    table.columns.push_back({key});
    table.rows.front().push_back(value);
  }
  return format::render(table, format);
}

}  // namespace ranksweep::runner
