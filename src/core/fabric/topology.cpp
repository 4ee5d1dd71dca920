#include "core/fabric/topology.hpp"

#include <numeric>

#include "core/base/hash.hpp"

namespace ranksweep::fabric {
namespace {

// Where the ratio gives no whole number, there is one more cable, and each is a little slower.
int uplinks_for(int downlinks, double oversubscription) {
  return static_cast<int>(std::ceil(downlinks / oversubscription * (1 - 1e-9)));
}

}  // namespace

Fabric with_leaf_size(Fabric fabric, const hardware::Cluster& cluster) {
  const hardware::Pool& pool = cluster.pools.front();
  const int cards = pool.gpus_per_leaf > 0 ? pool.gpus_per_leaf : 32;
  if (fabric.nodes_per_leaf == 0)
    fabric.nodes_per_leaf = fabric.topology == Cabling::rail ? cards : std::max(1, cards / pool.gpus_per_node);
  return fabric;
}

Topology::Topology(const Fabric& fabric, const hardware::Cluster& cluster)
    : fabric_(with_leaf_size(fabric, cluster)), first_cards_{0} {
  int most_cards = 0;
  for (const hardware::Pool& pool : cluster.pools) {
    most_cards = std::max(most_cards, pool.gpus_per_node);
    for (int gpu = 0; gpu < pool.gpus; gpu += pool.gpus_per_node) {
      card_nodes_.insert(card_nodes_.end(), pool.gpus_per_node, owners(Tier::node));
      first_cards_.push_back(first_cards_.back() + pool.gpus_per_node);
      card_rates_.push_back(pool.network * pool.device.profile.network_efficiency / 1e9);
    }
  }
  const int nodes = owners(Tier::node);
  const int group = fabric_.nodes_per_leaf;
  if (fabric_.topology == Cabling::rail) rails_ = most_cards;
  cards_per_leaf_ = group * (most_cards / rails_);
  for (int first = 0; first < nodes; first += group) {
    double rate = 0;
    for (int place = 0; place < group; ++place) {
      const int node = std::min(first + place, nodes - 1);
      rate += cables_of(Tier::node, node) * card_rates_[node];
    }
    leaf_rates_.insert(leaf_rates_.end(), rails_, rate / rails_);
  }
  leaves_per_pod_ = fabric_.nodes_per_pod > 0 ? std::min(fabric_.nodes_per_pod / group, ceil_div(nodes, group)) * rails_
                                              : owners(Tier::leaf);
  spines_ = uplinks_for(cards_per_leaf_, fabric_.oversubscription);
  cores_ = uplinks_for(leaves_per_pod_, fabric_.pod_oversubscription);
}

int Topology::owners(Tier tier) const {
  if (tier == Tier::node) return static_cast<int>(card_rates_.size());
  const auto leaves = static_cast<int>(leaf_rates_.size());
  return tier == Tier::leaf ? leaves : fabric_.nodes_per_pod > 0 ? ceil_div(leaves, leaves_per_pod_) : 0;
}

int Topology::cables_of(Tier tier, int owner) const { return first_cable(tier, owner + 1) - first_cable(tier, owner); }

int Topology::first_cable(Tier tier, int owner) const {
  if (tier == Tier::node) return first_cards_[owner];
  return first_cards_.back() + spines_ * (tier == Tier::leaf ? owner : owners(Tier::leaf) + owner * cores_);
}

int Topology::leaf_of(int card) const {
  const int node = node_of(card);
  return node / fabric_.nodes_per_leaf * rails_ + (card - first_cards_[node]) % rails_;
}

Link Topology::link(int number) const {
  const int cable = number / 2;
  const Tier tier = cable < first_cable(Tier::leaf, 0)  ? Tier::node
                    : cable < first_cable(Tier::pod, 0) ? Tier::leaf
                                                        : Tier::pod;
  const int owner = tier == Tier::node ? node_of(cable) : (cable - first_cable(tier, 0)) / cables_of(tier, 0);
  const bool is_bundle = tier != Tier::node && fabric_.routing == Routing::spray;
  return {tier, owner, is_bundle ? -1 : cable - first_cable(tier, owner), number % 2 == 1};
}

Health Topology::health(std::span<const Failure> failures, double seconds) const {
  Health health(links() / 2, 1);
  for (const Failure& failure : failures) {
    if (seconds != kForever && (seconds < failure.start || seconds >= failure.end)) continue;
    const std::span own(&health[first_cable(failure.tier, failure.owner)], cables_of(failure.tier, failure.owner));
    for (const int cable : failure.cables) own[cable] *= failure.capacity;
    if (!failure.cables.empty()) continue;
    for (double& left : own) left *= failure.capacity;
  }
  return health;
}

double Topology::cables_left(int link, const Health& health) const {
  const Link named = this->link(link);
  const auto first = health.begin() + link / 2;
  return named.cable >= 0 ? *first : std::accumulate(first, first + cables_of(named.tier, named.owner), 0.0);
}

double Topology::rate(int link, const Health& health) const {
  const Link named = this->link(link);
  if (named.tier == Tier::node) return card_rates_[named.owner] * cables_left(link, health);
  double below = 0;
  if (named.tier == Tier::leaf) {
    below = leaf_rates_[named.owner];
  } else {
    for (int leaf = named.owner * leaves_per_pod_; leaf < (named.owner + 1) * leaves_per_pod_; ++leaf)
      below += leaf_rates_[std::min(leaf, owners(Tier::leaf) - 1)] / fabric_.pod_oversubscription;
  }
  const double efficiency = fabric_.routing == Routing::spray ? fabric_.spray_efficiency : 1;
  return below / fabric_.oversubscription * efficiency * cables_left(link, health) / cables_of(named.tier, named.owner);
}

bool Topology::can_fill(int link, const Health& health) const {
  const Link named = this->link(link);
  if (named.tier == Tier::node) return cables_left(link, health) < 1;
  if (named.cable >= 0 || cables_left(link, health) < cables_of(named.tier, named.owner)) return true;
  return named.tier == Tier::pod ? fabric_.pod_oversubscription > 1
                                 : fabric_.oversubscription > 1 || fabric_.spray_efficiency < 1;
}

void Topology::add_path(int from, int to, double share, std::int64_t seed, const Health& health,
                        std::vector<Use>& uses) const {
  // NCCL's PXN: the data first crosses the node to the card on the destination's rail.
  if (rails_ > 1 && node_of(from) != node_of(to)) from = card_of(node_of(from), to - first_cards_[node_of(to)]);
  uses.push_back({2 * from, share});
  uses.push_back({2 * to + 1, share});
  const int from_leaf = leaf_of(from);
  const int to_leaf = leaf_of(to);
  if (from_leaf == to_leaf) return;
  if (fabric_.routing == Routing::spray) {
    add_switch_path(from_leaf, to_leaf, 0, share, health, uses);
  } else if (fabric_.routing == Routing::by_destination) {
    // D-mod-k: the cards of a leaf take the spines in turn, and the leaves of a pod the cores.
    const int node = node_of(to);
    const int port = (to - first_cards_[node - node % fabric_.nodes_per_leaf]) / rails_;
    add_switch_path(from_leaf, to_leaf, port % spines_ + spines_ * (to_leaf % leaves_per_pod_ % cores_), share, health,
                    uses);
  } else {
    const std::uint64_t pair = absorb(absorb(absorb(0, seed), from), to);
    for (int connection = 0; connection < fabric_.connections; ++connection)
      add_switch_path(from_leaf, to_leaf, absorb(pair, connection), share / fabric_.connections, health, uses);
  }
}

void Topology::add_switch_path(int from_leaf, int to_leaf, std::uint64_t choice, double share, const Health& health,
                               std::vector<Use>& uses) const {
  const bool changes_pod = pod_of(from_leaf) != pod_of(to_leaf);
  const int ways = changes_pod ? spines_ * cores_ : spines_;
  // Up and down on each tier.
  const auto cables_on = [&](int way) {
    return std::array{first_cable(Tier::leaf, from_leaf) + way % spines_,
                      first_cable(Tier::leaf, to_leaf) + way % spines_, first_cable(Tier::pod, pod_of(from_leaf)) + way,
                      first_cable(Tier::pod, pod_of(to_leaf)) + way};
  };
  const int hops = changes_pod ? 4 : 2;
  const auto is_live = [&](int way) {
    const std::array cables = cables_on(way);
    return std::all_of(cables.begin(), cables.begin() + hops, [&](int cable) { return health[cable] > 0; });
  };
  auto way = static_cast<int>(choice % ways);
  if (fabric_.routing != Routing::spray && !is_live(way)) {
    std::vector<int> live;
    for (int other = 0; other < ways; ++other) {
      if (is_live(other)) live.push_back(other);
    }
    if (!live.empty()) way = live[absorb(choice, to_leaf) % live.size()];
  }
  const std::array cables = cables_on(way);
  for (int hop = 0; hop < hops; ++hop) uses.push_back({2 * cables[hop] + hop % 2, share});
}

}  // namespace ranksweep::fabric
