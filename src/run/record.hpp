#pragma once

#include "output/table.hpp"

namespace ranksweep {

// One object in JSON, and a table of one row in the other formats.
inline std::string render_record(const Value::Object& record, Format format) {
  if (format == Format::json) return to_json(record) + "\n";
  Table table{.rows = {{}}};
  for (const auto& [key, value] : record) {
    table.columns.push_back({key});
    table.rows.front().push_back(value);
  }
  return render(table, format);
}

}  // namespace ranksweep
