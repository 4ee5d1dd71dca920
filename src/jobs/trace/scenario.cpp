#include "jobs/trace/scenario.hpp"

#include <fmt/core.h>

#include "io/text/errors.hpp"
#include "io/text/text.hpp"

namespace ranksweep::trace {

double count_combinations(const spec::FabricSpec& spec) {
  if (!spec.is_given()) return 1;
  double count = 1.0 * spec.fabrics.size() * spec.placements.size();
  for (const spec::JobSpec& job : spec.jobs)
    count *= 1.0 * std::max<std::size_t>(1, job.placements.size()) * job.starts.size();
  return count;
}

Scenario make_scenario(const spec::FabricSpec& spec, std::int64_t combination, const hardware::Cluster& machine,
                       const std::vector<const hardware::Cluster*>& parts, std::int64_t seed) {
  const auto take = [&](const auto& axis) {
    auto value = axis[combination % axis.size()];
    combination /= std::ssize(axis);
    return value;
  };
  Scenario scenario{.machine = &machine, .jobs = std::vector<Scenario::Job>(parts.size(), {"job"})};
  for (std::size_t index = spec.jobs.size(); index-- > 0;) {
    Scenario::Job& job = scenario.jobs[index];
    job.name = spec.jobs[index].name;
    job.start = take(spec.jobs[index].starts);
    if (!spec.jobs[index].placements.empty()) job.placement = take(spec.jobs[index].placements);
  }
  const fabric::Placement usual = take(spec.placements);
  scenario.fabric = fabric::with_leaf_size(take(spec.fabrics), machine);

  std::vector<fabric::Request> requests;
  for (std::size_t index = 0; index < parts.size(); ++index) {
    if (spec.jobs.empty() || spec.jobs[index].placements.empty()) scenario.jobs[index].placement = usual;
    int pool = spec.jobs.empty() ? 0 : spec.jobs[index].pool;
    for (const hardware::Pool& part : parts[index]->pools)
      requests.push_back(fabric::request_for(pool++, part, scenario.jobs[index].placement));
  }
  std::vector<std::vector<int>> placed = fabric::place(machine, scenario.fabric.nodes_per_leaf, requests, seed);
  for (std::size_t index = 0; index < requests.size(); ++index) {
    Scenario::Job& job = scenario.jobs[spec.jobs.empty() ? 0 : index];
    if (std::ssize(placed[index]) < requests[index].nodes) {
      throw text::InputError(fmt::format(
          "job '{}' does not fit when it is {}: it needs {} of one rack at a time, and the other jobs leave no more "
          "such racks; put the larger jobs first, or list the nodes",
          job.name, name_of(job.placement.policy),
          text::counted(std::min(requests[index].nodes_per_domain, requests[index].nodes), "node")));
    }
    job.nodes.push_back(std::move(placed[index]));
  }
  return scenario;
}

RankSites sites_of(const Scenario::Job& job, const hardware::Cluster& part, const parallel::RankGrid& grid,
                   const fabric::Topology& topology) {
  RankSites sites;
  std::vector<int> seen(part.pools.size());
  for (int rank = 0; rank < grid.size(); ++rank) {
    const int pool = grid.place(rank).pool;
    const int index = seen[pool]++;
    const int per_node = part.pools[pool].gpus_per_node;
    sites.nodes.push_back(job.nodes[pool][index / per_node]);
    sites.cards.push_back(topology.card_of(sites.nodes.back(), index % per_node));
    sites.leaves.push_back(topology.leaf_of(sites.cards.back()));
  }
  return sites;
}

}  // namespace ranksweep::trace
