// A fabric's cables on one cluster, and the paths between its cards.
#pragma once

#include <span>

#include "core/fabric/fabric.hpp"
#include "core/hardware/cluster.hpp"

namespace ranksweep::fabric {

// Where it has no nodes_per_leaf: the first pool's gpus_per_leaf, or else the 32 cards that half of a 64-port switch
// takes.
Fabric with_leaf_size(Fabric fabric, const hardware::Cluster& cluster);

// One direction of a cable, or under spray of all of a leaf's or a pod's uplinks, which then act as one.
struct Link {
  Tier tier = Tier::node;
  int owner = 0;
  int cable = 0;  // of the owner's; -1 for all
  bool is_down = false;
};

// A share of the traffic between two cards, on one link.
struct Use {
  int link = 0;
  double share = 0;
};

// For each cable, the share of its rate that failures leave.
using Health = std::vector<double>;

// Nodes count through the pools in order. Every leaf has an uplink to each spine of its pod, and each spine has its own
// set of cores, which join it to the same spine of the other pods.
class Topology {
 public:
  // Under `rail`, all nodes must have as many cards. A pod must hold whole leaves.
  Topology(const Fabric& fabric, const hardware::Cluster& cluster);

  const Fabric& fabric() const { return fabric_; }
  int owners(Tier tier) const;
  int cables_of(Tier tier, int owner) const;
  int card_of(int node, int index) const { return first_cards_[node] + index; }
  int leaf_of(int card) const;
  int cards_per_leaf() const { return cards_per_leaf_; }

  int links() const { return 2 * first_cable(Tier::pod, owners(Tier::pod)); }
  Link link(int number) const;

  // After those of `failures` that hold at `seconds`, or with kForever after all of them.
  Health health(std::span<const Failure> failures, double seconds) const;
  // Bytes a nanosecond, of those that a large collective gets from such links.
  double rate(int link, const Health& health) const;
  // False where the cards behind it could not fill it. The sharing of a sound card is a job's own matter.
  bool can_fill(int link, const Health& health) const;

  // Appends the links from one card to another. Dead cables are avoided where there is another way.
  void add_path(int from, int to, double share, std::int64_t seed, const Health& health, std::vector<Use>& uses) const;

 private:
  int first_cable(Tier tier, int owner) const;
  int node_of(int card) const { return card_nodes_[card]; }
  int pod_of(int leaf) const { return leaf / leaves_per_pod_; }
  double cables_left(int link, const Health& health) const;
  void add_switch_path(int from_leaf, int to_leaf, std::uint64_t choice, double share, const Health& health,
                       std::vector<Use>& uses) const;

  Fabric fabric_;
  int rails_ = 1;
  int cards_per_leaf_ = 1;
  int leaves_per_pod_ = 1;
  int spines_ = 1;                // of a pod
  int cores_ = 1;                 // of a spine
  std::vector<int> first_cards_;  // by node, and one more
  std::vector<int> card_nodes_;
  std::vector<double> card_rates_;  // by node
  std::vector<double> leaf_rates_;  // of all its cards, were it full
};

}  // namespace ranksweep::fabric
