#include <gtest/gtest.h>

#include "core/parallel/arrangement.hpp"
#include "core/parallel/launch.hpp"
#include "core/parallel/rank_grid.hpp"
#include "core/parallel/state_policy.hpp"
#include "core/samples.hpp"

namespace ranksweep::parallel {
namespace {

TEST(RankGrid, GivesRankZeroItsGroupsInTheReferenceJob) {
  const Point job = test::reference_job();
  const RankGrid grid(job.cluster, job.layout, {0});
  EXPECT_EQ(grid.groups(Group::tp)[0], std::vector({0, 1, 2, 3}));
  EXPECT_EQ(grid.groups(Group::dp)[0], std::vector({0, 4, 8, 12}));
  EXPECT_EQ(grid.groups(Group::pp)[0], std::vector({0, 16, 32, 48, 64, 80, 96, 112}));
  EXPECT_EQ(grid.groups(Group::embedding)[0], std::vector({0, 112}));
}

TEST(BatchShares, AddUpAndFollowSpeed) {
  Point point = test::reference_job();
  point.cluster.pools = {test::pool_of(96), test::pool_of(128)};  // 3 and 4 replicas
  std::vector<int> shares;
  ASSERT_TRUE(share_batch(point.setting(), Grid{{.tp = 32}}, 1, 1, {3.0, 1.0}, shares));
  // 3 x 8 + 4 x 26 = 128. The neighbours (4, 29) and (12, 23) end at 29 and 36, against 26.
  EXPECT_EQ(shares, std::vector({8, 26}));
}

TEST(StatePolicy, ShardsExpertsOverTheirOwnReplicas) {
  const Grid grid{{.ep = 4, .etp = 1}, 1, 8};
  Holdings held;
  held.dense = 800;
  held.expert = 200;
  const StateMemory memory = StatePolicy({}, {.zero = 1}).memory(held, grid);
  EXPECT_EQ(memory.weights, 2 * 1000);
  EXPECT_EQ(memory.gradients, 4 * 1000);
  EXPECT_EQ(memory.optimizer, 12 * (800 / 8 + 200 / 2));
}

TEST(StatePolicy, Bf16MomentsSaveFourBytesAndTwiceThatInTraffic) {
  Holdings held;
  held.dense = 1000;
  const Grid grid{{.etp = 1}, 1, 1};
  const StatePolicy narrow({.optimizer_dtype = hardware::Dtype::bf16}, {});
  EXPECT_EQ(narrow.memory(held, grid).optimizer, (2 + 2 + 4) * 1000);
  EXPECT_EQ(StatePolicy({}, {}).update_bytes(held, grid) - narrow.update_bytes(held, grid), 2 * 4 * 1000);
}

TEST(StatePolicy, MovesTrafficIntoTheMicrobatchAsMoreIsSharded) {
  const auto traffic = [](int zero) {
    const StatePolicy policy({}, {.zero = zero});
    return std::array{policy.each_step().reduced_bytes, policy.each_step().gathered_bytes,
                      policy.each_microbatch().reduced_bytes, policy.each_microbatch().gathered_bytes};
  };
  EXPECT_EQ(traffic(0), (std::array<double, 4>{4, 0, 0, 0}));
  EXPECT_EQ(traffic(1), (std::array<double, 4>{4, 2, 0, 0}));
  EXPECT_EQ(traffic(2), (std::array<double, 4>{0, 2, 4, 0}));
  EXPECT_EQ(traffic(3), (std::array<double, 4>{0, 0, 4, 2}));
}

TEST(LaunchGaps, NameWhatTheStackLacks) {
  Point job = test::reference_job();
  EXPECT_TRUE(launch_gaps(job).empty());
  job.layout.zero = 3;
  EXPECT_EQ(launch_gaps(job), std::vector<std::string>{"Stock megatron-core does not offer this layout's zero."});
}

}  // namespace
}  // namespace ranksweep::parallel
