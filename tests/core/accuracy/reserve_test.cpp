#include "core/accuracy/reserve.hpp"

#include <gtest/gtest.h>

#include "core/samples.hpp"

namespace ranksweep::accuracy {
namespace {

// Of the reference job, on GPUs with 80 GiB, if a stage held 10 GiB of activations and that much else.
Reserve reserve_with(double weights_gib, parallel::CudaGraphs graphs = parallel::CudaGraphs::none) {
  parallel::Point point = test::reference_job();
  point.cluster.pools[0].device.profile = {.context_gib = 1, .communicator_gib = 0.5};
  point.training.profile.allocator_slack = 0.2;
  point.training.cuda_graphs = graphs;
  training::DetailedEstimate detail{.estimate = {.fits = weights_gib <= 70}};
  detail.stages = {{.memory = {.weights = kGiB}},
                   {.memory = {.weights = weights_gib * kGiB, .activations = 10 * kGiB}}};
  return reserve_of(point, detail);
}

TEST(Reserve, AddsTheContextEachGroupsBuffersAndTheSlackToTheFullestStage) {
  // The groups are the world, TP, PP and DP.
  EXPECT_DOUBLE_EQ(reserve_with(20).total() / kGiB, 30 + 1 + 4 * 0.5 + 0.2 * 10);
  EXPECT_GT(reserve_with(20, parallel::CudaGraphs::full).total(), reserve_with(20).total());
}

TEST(Reserve, GivesTheVerdict) {
  EXPECT_EQ(reserve_with(60).verdict, MemoryVerdict::fits);           // 75 GiB reserved
  EXPECT_EQ(reserve_with(62).verdict, MemoryVerdict::tight);          // 77
  EXPECT_EQ(reserve_with(66).verdict, MemoryVerdict::tight);          // 81, of which the allocator can free 2
  EXPECT_EQ(reserve_with(68).verdict, MemoryVerdict::out_of_memory);  // though the tensors are only 78
  EXPECT_EQ(reserve_with(75).verdict, MemoryVerdict::out_of_memory);
}

}  // namespace
}  // namespace ranksweep::accuracy
