// Turns blocks of a corpus into rows.
#pragma once

#include <memory>
#include <vector>

#include "jobs/runner/job.hpp"
#include "jobs/trace/prepared_scenario.hpp"

namespace ranksweep::trace {

// Several whole traces, or one of the `parts` of a single trace.
struct TraceBlock {
  std::int64_t first_trace = 0;
  std::int64_t traces = 1;
  std::int64_t part = 0;
  std::int64_t parts = 1;
};

// The schemas of a trace file, in the order that the worker refers to.
std::vector<store::TableSchema> trace_file_schemas(const Corpus& corpus);

// The arguments must outlive the worker.
std::unique_ptr<runner::Worker> make_trace_worker(const Corpus& corpus, const std::vector<TraceBlock>& blocks,
                                                  ScenarioShelf& shelf);

}  // namespace ranksweep::trace
