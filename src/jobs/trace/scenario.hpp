// One combination of the axes of `fabric` and `jobs`, and where it puts the jobs.
#pragma once

#include "core/fabric/topology.hpp"
#include "core/parallel/rank_grid.hpp"
#include "io/spec/fabric_spec.hpp"

namespace ranksweep::trace {

// Without `jobs` it has one job, on the whole cluster.
struct Scenario {
  struct Job {
    std::string name;
    fabric::Placement placement;
    double start = 0;                     // seconds
    std::vector<std::vector<int>> nodes;  // for each pool of the job's own cluster
  };

  const hardware::Cluster* machine = nullptr;
  fabric::Fabric fabric;  // with its leaf size
  std::vector<Job> jobs;
};

double count_combinations(const spec::FabricSpec& spec);

// Combinations go by fabric, then by its placement, then by each job's placement and start. `parts` are the jobs' own
// clusters. Throws InputError when a job finds no room.
Scenario make_scenario(const spec::FabricSpec& spec, std::int64_t combination, const hardware::Cluster& machine,
                       const std::vector<const hardware::Cluster*>& parts, std::int64_t seed);

struct RankSites {
  std::vector<std::int32_t> nodes, cards, leaves;
};

RankSites sites_of(const Scenario::Job& job, const hardware::Cluster& part, const parallel::RankGrid& grid,
                   const fabric::Topology& topology);

}  // namespace ranksweep::trace
