#include "core/timeline/rings.hpp"

#include <gtest/gtest.h>

#include <numeric>
#include <random>

namespace ranksweep::timeline {
namespace {

std::vector<int> ranks_below(std::size_t count) {
  std::vector<int> ranks(count);
  std::iota(ranks.begin(), ranks.end(), 0);
  return ranks;
}

// Four rings of 300 bytes: rank 1 takes one to rank 5, on its own rail, and passes three on to rank 2.
TEST(Rings, EachCardCarriesOneOnItsOwnRail) {
  const std::vector<std::int32_t> domains{0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2};
  const Rings rings(ranks_below(12), 1, domains, false);
  const Rings::Hop far = rings.across_domains(1200);
  const Rings::Hop near = rings.inside_domain(1200);
  EXPECT_EQ(std::tie(far.to, far.sent, far.from, far.received), std::tuple(5, 300, 9, 300));
  EXPECT_EQ(std::tie(near.to, near.sent, near.from, near.received), std::tuple(2, 900, 0, 900));
}

TEST(Rings, WhatOneMemberSendsItsPeerReceives) {
  std::seed_seq seed{1};
  std::mt19937 random(seed);
  for (int round = 0; round < 300; ++round) {
    std::vector<std::int32_t> domains{0};
    for (auto more = 1 + random() % 14; more > 0; --more)
      domains.push_back(domains.back() + (random() % 4 == 0 ? 1 : 0));
    const std::vector<int> members = ranks_below(domains.size());
    const auto rings_of = [&](int rank) { return Rings(members, rank, domains, round % 5 == 0); };
    for (const int rank : members) {
      std::int64_t sent = 0;
      std::int64_t received = 0;
      for (const auto hop_of : {&Rings::inside_domain, &Rings::across_domains}) {
        const Rings::Hop hop = (rings_of(rank).*hop_of)(1001);
        sent += hop.sent;
        received += hop.received;
        if (hop.to < 0) continue;
        const Rings::Hop peers = (rings_of(hop.to).*hop_of)(1001);
        EXPECT_NE(hop.to, rank);
        EXPECT_EQ(std::tie(peers.from, peers.received), std::tie(rank, hop.sent)) << round;
        EXPECT_EQ(domains[hop.to] == domains[rank], hop_of == &Rings::inside_domain);
      }
      EXPECT_EQ(std::tie(sent, received), std::tuple(1001, 1001)) << round;
    }
  }
}

}  // namespace
}  // namespace ranksweep::timeline
