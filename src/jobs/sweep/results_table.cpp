#include "jobs/sweep/results_table.hpp"

namespace ranksweep::sweep {

std::vector<std::pair<std::string, std::string>> stored_texts(const spec::Spec& spec) {
  return {{"spec", spec.resolved_text}, {"figures", spec.figures_text}};
}

store::TableSchema results_schema(const search::Sweep& sweep, std::int64_t chunk_rows) {
  return {.name = "results", .columns = search::result_columns(sweep), .chunk_rows = chunk_rows};
}

}  // namespace ranksweep::sweep
