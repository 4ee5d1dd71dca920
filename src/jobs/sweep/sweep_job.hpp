#pragma once

#include "io/spec/spec.hpp"
#include "jobs/runner/job.hpp"

namespace ranksweep::sweep {

// The job of `ranksweep run`. Throws InputError, with the rules to blame, when the spec has no legal point.
std::unique_ptr<runner::Job> make_sweep_job(const spec::Spec& spec);

}  // namespace ranksweep::sweep
