// The `trace` command's work, as blocks that any rank can compute.
#pragma once

#include <memory>
#include <vector>

#include "run/job.hpp"
#include "spec/spec.hpp"

namespace ranksweep {

// Traces each legal point of the spec, or the best ones under `keep: {best: N}`, once for each combination of the
// `trace` axes. Throws InputError when the `trace` section does not suit one of the points.
std::unique_ptr<Job> make_trace_job(const Spec& spec);

// The same for these points of the spec's sweep, by number and in this order.
std::unique_ptr<Job> make_trace_job(const Spec& spec, const std::vector<std::int64_t>& points);

}  // namespace ranksweep
