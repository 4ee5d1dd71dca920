#pragma once

#include "io/spec/spec.hpp"
#include "jobs/runner/runner.hpp"

namespace ranksweep::sweep {

// The job of `ranksweep run`. Throws InputError, with the rules to blame, when the spec has no legal point.
std::unique_ptr<runner::Job> make_sweep_job(const spec::Spec& spec, std::int64_t shards = 0);

// Runs that job, with the counting of its points shared between the ranks.
void run_sweep(const runner::RunOptions& options, const std::function<spec::Spec()>& load_spec);

}  // namespace ranksweep::sweep
