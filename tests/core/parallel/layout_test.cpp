#include <gtest/gtest.h>

#include "core/parallel/arrangement.hpp"
#include "core/parallel/launch.hpp"
#include "core/parallel/rank_grid.hpp"
#include "core/parallel/stage_layout.hpp"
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

TEST(LaunchGaps, NameWhatTheStackLacks) {
  Point job = test::reference_job();
  EXPECT_TRUE(launch_gaps(job).empty());
  job.layout.zero = 3;
  EXPECT_EQ(launch_gaps(job), std::vector<std::string>{"Stock megatron-core does not offer this layout's zero."});
}

std::string stage_layout_of(std::string_view text) {
  KeyValue value;
  const std::string_view problem = kStageLayoutForm.read(text, value);
  return problem.empty() ? kStageLayoutForm.write(value) : std::string(problem);
}

TEST(StageLayout, ReadsMegatronsStrings) {
  KeyValue value;
  ASSERT_EQ(kStageLayoutForm.read("Et*3|(tt|)*29,m|L", value), "");
  std::vector<int> layers(32, 2);
  layers[0] = 3, layers[30] = layers[31] = 0;
  EXPECT_EQ(KeyType<StageLayout>::member_of(value), (StageLayout{layers, 1, 30}));
  EXPECT_EQ(stage_layout_of("Etttt|(tttt|)*14tmL"), "Et*4|(t*4|)*14tmL");
  EXPECT_EQ(stage_layout_of(R"(Et\|tt\|L)"), "Et|tt|L");
  EXPECT_TRUE(stage_layout_of("Et|x|L").starts_with("is not understood"));
  EXPECT_TRUE(stage_layout_of("Et*99999999999999999999L").starts_with("is not understood"));
  EXPECT_TRUE(stage_layout_of("tt|ttL").starts_with("must start"));
  EXPECT_TRUE(stage_layout_of("Etm|ttL").starts_with("must have its m's"));
}

}  // namespace
}  // namespace ranksweep::parallel
