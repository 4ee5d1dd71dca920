// The best few layouts for each job of a spec.
#pragma once

#include <optional>
#include <vector>

#include "core/search/space.hpp"
#include "core/training/estimate.hpp"
#include "core/training/run_cost.hpp"

namespace ranksweep::advice {

struct PlanGoal {
  int top = 5;
  // The allocator's reserve was 3% to 8% above the allocated tensors in the measured runs.
  double headroom = 0.08;
  bool distinct = true;  // one layout for each rank grid
  bool retime = true;
  bool least_cost = false;     // else least time
  double deadline = kUnknown;  // seconds
  double budget = kUnknown;
};

struct PlannedPoint {
  std::int64_t number = 0;
  parallel::Point point;
  training::DetailedEstimate detail;
  double closed_form_time = 0;  // the step time before it was simulated
  training::RunCost run;
};

// One pool of a mixed cluster, by itself.
struct PoolAlone {
  hardware::Pool pool;
  double tokens_per_s = kUnknown;  // unknown when nothing fits on it
};

struct ClusterMiss {
  PlannedPoint nearest;
  std::optional<hardware::Cluster> smallest_that_fits;  // the same pools, enlarged
};

// One model and training, over all the spec's clusters.
struct JobAdvice {
  parallel::Setting setting;           // with the first cluster
  std::vector<PlannedPoint> layouts;   // best first
  std::vector<PlannedPoint> excluded;  // by the deadline or the budget
  std::vector<PoolAlone> pools_alone;  // of the best layout's cluster, when that is mixed
  std::optional<ClusterMiss> miss;     // when no layout fits, though some are legal
};

// Throws InputError when the goal needs a price or a token count that the spec lacks.
std::vector<JobAdvice> plan_jobs(const search::Space& space, const PlanGoal& goal);

}  // namespace ranksweep::advice
