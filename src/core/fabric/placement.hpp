// Which of a cluster's nodes each job gets.
#pragma once

#include <span>

#include "core/fabric/fabric.hpp"
#include "core/hardware/cluster.hpp"

namespace ranksweep::fabric {

enum class Policy : std::uint8_t { packed, spread, random, nodes };
constexpr std::array<std::string_view, 4> names_of(Policy /*tag*/) { return {"packed", "spread", "random", "nodes"}; }

struct Placement {
  Policy policy = Policy::packed;
  std::vector<int> nodes;  // for Policy::nodes, in the order of the ranks

  bool operator==(const Placement&) const = default;
};

// Whole nodes of one pool.
struct Request {
  int pool = 0;
  int nodes = 0;
  int nodes_per_domain = 1;  // each run of so many lies in a link domain of its own
  Placement placement;
};

// `part` is the job's share of the cluster's pool with that index.
Request request_for(int pool, const hardware::Pool& part, const Placement& placement);

// Of the pool with that index; one more gives the count of all nodes.
int first_node(const hardware::Cluster& cluster, int pool);
int nodes_per_domain(const hardware::Pool& pool);

// The nodes of each request, which are too few where there is no room. Listed nodes are taken first and as they are,
// and then the other requests are served in order.
std::vector<std::vector<int>> place(const hardware::Cluster& cluster, int nodes_per_leaf,
                                    std::span<const Request> requests, std::int64_t seed);

}  // namespace ranksweep::fabric
