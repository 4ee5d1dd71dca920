#include "sweep/results_table.hpp"

namespace ranksweep {
namespace {

StoredType stored_type(ResultType type) {
  switch (type) {
    case ResultType::flag: return StoredType::boolean;
    case ResultType::category: return StoredType::u8;
    case ResultType::text:
    case ResultType::int32: return StoredType::i32;
    case ResultType::int64: return StoredType::i64;
    case ResultType::real: break;
  }
  return StoredType::f64;
}

}  // namespace

std::vector<std::pair<std::string, std::string>> stored_texts(const Spec& spec) {
  return {{"spec", spec.resolved_text}, {"figures", spec.figures_text}};
}

TableSchema results_schema(const Sweep& sweep, std::int64_t chunk_rows) {
  TableSchema schema{.name = "results", .chunk_rows = chunk_rows};
  for (const ResultColumn& column : result_columns(sweep)) {
    schema.columns.push_back({column.name, stored_type(column.type), column.unit, column.names, column.meaning});
  }
  return schema;
}

std::vector<ColumnValues> stored_values(std::span<const ResultValues> columns) {
  std::vector<ColumnValues> stored;
  stored.reserve(columns.size());
  for (const ResultValues& column : columns) stored.push_back({column.data, column.constant});
  return stored;
}

}  // namespace ranksweep
