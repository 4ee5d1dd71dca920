// What the `trace` command takes: a spec, or with --from the best points of a result file.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "io/spec/spec.hpp"
#include "jobs/runner/job.hpp"

namespace ranksweep::trace {

// The last four are as in `ranksweep-report best`.
struct FromOptions {
  std::string path;
  std::optional<std::int64_t> top;
  std::string by;
  std::string where;
  std::vector<std::string> group_by;
};

// With `from.path`, the spec is the file's own, and `spec` may change its `trace` section and its profile.
std::unique_ptr<runner::Job> load_trace_job(const spec::SpecOptions& spec, const FromOptions& from,
                                            std::int64_t shards = 0);

}  // namespace ranksweep::trace
