#pragma once

#include "run/job.hpp"
#include "spec/spec.hpp"

namespace ranksweep {

// The job of `ranksweep run`. Throws InputError, with the rules to blame, when the spec has no legal point.
std::unique_ptr<Job> make_sweep_job(const Spec& spec);

}  // namespace ranksweep
