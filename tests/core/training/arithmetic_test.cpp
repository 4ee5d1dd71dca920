// Figures that can be worked out by hand.
#include <gtest/gtest.h>

#include <cmath>

#include "core/training/points.hpp"
#include "core/training/run_cost.hpp"
#include "core/training/step_plan.hpp"

namespace ranksweep::training {
namespace {

using kernels::Collective;

// The messages of that kind and size that one rank of the stage sends in a step.
int count_messages(const StagePlan& stage, Collective collective, parallel::Group group, double bytes) {
  const auto count = [&](const kernels::Activities& activities) {
    return static_cast<int>(std::ranges::count_if(activities, [&](const kernels::Activity& each) {
      return each.is_message && each.collective == collective && each.group == group && each.size_bytes == bytes;
    }));
  };
  int sum = count(stage.opening) + count(stage.closing);
  for (const schedules::Task& task : stage.tasks) {
    const ChunkPlan& chunk = stage.chunks[task.slot];
    for (const ChunkPlan::Part& part : chunk.parts) sum += count(stage.work_of(part)[index_of(task.pass)]);
    sum += count({chunk.sends[index_of(task.pass)]});
  }
  return sum;
}

constexpr double kActivation = 2048.0 * 1 * 4096 * 2;  // sequence x microbatch x hidden x bf16

TEST(ReferenceJob, SendsWhatMegatronSends) {
  const StepPlan plan = plan_step(test::reference_job());
  const std::vector<StagePlan>& stages = plan.lanes[0];
  // 32 microbatches x 4 layers x 4, and one more a microbatch for the embedding or the output layer.
  EXPECT_EQ(count_messages(stages[0], Collective::all_reduce, parallel::Group::tp, kActivation), 32 * 17);
  EXPECT_EQ(count_messages(stages[3], Collective::all_reduce, parallel::Group::tp, kActivation), 32 * 16);
  EXPECT_EQ(count_messages(stages[7], Collective::all_reduce, parallel::Group::tp, 4 * 2048), 32 * 3);
  EXPECT_EQ(count_messages(stages[3], Collective::p2p, parallel::Group::pp, kActivation), 2 * 32);
  EXPECT_EQ(count_messages(stages[0], Collective::all_reduce, parallel::Group::dp, 261'746'688.0 * 4), 1);
  EXPECT_EQ(count_messages(stages[7], Collective::all_reduce, parallel::Group::dp, 253'366'272.0 * 4), 1);
  EXPECT_EQ(count_messages(stages[7], Collective::all_reduce, parallel::Group::embedding, 50688.0 / 4 * 4096 * 4), 1);
}

TEST(ReferenceJob, WithSequenceParallelismGathersAndScatters) {
  parallel::Point job = test::reference_job();
  job.layout.sequence_parallel = true;
  const StagePlan stage = plan_step(job).lanes[0][3];
  EXPECT_EQ(count_messages(stage, Collective::all_gather, parallel::Group::tp, kActivation), 32 * 4 * 6);
  EXPECT_EQ(count_messages(stage, Collective::reduce_scatter, parallel::Group::tp, kActivation), 32 * 4 * 4);
  EXPECT_EQ(count_messages(stage, Collective::all_reduce, parallel::Group::tp, 4 * 6 * 4096 * 4), 1);
  EXPECT_EQ(count_messages(stage, Collective::p2p, parallel::Group::pp, kActivation / 4), 2 * 32);
}

TEST(Messages, OfTheContextRingAndOfTheExperts) {
  parallel::Point job = test::reference_job();
  job.layout = {parallel::Grid{{.cp = 4, .ep = 8}, 8}};
  job.model.experts = 8;
  model::fill_defaults(job.model);
  ASSERT_EQ(training::check_layout(job.setting(), job.layout), nullptr);
  const StagePlan stage = plan_step(job).lanes[0][3];
  constexpr int kLayerPasses = 32 * 4;
  constexpr double kTokens = kActivation / 4;
  // Keys and values: 3 steps forward; backward, one of them, two with gradients, and one of gradients.
  EXPECT_EQ(count_messages(stage, Collective::p2p, parallel::Group::cp, 2 * kTokens), kLayerPasses * 5);
  EXPECT_EQ(count_messages(stage, Collective::p2p, parallel::Group::cp, 4 * kTokens), kLayerPasses * 2);
  EXPECT_EQ(count_messages(stage, Collective::all_to_all, parallel::Group::ep, 2 * kTokens), kLayerPasses * 4);
}

TEST(Memory, HasMegatronsBytesForEachParameter) {
  constexpr double kParameters = 4 * 50'363'392.0;
  const std::array expected = {18.0, 6 + 12.0 / 4, 2 + 16.0 / 4, 18.0 / 4};
  for (int zero = 0; zero < 4; ++zero) {
    parallel::Point job = test::reference_job();
    job.layout.zero = zero;
    const MemoryBreakdown memory = estimate_point(job).stages[3].memory;
    EXPECT_DOUBLE_EQ((memory.weights + memory.gradients + memory.optimizer) / kParameters, expected[zero]);
  }
}

TEST(Memory, HasTheActivationsOfKorthikantiEtAl) {
  parallel::Point job = test::reference_job();
  job.training.flash_attention = false;
  const auto per_layer = [&] {
    return estimate_point(job).stages[3].memory.activations / (5 * 4) / (2048 * 4096);
  };  // 5 microbatches in flight
  EXPECT_DOUBLE_EQ(per_layer(), 10 + 24.0 / 4 + 5.0 * 32 * 2048 / (4096 * 4));
  job.layout.recompute = parallel::Recompute::selective;
  EXPECT_DOUBLE_EQ(per_layer(), 10 + 24.0 / 4);
  job.layout.sequence_parallel = true;
  EXPECT_DOUBLE_EQ(per_layer(), 34.0 / 4);
}

TEST(Memory, Llama70BDoesNotFitOnTwoGpus) {
  parallel::Point point{test::llama_3_70b(), {"", {test::pool_of(2)}}, {{.seq_len = 8192}, 8}};
  point.layout.tp = 2;
  point.layout.zero = 3;
  point.layout.recompute = parallel::Recompute::full;
  ASSERT_EQ(training::check_layout(point.setting(), point.layout), nullptr);
  const Estimate estimate = estimate_point(point).estimate;
  EXPECT_FALSE(estimate.fits);
  EXPECT_EQ(estimate.bottleneck, Bottleneck::memory);
  EXPECT_GT(estimate.memory.total(), 70.5e9 * 18 / 2);
}

TEST(RunCosts, FollowFromTheRate) {
  parallel::Point job = test::reference_job();
  job.training.tokens = 8.64e9;
  EXPECT_TRUE(std::isnan(RunRates(job.setting()).at(1e4).money));
  job.cluster.pools[0].price = 2;
  const RunCost run = RunRates(job.setting()).at(1e4);
  EXPECT_DOUBLE_EQ(run.days, 10);
  EXPECT_DOUBLE_EQ(run.money, 240 * 128 * 2);
  EXPECT_DOUBLE_EQ(run.energy_mwh, 240 * 128 * 400e-6);

  // Young's first-order answer: sqrt(2 x 10 s x 200,000 s), losing 10 / 2000 to checkpoints and as much to failures.
  job.training.gpu_mtbf = 128 * 200'000.0;
  job.training.checkpoint_time = 10;
  EXPECT_NEAR(RunRates(job.setting()).checkpoint_interval, 2000, 10);
  EXPECT_NEAR(RunRates(job.setting()).goodput, 0.99, 1e-4);
}

}  // namespace
}  // namespace ranksweep::training
