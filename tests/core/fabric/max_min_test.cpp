#include "core/fabric/max_min.hpp"

#include <gtest/gtest.h>

#include <map>
#include <random>

namespace ranksweep::fabric {
namespace {

struct PlainFlow {
  std::vector<Use> uses;
  double most_rate = 0;
};

// Progressive filling from nothing, as the textbook has it.
std::map<int, double> filled_rates(const std::map<int, PlainFlow>& flows, std::vector<double> room) {
  std::map<int, double> rates;
  for (double level = 0; rates.size() < flows.size();) {
    std::vector<double> weights(room.size());
    double rise = kForever;
    for (const auto& [number, flow] : flows) {
      if (rates.contains(number)) continue;
      rise = std::min(rise, flow.most_rate - level);
      for (const Use& use : flow.uses) weights[use.link] += use.share;
    }
    for (std::size_t link = 0; link < room.size(); ++link) {
      if (weights[link] > 0) rise = std::min(rise, room[link] / weights[link]);
    }
    level += rise;
    for (std::size_t link = 0; link < room.size(); ++link) room[link] -= rise * weights[link];
    for (const auto& [number, flow] : flows) {
      const auto is_full = [&](const Use& use) { return room[use.link] < 1e-11; };
      if (level > flow.most_rate - 1e-11 || std::ranges::any_of(flow.uses, is_full)) rates.emplace(number, level);
    }
  }
  return rates;
}

TEST(MaxMin, AFlowThatIsHeldElsewhereLeavesItsShare) {
  MaxMin sharing;
  sharing.set_capacity(sharing.add_link(), 10);
  sharing.set_capacity(sharing.add_link(), 2);
  const std::vector<Use> wide{{0, 1}}, both{{0, 1}, {1, 1}}, twice{{0, 2}};
  const int one = sharing.add(wide, 100), held = sharing.add(both, 100), heavy = sharing.add(twice, 100);
  sharing.solve();
  EXPECT_DOUBLE_EQ(sharing.rate(held), 2);
  EXPECT_DOUBLE_EQ(sharing.rate(one), 8.0 / 3);
  EXPECT_DOUBLE_EQ(sharing.rate(heavy), 8.0 / 3);
  sharing.remove(heavy);
  EXPECT_EQ(sharing.solve().size(), 1U);
  EXPECT_DOUBLE_EQ(sharing.rate(one), 8);
}

TEST(MaxMin, AgreesWithFillingAfreshAfterEveryChange) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    std::mt19937 random(seed);
    // Few distinct values, so that ties are common; and some links are dead.
    const auto some = [&](unsigned count) { return static_cast<int>(random() % count); };
    MaxMin sharing;
    std::vector<double> capacities(3 + seed);
    for (double& capacity : capacities)
      sharing.set_capacity(sharing.add_link(), capacity = some(20) == 0 ? 0 : 1 + some(3));
    std::map<int, PlainFlow> flows;
    std::map<int, double> reported;
    for (int change = 0; change < 150; ++change) {
      for (int leaving = some(3); leaving > 0 && flows.size() > seed; --leaving) {
        const auto flow = std::next(flows.begin(), some(flows.size()));
        sharing.remove(flow->first);
        flows.erase(flow);
      }
      for (int coming = some(3); coming > 0; --coming) {
        PlainFlow flow{.most_rate = 0.5 * (1 + some(4))};
        for (int link = some(capacities.size()); link < std::ssize(capacities); link += 1 + some(20))
          flow.uses.push_back({link, 0.25 * (1 + some(6))});
        const int number = sharing.add(flow.uses, flow.most_rate);
        flows[number] = std::move(flow);
      }
      for (const int flow : sharing.solve()) reported[flow] = sharing.rate(flow);
      for (const auto& [flow, rate] : filled_rates(flows, capacities)) ASSERT_NEAR(reported[flow], rate, 1e-7) << seed;
    }
  }
}

}  // namespace
}  // namespace ranksweep::fabric
