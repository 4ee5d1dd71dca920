#include <gtest/gtest.h>

#include <functional>
#include <map>

#include "core/parallel/arrangement.hpp"
#include "core/parallel/schedule.hpp"
#include "core/parallel/spans.hpp"
#include "core/training/points.hpp"

namespace ranksweep::parallel {
namespace {

std::string order_of(const Layout& layout, int stage, int microbatches) {
  std::string text;
  for (const Task& task : tasks_of_stage(layout, stage, microbatches)) {
    text += (text.empty() ? "" : " ") + std::string(1, "FBW"[index_of(task.pass)]) + std::to_string(task.microbatch);
    if (layout.vpp > 1) text += static_cast<char>('a' + task.chunk);
  }
  return text;
}

TEST(Schedules, FollowMegatronsOrder) {
  EXPECT_EQ(order_of({.pp = 4}, 0, 4), "F0 F1 F2 F3 B0 B1 B2 B3");
  EXPECT_EQ(order_of({.pp = 4}, 2, 4), "F0 F1 B0 F2 B1 F3 B2 B3");
  EXPECT_EQ(order_of({.pp = 2, .vpp = 2}, 0, 4), "F0a F1a F0b F1b F2a B0b F3a B1b F2b B0a F3b B1a B2b B3b B2a B3a");
  EXPECT_EQ(order_of({.pp = 2, .vpp = 2}, 1, 4), "F0a F1a F0b B0b F1b B1b F2a B0a F3a B1a F2b B2b F3b B3b B2a B3a");
  EXPECT_EQ(order_of({.pp = 2, .schedule = Schedule::gpipe}, 1, 3), "F0 F1 F2 B0 B1 B2");
  EXPECT_EQ(order_of({.pp = 2, .schedule = Schedule::zb_1p}, 1, 3), "F0 B0 F1 B1 W0 F2 B2 W1 W2");
}

TEST(RankGrid, GivesRankZeroItsGroupsInTheReferenceJob) {
  const Point job = test::reference_job();
  const RankGrid grid(job.cluster, job.layout, {0});
  EXPECT_EQ(grid.groups(Group::tp)[0], std::vector({0, 1, 2, 3}));
  EXPECT_EQ(grid.groups(Group::dp)[0], std::vector({0, 4, 8, 12}));
  EXPECT_EQ(grid.groups(Group::pp)[0], std::vector({0, 16, 32, 48, 64, 80, 96, 112}));
  EXPECT_EQ(grid.groups(Group::embedding)[0], std::vector({0, 112}));
}

// The fewest members that any group of the kind has in a domain that it touches.
int least_members_in_a_domain(const RankGrid& grid, Group group) {
  int least = grid.size();
  for (const std::vector<int>& members : grid.groups(group)) {
    std::map<int, int> in_domain;
    for (const int rank : members) ++in_domain[grid.place(rank).domain];
    for (const auto& [domain, count] : in_domain) least = std::min(least, count);
  }
  return least;
}

TEST(Spans, AgreeWithTheRanksThemselves) {
  test::RandomPoints random(3);
  for (int round = 0; round < 300; ++round) {
    const Point point = random.next();
    if (point.cluster.is_mixed()) continue;
    const RankGrid grid(point.cluster, point.layout, {0});
    for (const Group group : {Group::tp, Group::cp, Group::dp, Group::ep, Group::etp_ep, Group::expert_dp}) {
      if (group == Group::expert_dp && !point.model.has_experts()) continue;
      const Span span = span_of(group, point.layout, point.layout.dp, point.cluster.pools[0]);
      EXPECT_EQ(span.members, std::ssize(grid.groups(group)[0])) << test::describe(point);
      // Where groups fall unevenly on the nodes, the span may only be more careful.
      const int counted = least_members_in_a_domain(grid, group);
      EXPECT_TRUE(grid.size() % 3 == 0 ? span.per_domain <= counted : span.per_domain == counted)
          << name_of(group) << test::describe(point);
    }
  }
}

Rule rule_after(const std::function<void(Point&)>& change) {
  Point point = test::reference_job();
  point.layout.dp = point.layout.etp = 0;
  change(point);
  return check_layout(point.setting(), point.layout);
}

TEST(Rules, RefuseWhatMegatronRefuses) {
  EXPECT_EQ(rule_after([](Point&) {}), Rule::legal);
  EXPECT_EQ(rule_after([](Point& p) { p.layout.tp = 3; }), Rule::degrees_divide_gpus);
  EXPECT_EQ(rule_after([](Point& p) { p.layout.dp = 2; }), Rule::dp_matches);
  EXPECT_EQ(rule_after([](Point& p) { p.model.heads = p.model.kv_heads = 2; }), Rule::tp_divides_heads);
  EXPECT_EQ(rule_after([](Point& p) { p.model.kv_heads = 2; }), Rule::legal);
  EXPECT_EQ(rule_after([](Point& p) { p.layout.micro_batch = 64; }), Rule::batch_divides);
  EXPECT_EQ(rule_after([](Point& p) { p.model.layers = 30; }), Rule::pp_divides_layers);
  EXPECT_EQ(rule_after([](Point& p) { p.model.layers = 30, p.layout.ends_as_layers = true; }), Rule::legal);
  EXPECT_EQ(rule_after([](Point& p) { p.layout.vpp = 3; }), Rule::vpp_divides_layers);
  EXPECT_EQ(rule_after([](Point& p) { p.layout.vpp = 2, p.training.global_batch = 16; }),
            Rule::pp_divides_microbatches);
  EXPECT_EQ(rule_after([](Point& p) { p.layout.vpp = 2, p.layout.schedule = Schedule::gpipe; }), Rule::vpp_needs_1f1b);
  EXPECT_EQ(rule_after([](Point& p) { p.layout.tp_overlap = true; }), Rule::tp_overlap_needs_sp);
  EXPECT_EQ(rule_after([](Point& p) { p.layout.ep = 2; }), Rule::ep_needs_experts);
  EXPECT_EQ(rule_after([](Point& p) { p.layout.split = {SplitKind::layers, {16, 16}}; }), Rule::split_matches_layers);
  EXPECT_EQ(rule_after([](Point& p) { p.cluster.pools = {test::pool_of(120), test::pool_of(8)}; }),
            Rule::pools_take_whole_stages);
}

TEST(BatchShares, AddUpAndFollowSpeed) {
  Point point = test::reference_job();
  point.cluster.pools = {test::pool_of(96), test::pool_of(128)};  // 3 and 4 replicas
  std::vector<int> shares;
  ASSERT_TRUE(share_batch(point.setting(), {.tp = 32}, 1, {3.0, 1.0}, shares));
  // 3 x 8 + 4 x 26 = 128. The neighbours (4, 29) and (12, 23) end at 29 and 36, against 26.
  EXPECT_EQ(shares, std::vector({8, 26}));
}

}  // namespace
}  // namespace ranksweep::parallel
