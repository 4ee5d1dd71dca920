#pragma once

#include "core/search/space.hpp"
#include "io/spec/spec.hpp"
#include "jobs/runner/job.hpp"

namespace ranksweep::sweep {

// The job of `ranksweep run`. Throws InputError, with the rules to blame, when the spec has no legal point.
std::unique_ptr<runner::Job> make_sweep_job(const spec::Spec& spec, std::int64_t shards = 0);

// Shows progress where counting takes long, and heeds a signal.
search::Space counted_space(const search::Sweep& sweep);

}  // namespace ranksweep::sweep
