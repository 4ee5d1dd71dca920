// The rows of a trace file's /results: a sweep's columns, a trace's, and under a fabric the job's and the fabric's.
#pragma once

#include "core/search/result_rows.hpp"
#include "io/store/rows.hpp"
#include "io/store/schema.hpp"
#include "jobs/trace/prepared_scenario.hpp"

namespace ranksweep::trace {

store::TableSchema trace_results_schema(const Corpus& corpus);

// Each thread needs its own.
class TraceResults {
 public:
  explicit TraceResults(const Corpus& corpus);

  // `schema` is the index of the one above, and `nanos` when the trace's last event ends.
  void write(PreparedScenario& scenario, std::int64_t trace, std::int64_t nanos, std::size_t schema,
             store::RowSink& sink);

 private:
  const Corpus& corpus_;
  search::ResultRows evaluator_;
  std::vector<Column> columns_;  // under a fabric
};

}  // namespace ranksweep::trace
