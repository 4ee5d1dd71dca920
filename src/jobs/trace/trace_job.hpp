// The `trace` command's work, as blocks that any rank can compute.
#pragma once

#include <memory>
#include <vector>

#include "io/spec/spec.hpp"
#include "jobs/runner/job.hpp"

namespace ranksweep::trace {

// Traces each legal point of the spec, or the best ones under `keep: {best: N}`, once for each combination of the
// `trace` axes. Throws InputError when the `trace` section does not suit one of the points.
// With `points` it traces those of the spec's sweep, in that order.
std::unique_ptr<runner::Job> make_trace_job(const spec::Spec& spec, const std::vector<search::ChosenPoint>& points = {},
                                            std::int64_t shards = 0);

}  // namespace ranksweep::trace
