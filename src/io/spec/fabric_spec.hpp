// The `fabric:` and `jobs:` sections of a spec. Lists are axes, but for the failures and the jobs themselves.
#pragma once

#include "core/fabric/placement.hpp"
#include "core/search/sweep.hpp"

namespace ranksweep::spec {

struct JobSpec {
  std::string name;
  int pool = 0;
  std::vector<fabric::Placement> placements;  // empty: the fabric's
  std::vector<double> starts{0};              // seconds
  parallel::Layout layout;                    // as it was given
  std::vector<search::ChosenPoint> points;    // of the spec's sweep: one for each machine
};

inline constexpr int kUsualLoadIntervals = 100;

struct FabricSpec {
  std::vector<fabric::Fabric> fabrics;  // empty: the spec has none
  std::vector<fabric::Placement> placements{{}};
  std::vector<fabric::Failure> failures;
  int load_intervals = kUsualLoadIntervals;
  // With jobs, the sweep holds what they train and their parts of these clusters, and only their points have a meaning.
  std::vector<JobSpec> jobs;
  std::vector<hardware::Cluster> machines;

  bool is_given() const { return !fabrics.empty(); }
};

}  // namespace ranksweep::spec
