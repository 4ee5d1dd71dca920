// What the `trace` command takes: a spec, or with --from the best points of a result file.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "run/job.hpp"
#include "spec/spec.hpp"

namespace ranksweep {

// The last four are as in `ranksweep-report best`.
struct FromOptions {
  std::string path;
  std::optional<std::int64_t> top;
  std::string by;
  std::string where;
  std::vector<std::string> group_by;
};

// Adds --from, --top, --by, --where and --group-by.
void add_from_options(Command& command, FromOptions& options);

// With `from.path`, the spec is the file's own, and `spec` may change its `trace` section and its profile.
std::unique_ptr<Job> load_trace_job(const SpecOptions& spec, const FromOptions& from);

}  // namespace ranksweep
