// Figures that can be worked out by hand.
#include <gtest/gtest.h>

#include <cmath>

#include "core/training/pipeline_time.hpp"
#include "core/training/points.hpp"
#include "core/training/route.hpp"
#include "core/training/run_cost.hpp"
#include "core/training/step_plan.hpp"

namespace ranksweep::training {
namespace {

// The messages of that kind and size that one rank of the stage sends in a step.
int count_messages(const StagePlan& stage, Collective collective, parallel::Group group, double bytes) {
  const auto count = [&](const Activities& activities) {
    return static_cast<int>(std::ranges::count_if(activities, [&](const Activity& each) {
      return each.is_message && each.collective == collective && each.group == group && each.size_bytes == bytes;
    }));
  };
  int sum = count(stage.opening) + count(stage.closing);
  for (const parallel::Task& task : stage.tasks) {
    const ChunkPlan& chunk = stage.chunks[task.chunk];
    for (const ChunkPlan::Part& part : chunk.parts) sum += count(stage.work[index_of(part.piece)][index_of(task.pass)]);
    sum += count({task.pass == parallel::Pass::forward ? chunk.send_forward : chunk.send_backward});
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
  job.layout = {.pp = 8, .cp = 4, .ep = 8};
  job.model.experts = 8;
  model::fill_defaults(job.model);
  ASSERT_EQ(parallel::check_layout(job.setting(), job.layout), parallel::Rule::legal);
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
  parallel::Point point{test::llama_3_70b(),
                        {"", {test::pool_of(2)}},
                        {8192, 8},
                        {.tp = 2, .zero = 3, .recompute = parallel::Recompute::full}};
  ASSERT_EQ(parallel::check_layout(point.setting(), point.layout), parallel::Rule::legal);
  const Estimate estimate = estimate_point(point).estimate;
  EXPECT_FALSE(estimate.fits);
  EXPECT_EQ(estimate.bottleneck, Bottleneck::memory);
  EXPECT_GT(estimate.memory.total(), 70.5e9 * 18 / 2);
}

hardware::Pool ideal_pool() {
  hardware::Pool pool = test::pool_of(64);
  pool.device.profile = {.link_efficiency = 1,
                         .link_latency_us = 0,
                         .link_hop_us = 0,
                         .link_ramp_us = 0,
                         .pair_efficiency = 1,
                         .network_efficiency = 1,
                         .network_hop_us = 0};
  return pool;
}

TEST(Routes, TakeTheRateOfTheLinksThatTheyCross) {
  hardware::Pool pool = ideal_pool();
  const auto seconds = [&](parallel::Span span, Collective collective) {
    return Route(pool, span, 1).transfer(collective, 8e9).seconds;
  };
  EXPECT_DOUBLE_EQ(seconds({8, 8, 8}, Collective::all_reduce), 2 * 7e9 / 300e9);
  EXPECT_DOUBLE_EQ(seconds({8, 1, 1}, Collective::all_gather), 7e9 / 25e9);
  EXPECT_DOUBLE_EQ(seconds({8, 4, 4}, Collective::all_gather), 7e9 / (4 * 25e9));  // four cards a node
  EXPECT_DOUBLE_EQ(seconds({8, 4, 4}, Collective::all_to_all), 4e9 / 25e9);        // half of the peers are remote
  pool.oversubscription = 4;
  EXPECT_DOUBLE_EQ(seconds({8, 1, 2}, Collective::all_gather), 7e9 / (2 * 25e9 / 4));
  EXPECT_DOUBLE_EQ(seconds({8, 1, 8}, Collective::all_gather), 7e9 / 25e9);  // all under one leaf
  pool.device.link_kind = hardware::LinkKind::mesh;
  EXPECT_DOUBLE_EQ(seconds({2, 2, 2}, Collective::all_gather), 4e9 / (300e9 / 7));
}

TEST(Pipelines, WithEqualChunksLastMvPlusPMinusOneSlots) {
  for (const int pp : {2, 3, 8}) {
    for (const int vpp : {1, 2, 4}) {
      for (const int microbatches : {pp, 2 * pp, 5 * pp}) {
        const StageSeconds seconds{{1.0 * vpp, 1, 1}, {2.0 * vpp, 2, 2}};
        std::vector<StageClock> clocks(pp, {&seconds});
        time_pipeline({.pp = pp, .vpp = vpp}, microbatches, clocks.data());
        EXPECT_DOUBLE_EQ(clocks[0].end, 3.0 * (microbatches * vpp + pp - 1));
      }
    }
  }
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
