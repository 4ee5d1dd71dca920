#include "core/fabric/placement.hpp"

#include "core/base/hash.hpp"

namespace ranksweep::fabric {
namespace {

// Link domains are named by their first nodes.
std::vector<int> take_nodes(const Request& request, std::span<const int> domains, int domain_nodes, int end_node,
                            int nodes_per_leaf, std::vector<bool>& is_taken) {
  std::vector<int> nodes;
  std::vector<bool> is_used(domains.size());
  std::size_t at = 0;
  for (std::size_t misses = 0; std::ssize(nodes) < request.nodes && misses < domains.size(); at %= domains.size()) {
    const int wanted = std::min(request.nodes_per_domain, request.nodes - static_cast<int>(nodes.size()));
    std::vector<int> free;
    for (int node = domains[at]; node < std::min(end_node, domains[at] + domain_nodes); ++node) {
      if (!is_taken[node] && std::ssize(free) < wanted) free.push_back(node);
    }
    if (is_used[at] || std::ssize(free) < wanted) {
      ++misses;
      ++at;
      continue;
    }
    misses = 0;
    is_used[at++] = true;
    for (const int node : free) is_taken[nodes.emplace_back(node)] = true;
    if (request.placement.policy != Policy::spread) continue;
    while (at < domains.size() && domains[at] / nodes_per_leaf == free.front() / nodes_per_leaf) ++at;
  }
  return nodes;
}

}  // namespace

int nodes_per_domain(const hardware::Pool& pool) { return std::max(1, pool.domain_size() / pool.gpus_per_node); }

Request request_for(int pool, const hardware::Pool& part, const Placement& placement) {
  return {pool, ceil_div(part.gpus, part.gpus_per_node), nodes_per_domain(part), placement};
}

int first_node(const hardware::Cluster& cluster, int pool) {
  int nodes = 0;
  for (int index = 0; index < pool; ++index)
    nodes += ceil_div(cluster.pools[index].gpus, cluster.pools[index].gpus_per_node);
  return nodes;
}

std::vector<std::vector<int>> place(const hardware::Cluster& cluster, int nodes_per_leaf,
                                    std::span<const Request> requests, std::int64_t seed) {
  std::vector<bool> is_taken(first_node(cluster, static_cast<int>(cluster.pools.size())));
  for (const Request& request : requests) {
    for (const int node : request.placement.nodes) is_taken[node] = true;
  }
  std::vector<std::vector<int>> placed;
  for (const Request& request : requests) {
    if (request.placement.policy == Policy::nodes) {
      placed.push_back(request.placement.nodes);
      continue;
    }
    const int domain_nodes = nodes_per_domain(cluster.pools[request.pool]);
    const int end = first_node(cluster, request.pool + 1);
    std::vector<int> domains;
    for (int node = first_node(cluster, request.pool); node < end; node += domain_nodes) domains.push_back(node);
    if (request.placement.policy == Policy::random) {
      const std::uint64_t key = absorb(absorb(1, seed), std::ssize(placed));
      std::ranges::sort(domains, {}, [key](int node) { return absorb(key, node); });
    }
    placed.push_back(take_nodes(request, domains, domain_nodes, end, nodes_per_leaf, is_taken));
  }
  return placed;
}

}  // namespace ranksweep::fabric
