#include "core/fabric/network.hpp"

#include <gtest/gtest.h>

#include <set>

#include "core/fabric/placement.hpp"

namespace ranksweep::fabric {
namespace {

// Each card moves a byte a nanosecond.
hardware::Cluster nodes_of(int nodes, int cards, int link_domain = 0) {
  hardware::Pool pool{.gpus = nodes * cards, .gpus_per_node = cards, .link_domain = link_domain, .network = 1e9};
  pool.device.profile.network_efficiency = 1;
  return {.pools = {pool}};
}

// Runs a transfer of 1,000 bytes at a card's rate for each edge, all from time 0, and gives their ends.
std::vector<double> ends_of(Network& network, const std::vector<Edge>& edges) {
  std::vector<double> ends(edges.size(), kForever);
  for (int index = 0; index < std::ssize(edges); ++index) {
    const int route = network.add_route(index, [edge = edges[index]] { return std::vector{edge}; });
    if (!network.start({route, 0, 1000, 1000, index})) ends[index] = 1000;
  }
  for (auto deliveries = network.advance(); !deliveries.empty(); deliveries = network.advance()) {
    for (const Delivery& delivery : deliveries) ends[delivery.tag] = delivery.end;
  }
  return ends;
}

std::vector<double> ends_of(const Topology& topology, const std::vector<Edge>& edges,
                            const std::vector<Failure>& failures = {}) {
  Network network(topology, failures, 0, {1, 1});
  return ends_of(network, edges);
}

std::vector<Edge> shifted(int cards, int distance) {
  std::vector<Edge> edges(cards);
  for (int card = 0; card < cards; ++card) edges[card] = {card, card + distance};
  return edges;
}

TEST(Network, FlowsHashedOnAsManyLinksUseTwoThirdsOfThem) {
  const Topology topology({.nodes_per_leaf = 4, .routing = Routing::ecmp, .connections = 1}, nodes_of(8, 8));
  constexpr int kSeeds = 400;
  double used = 0;
  for (int seed = 0; seed < kSeeds; ++seed) {
    Network network(topology, {}, seed, {1, 1});
    ends_of(network, shifted(32, 32));
    for (const LinkLoad& load : network.loads())
      used += topology.link(load.link).tier == Tier::leaf && !topology.link(load.link).is_down;
  }
  // One seed's share has a standard deviation of 0.055.
  EXPECT_NEAR(used / 32 / kSeeds, 1 - std::pow(1 - 1.0 / 32, 32), 0.01);
}

TEST(Network, SprayedTrafficRunsAtTheLiveUplinksOverTheDownlinks) {
  for (const double oversubscription : {1, 2, 4}) {
    const Topology topology({.nodes_per_leaf = 2, .oversubscription = oversubscription}, nodes_of(4, 8));
    for (const std::vector<int>& dead : {std::vector{1}, {0, 2, 3}}) {
      const double live = 16 / oversubscription - static_cast<double>(dead.size());
      EXPECT_EQ(ends_of(topology, shifted(16, 16), {{.cables = dead}}), std::vector(16, std::round(1000 * 16 / live)));
    }
    EXPECT_EQ(ends_of(topology, shifted(16, 16)), std::vector(16, 1000 * oversubscription));
    EXPECT_EQ(ends_of(topology, shifted(4, 16)), std::vector(4, 1000.0));
  }
}

TEST(Network, OnlyTrafficBetweenPodsMeetsTheCore) {
  for (const Routing routing : {Routing::spray, Routing::by_destination}) {
    const Topology topology({.nodes_per_leaf = 1, .nodes_per_pod = 4, .pod_oversubscription = 4, .routing = routing},
                            nodes_of(8, 2));
    EXPECT_EQ(ends_of(topology, shifted(4, 4)), std::vector(4, 1000.0));
    EXPECT_EQ(ends_of(topology, shifted(8, 8)), std::vector(8, 4000.0));
  }
}

TEST(Network, OnRailsDataChangesItsRailInsideItsNode) {
  const Topology topology({.topology = Cabling::rail, .nodes_per_leaf = 2}, nodes_of(4, 4));
  Network network(topology, {}, 0, {1, 1});
  ends_of(network, {{0, 7}});
  std::set<std::tuple<Tier, int, int>> used;
  for (const LinkLoad& load : network.loads()) {
    const Link link = topology.link(load.link);
    used.emplace(link.tier, link.owner, link.cable);
  }
  EXPECT_EQ(used, (decltype(used){{Tier::node, 0, 3}, {Tier::node, 1, 3}}));
}

TEST(Network, AFailureSlowsStopsOrMovesATransfer) {
  const Topology topology({.nodes_per_leaf = 1, .routing = Routing::by_destination}, nodes_of(2, 2));
  const auto end_with = [&](const Failure& failure) { return ends_of(topology, {{0, 2}}, {failure}).front(); };
  // 400 bytes by 400 ns, 100 more by 800 ns, and then the other 500.
  EXPECT_EQ(end_with({.cables = {0}, .start = 400e-9, .end = 800e-9, .capacity = 0.25}), 1300);
  EXPECT_EQ(end_with({.cables = {0}, .start = 400e-9}), 1000);
  EXPECT_EQ(end_with({.start = 400e-9, .end = 900e-9}), 1500);
  EXPECT_EQ(end_with({.tier = Tier::node, .owner = 1, .cables = {0}, .start = 400e-9}), kForever);
}

TEST(Network, LoadsAddUpWhenTheRunOutlastsItsIntervals) {
  const Topology topology({.nodes_per_leaf = 1, .oversubscription = 4}, nodes_of(2, 4));
  Network network(topology, {}, 0, {5, 1000});
  ends_of(network, shifted(4, 4));
  ASSERT_EQ(network.interval(), 800);
  for (const LinkLoad& load : network.loads()) {
    const bool is_uplink = topology.link(load.link).tier == Tier::leaf;
    for (const double bytes : load.bytes) EXPECT_NEAR(bytes, is_uplink ? 800 : 200, 1e-6);
    EXPECT_EQ(load.job_bytes.size(), is_uplink ? 4U : 1U);
  }
}

using Nodes = std::vector<std::vector<int>>;

TEST(Placement, ListedNodesGoFirstAndSpreadTakesTheLeavesInTurn) {
  const std::vector<Request> requests{
      {.nodes = 5, .placement = {Policy::spread}}, {.nodes = 2}, {.nodes = 1, .placement = {Policy::nodes, {0}}}};
  EXPECT_EQ(place(nodes_of(9, 8), 3, requests, 0), (Nodes{{1, 3, 6, 2, 4}, {5, 7}, {0}}));
}

TEST(Placement, AJobsLinkDomainsLieInRacksOfTheirOwn) {
  const std::vector<Request> requests{
      {.nodes = 4, .nodes_per_domain = 2}, {.nodes = 3, .nodes_per_domain = 4}, {.nodes = 3, .nodes_per_domain = 4}};
  EXPECT_EQ(place(nodes_of(12, 4, 16), 4, requests, 0), (Nodes{{0, 1, 4, 5}, {8, 9, 10}, {}}));
}

TEST(Placement, RandomNodesFollowTheSeedAndNeverOverlap) {
  const std::vector<Request> requests(2, {.nodes = 8, .placement = {Policy::random}});
  const Nodes nodes = place(nodes_of(16, 8), 4, requests, 1);
  std::set<int> all(nodes[0].begin(), nodes[0].end());
  all.insert(nodes[1].begin(), nodes[1].end());
  EXPECT_EQ(all.size(), 16U);
  EXPECT_NE(nodes, place(nodes_of(16, 8), 4, requests, 2));
}

}  // namespace
}  // namespace ranksweep::fabric
