#include "jobs/sweep/results_table.hpp"

namespace ranksweep::sweep {
namespace {

store::StoredType stored_type(search::ResultType type) {
  switch (type) {
    case search::ResultType::flag: return store::StoredType::boolean;
    case search::ResultType::category: return store::StoredType::u8;
    case search::ResultType::text:
    case search::ResultType::int32: return store::StoredType::i32;
    case search::ResultType::int64: return store::StoredType::i64;
    case search::ResultType::real: break;
  }
  return store::StoredType::f64;
}

}  // namespace

std::vector<std::pair<std::string, std::string>> stored_texts(const spec::Spec& spec) {
  return {{"spec", spec.resolved_text}, {"figures", spec.figures_text}};
}

store::TableSchema results_schema(const search::Sweep& sweep, std::int64_t chunk_rows) {
  store::TableSchema schema{.name = "results", .chunk_rows = chunk_rows};
  for (const search::ResultColumn& column : search::result_columns(sweep)) {
    schema.columns.push_back({column.name, stored_type(column.type), column.unit, column.names, column.meaning});
  }
  return schema;
}

std::vector<store::ColumnValues> stored_values(std::span<const search::ResultValues> columns) {
  std::vector<store::ColumnValues> stored;
  stored.reserve(columns.size());
  for (const search::ResultValues& column : columns) stored.push_back({column.data, column.constant});
  return stored;
}

}  // namespace ranksweep::sweep
