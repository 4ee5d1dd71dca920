// The two ways of filling /results. The space and the plan must outlive a worker.
#pragma once

#include "core/search/space.hpp"
#include "jobs/runner/job.hpp"

namespace ranksweep::sweep {

// Block n is the points from n * block_points on.
std::unique_ptr<runner::Worker> make_keep_all_worker(const search::Space& space, const runner::JobPlan& plan,
                                                     std::int64_t block_points);

// Block n is the settings from first_settings[n] up to first_settings[n + 1].
std::unique_ptr<runner::Worker> make_keep_best_worker(const search::Space& space, const runner::JobPlan& plan,
                                                      const std::vector<std::int64_t>& first_settings);

}  // namespace ranksweep::sweep
