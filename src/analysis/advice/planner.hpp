// The best few layouts for each job of a spec.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "analysis/advice/nearby.hpp"
#include "core/search/space.hpp"
#include "core/training/estimate.hpp"
#include "core/training/run_cost.hpp"
#include "jobs/shared_search/setting_search.hpp"

namespace ranksweep::advice {

struct PlanGoal {
  int top = 5;
  double headroom = training::kUsualHeadroom;
  bool distinct = true;  // one layout for each rank grid
  bool retime = true;
  bool least_cost = false;     // else least time
  double deadline = kUnknown;  // seconds
  double budget = kUnknown;
  Leeway leeway;
  shared_search::Cores cores;
  bool hints = false;  // without leeway, look for a nearby job that is much faster
};

struct PlannedPoint {
  std::int64_t number = 0;
  parallel::Point point;
  training::DetailedEstimate detail;
  double closed_form_time = 0;  // the step time before it was simulated
  training::RunCost run;
  // Only for a job that the leeway moved: the space that `number` is of, and the job as it was given.
  std::shared_ptr<const search::Space> own_space;
  parallel::Setting given;
  double given_tokens_per_s = kUnknown;  // unknown when nothing fits there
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
  std::optional<NearbyJob> hint;
};

// The same pools, enlarged until some layout of the axes fits. Empty when no size that is tried will do.
std::optional<hardware::Cluster> smallest_that_fits(const parallel::Point& job, const search::LayoutAxes& axes,
                                                    const PlanGoal& goal);
// The fastest point of a job on its own cluster, if one takes at most `most_seconds`.
std::optional<PlannedPoint> best_layout(const parallel::Point& job, const search::LayoutAxes& axes,
                                        const PlanGoal& goal,
                                        double most_seconds = std::numeric_limits<double>::infinity());

// Throws InputError when the goal needs a price or a token count that the spec lacks.
std::vector<JobAdvice> plan_jobs(const search::Space& space, const PlanGoal& goal);
// The same, with the goal's headroom raised while a job's first layout has no room for the context and the
// communicators, as long as some layout still fits.
std::vector<JobAdvice> plan_jobs_with_room(const search::Space& space, PlanGoal& goal);

}  // namespace ranksweep::advice
