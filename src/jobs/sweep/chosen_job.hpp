// Stores a few points that are already estimated, as `plan -o` does.
#pragma once

#include "core/training/estimate.hpp"
#include "io/spec/spec.hpp"
#include "jobs/runner/job.hpp"

namespace ranksweep::sweep {

struct EstimatedPoint {
  parallel::Point point;
  training::DetailedEstimate detail;
};

// The file has a row for each point, in order. Its spec is `spec` with the points' own settings and layout values.
std::unique_ptr<runner::Job> make_chosen_job(spec::Spec spec, const std::vector<EstimatedPoint>& points);

}  // namespace ranksweep::sweep
