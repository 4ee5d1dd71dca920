// What must hold for every point, tried on seeded random ones.
#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <random>
#include <utility>

#include "core/training/bounds.hpp"
#include "core/training/estimator.hpp"
#include "core/training/points.hpp"
#include "core/training/step_plan.hpp"

namespace ranksweep::training {
namespace {

constexpr double kRounding = 1e-9;

TEST(Properties, BreakdownsAddUpAndSharesStayBelowOne) {
  test::RandomPoints random(11);
  for (int round = 0; round < 2000; ++round) {
    const parallel::Point point = random.next();
    SCOPED_TRACE(test::describe(point));
    const Estimate estimate = estimate_point(point).estimate;
    const TimeBreakdown& time = estimate.time;
    EXPECT_NEAR(
        (time.compute + time.local_bandwidth + time.intra_node + time.inter_node + time.bubble + time.host_link) /
            estimate.step_time,
        1, kRounding);
    EXPECT_GE(
        std::min({time.compute, time.local_bandwidth, time.intra_node, time.inter_node, time.bubble, time.host_link}),
        0);
    EXPECT_GT(estimate.mfu, 0);
    EXPECT_LE(estimate.mfu, estimate.utilization.compute);
    EXPECT_LT(
        std::max({estimate.utilization.compute, estimate.utilization.local_bandwidth, estimate.utilization.network}),
        1);
    EXPECT_EQ(estimate.fits, estimate.bottleneck != Bottleneck::memory);
  }
}

TEST(Properties, AFasterDeviceOrLinkIsNeverSlower) {
  const std::array<std::function<void(hardware::Pool&)>, 5> upgrades = {
      [](hardware::Pool& pool) { pool.host_link *= 1.5; }, [](hardware::Pool& pool) { pool.network *= 1.5; },
      [](hardware::Pool& pool) { pool.device.link *= 1.5; },
      [](hardware::Pool& pool) { pool.device.memory_bandwidth *= 1.5; },
      [](hardware::Pool& pool) { std::ranges::for_each(pool.device.peak, [](double& peak) { peak *= 1.5; }); }};
  test::RandomPoints random(12);
  int exceptions = 0;
  for (int round = 0; round < 1000; ++round) {
    parallel::Point point = random.next();
    const DetailedEstimate before = estimate_point(point);
    if (point.layout.split.kind == parallel::SplitKind::balanced) continue;  // its search may stop elsewhere
    for (std::size_t upgrade = 0; upgrade < upgrades.size(); ++upgrade) {
      parallel::Point faster = point;
      std::ranges::for_each(faster.cluster.pools, upgrades[upgrade]);
      const DetailedEstimate after = estimate_point(faster);
      if (after.arrangement != before.arrangement) continue;  // the batch was shared anew, in whole microbatches
      if (after.estimate.step_time <= before.estimate.step_time * (1 + kRounding)) continue;
      // The rare exception that docs/model.md states: a slow host's waits move between the passes.
      ++exceptions;
      EXPECT_GT(std::ranges::max(after.stages, {}, &StageEstimate::host_wait_seconds).host_wait_seconds, 0)
          << upgrade << test::describe(point);
      EXPECT_LT(after.estimate.step_time, 1.01 * before.estimate.step_time) << upgrade << test::describe(point);
    }
  }
  EXPECT_LE(exceptions, 3);
}

TEST(Properties, MoreRecomputeNeverKeepsMoreActivations) {
  test::RandomPoints random(13);
  for (int round = 0; round < 500; ++round) {
    parallel::Point point = random.next();
    if (point.layout.split.kind == parallel::SplitKind::balanced ||
        point.layout.placement == parallel::Placement::replicas || !point.layout.offload_modules.empty())
      continue;
    double kept = std::numeric_limits<double>::infinity();
    for (const parallel::Recompute recompute :
         {parallel::Recompute::none, parallel::Recompute::selective, parallel::Recompute::full}) {
      point.layout.recompute = recompute;
      if (check_layout(point.setting(), point.layout) != nullptr) continue;
      const double now = estimate_point(point).stages[0].memory.activations;
      EXPECT_LE(now, std::exchange(kept, now)) << test::describe(point);
    }
  }
}

TEST(Properties, AnEstimateDoesNotDependOnEarlierOnes) {
  test::RandomPoints random(14);
  Estimator estimator;
  parallel::Point point = random.next();
  for (int round = 0; round < 1500; ++round) {
    parallel::Point next = random.next();
    next.model = point.model;  // so that the cache is kept
    if (training::check_layout(next.setting(), next.layout) != nullptr) continue;
    const Estimate cached = estimator.evaluate(next.setting(), next.layout, 0);
    const Estimate fresh = estimate_point(next).estimate;
    EXPECT_EQ(std::pair(cached.step_time, cached.memory.total()), std::pair(fresh.step_time, fresh.memory.total()))
        << test::describe(next);
  }
}

std::vector<double> figures_of(const Estimate& of) {
  return {of.fits ? 1.0 : 0.0,
          1.0 * index_of(of.bottleneck),
          of.step_time,
          of.tokens_per_s,
          of.mfu,
          of.time.compute,
          of.time.local_bandwidth,
          of.time.intra_node,
          of.time.inter_node,
          of.time.bubble,
          of.time.host_link,
          of.memory.weights,
          of.memory.gradients,
          of.memory.optimizer,
          of.memory.activations,
          of.memory.buffers,
          1.0 * of.fullest_stage,
          of.utilization.memory,
          of.utilization.compute,
          of.utilization.local_bandwidth,
          of.utilization.network,
          of.host_bytes};
}

TEST(Properties, PacksOfEveryWidthGiveTheBitsOfTheirPointsAlone) {
  test::RandomPoints random(18);
  int packed = 0;
  for (int round = 0; round < 400; ++round) {
    parallel::Point point = random.next();
    point.layout.recompute_modules = {};
    // Nine leave some elements spare, or one point over, at every width.
    std::vector<parallel::LayerOptions> layer_options(9 - round % 4, point.layout);
    for (std::size_t index = 0; index < layer_options.size(); ++index) {
      layer_options[index].recompute = static_cast<parallel::Recompute>(index % kCountOf<parallel::Recompute>);
      if (index % 3 == 1) layer_options[index].sequence_parallel = layer_options[index].tp_overlap = false;
    }
    const std::array<parallel::DataOptions, 2> data_options{point.layout, {.zero = 1, .dp_overlap = true}};
    const Batch batch{point.layout, point.layout, layer_options, data_options};
    std::vector<std::vector<double>> alone;
    for (std::size_t index = 0; index < batch.size(); ++index) {
      parallel::part_of<parallel::LayerOptions>(point.layout) = layer_options[index / 2];
      parallel::part_of<parallel::DataOptions>(point.layout) = data_options[index % 2];
      alone.push_back(figures_of(estimate_point(point).estimate));
    }
    for (const std::size_t width : Packs::widths()) {
      std::vector<Estimate> estimates(batch.size());
      Estimator estimator(width);
      estimator.set_setting(point.setting());
      estimator.evaluate(batch, 0, estimates.data());
      packed += width == 2 && Packs::serve(estimator.evaluator().plan()) ? 1 : 0;
      for (std::size_t index = 0; index < estimates.size(); ++index)
        ASSERT_EQ(figures_of(estimates[index]), alone[index]) << width << " wide: " << test::describe(point);
    }
  }
  EXPECT_GT(packed, 40);
}

TEST(Properties, GridsThatDifferInTheirMicrobatchShareNothingThatDependsOnIt) {
  test::RandomPoints random(19);
  for (int round = 0; round < 400; ++round) {
    parallel::Point point = random.next();
    if (point.layout.micro_batch % 2 != 0) continue;
    Estimator estimator;
    estimator.evaluate(point.setting(), point.layout, 0);
    point.layout.micro_batch /= 2;
    const std::vector<double> after = figures_of(estimator.evaluate(point.layout, 0));
    ASSERT_EQ(after, figures_of(estimate_point(point).estimate)) << test::describe(point);
  }
}

// A schedule may give only its placement and its tasks.
TEST(Properties, AScheduleWithoutAClosedFormIsRunAndNeverPruned) {
  const schedules::Method bare{.stage_of = schedules::kOneFOneB.stage_of, .tasks = schedules::kOneFOneB.tasks};
  for (const int microbatches : {4, 32, 400}) {
    parallel::Point job = test::reference_job();
    job.training.global_batch = microbatches * job.layout.dp;
    Estimator estimator;
    const Estimate closed = estimator.evaluate(job.setting(), job.layout, 0);
    PipelineCut cut = estimator.evaluator().plan();
    cut.method = &bare;
    PipelineEvaluator evaluator(2);
    evaluator.plan(cut, estimator.evaluator().plan().chunk_layers);
    const Estimate run = evaluator.evaluate(job.layout, job.layout);
    EXPECT_NEAR(run.step_time / closed.step_time, 1, 1e-3) << microbatches;
    EXPECT_DOUBLE_EQ(run.memory.total(), closed.memory.total()) << microbatches;

    Bounds bounds;
    bounds.reset(*cut.grid);
    const PipelineClass pipeline = bounds.class_of(bare, job.layout);
    EXPECT_EQ(bounds.least_pass_seconds(pipeline, job.layout) + bounds.least_step_end(pipeline, job.layout), 0);
    EXPECT_EQ(bounds.least_memory_share(pipeline, job.layout, bounds.least_state(pipeline, job.layout)), 0);
  }
}

TEST(Properties, BoundsAreNeverAboveTheEstimate) {
  test::RandomPoints random(19);
  for (int round = 0; round < 1500; ++round) {
    const parallel::Point point = random.next();
    const parallel::Layout& layout = point.layout;
    Estimator estimator;
    const Estimate estimate = estimator.evaluate(point.setting(), layout, 0);
    Bounds bounds;
    bounds.reset(estimator.grid_plan(layout));
    const PipelineClass pipeline = bounds.class_of(layout.method(), layout);
    EXPECT_LE(bounds.least_pass_seconds(pipeline, layout) + bounds.least_send_seconds(pipeline, layout) +
                  bounds.least_step_end(pipeline, layout),
              estimate.step_time * (1 + kRounding))
        << test::describe(point);
    EXPECT_LE(bounds.least_memory_share(pipeline, layout, bounds.least_state(pipeline, layout)),
              estimate.utilization.memory * (1 + kRounding))
        << test::describe(point);
  }
}

TEST(Properties, TheClosedFormAgreesWithRunningTheSchedule) {
  test::RandomPoints random(15);
  double sum = 0;
  constexpr int kRounds = 600;
  for (int round = 0; round < kRounds; ++round) {
    const parallel::Point point = random.next();
    const StepPlan plan = plan_step(point);
    const bool is_uneven = point.layout.split.kind != parallel::SplitKind::even || point.layout.ends_as_layers ||
                           point.cluster.is_mixed() || point.layout.recompute_layers > 0 ||
                           point.layout.offload_layers > 0 || model::LayerPattern(point.model).kinds().size() > 1;
    const double miss = std::abs(plan.detail.estimate.step_time / simulate_step(plan) - 1);
    EXPECT_LT(miss, is_uneven ? 0.05 : 0.02) << test::describe(point);
    sum += miss;
  }
  EXPECT_LT(sum / kRounds, 0.002);
}

// The shortest step of any listed split that fits, in the cluster's order of pools.
double fastest_listed_split(parallel::Point point, std::vector<int> layers, int left) {
  if (std::ssize(layers) == point.layout.pp - 1) {
    layers.push_back(left);
    point.layout.split = {parallel::SplitKind::layers, layers};
    if (training::check_layout(point.setting(), point.layout) != nullptr) return kUnknown;
    const Estimate estimate = estimate_point(point).estimate;
    return estimate.fits ? estimate.step_time : kUnknown;
  }
  double best = kUnknown;
  layers.push_back(0);
  for (layers.back() = 1; layers.back() < left; ++layers.back())
    best = std::fmin(best, fastest_listed_split(point, layers, left - layers.back()));
  return best;
}

TEST(BalancedSplit, IsScoredFromTheTableAsTheEvaluatorScoresIt) {
  constexpr double kNever = std::numeric_limits<double>::infinity();
  test::RandomPoints random(20);
  std::mt19937 moves(20);
  int tabled = 0;
  for (int round = 0; round < 1500; ++round) {
    const parallel::Point point = random.next();
    SCOPED_TRACE(test::describe(point));
    Estimator estimator;
    estimator.set_setting(point.setting());
    std::vector<int> split = estimator.evaluate_in_detail(point.layout, 0).arrangement.stage_layers;
    PipelineEvaluator& evaluator = estimator.evaluator();
    PipelineCut cut = evaluator.plan();
    if (!StageTable::serves(cut)) continue;
    ++tabled;
    SplitScorer scorer(evaluator);
    scorer.begin(cut, point.layout, point.layout, 0.5);
    for (int trial = 0; trial < 6; ++trial) {
      if (int& giver = split[moves() % split.size()]; giver > cut.vpp()) {
        --giver;
        ++split[moves() % split.size()];
      }
      cut.precise = trial % 2 == 0;
      std::vector<int> chunks;
      parallel::spread_over_chunks(split, *cut.map, point.model.mtp_layers, chunks);
      evaluator.plan(cut, chunks);
      const Estimate estimate = evaluator.evaluate(point.layout, point.layout);
      const double excess = std::max(0.0, estimate.utilization.memory - 0.5);
      const SplitScore score = scorer.score_below(split, {kNever, kNever}).value_or(SplitScore{});
      ASSERT_EQ(score.excess_memory, excess);
      ASSERT_NEAR(score.seconds / estimate.step_time, 1, 1e-13);
      ASSERT_TRUE(scorer.score_below(split, {excess, estimate.step_time * (1 + 1e-12)}));
      ASSERT_FALSE(scorer.score_below(split, {excess, estimate.step_time * (1 - 1e-12)}));
    }
  }
  EXPECT_GT(tabled, 200);
}

TEST(BalancedSplit, EqualsBruteForceOnSmallCases) {
  test::RandomPoints random(16);
  for (int compared = 0; compared < 150;) {
    parallel::Point point = random.next();
    point.model.layers = random.pick({6, 9, 13, 16});
    point.layout.split = {parallel::SplitKind::balanced};
    for (hardware::Pool& pool : point.cluster.pools) pool.device.usable_memory *= random.pick({1.0, 0.3, 0.1});
    if (point.layout.method().copies > 1) continue;  // Its split is not searched for.
    if (point.layout.pp < 2 || point.layout.pp > 4 || training::check_layout(point.setting(), point.layout) != nullptr)
      continue;
    const Estimate balanced = estimate_point(point).estimate;
    double best = fastest_listed_split(point, {}, point.model.layers);
    std::ranges::reverse(point.cluster.pools);
    if (point.layout.placement == parallel::Placement::stages)
      best = std::fmin(best, fastest_listed_split(point, {}, point.model.layers));
    if (std::isnan(best)) continue;
    ++compared;
    EXPECT_TRUE(balanced.fits) << test::describe(point);
    EXPECT_NEAR(balanced.step_time / best, 1, kRounding) << test::describe(point);
  }
}

TEST(BalancedSplit, IsNeverSlowerThanAnEvenOneThatFits) {
  test::RandomPoints random(17);
  for (int round = 0; round < 800; ++round) {
    parallel::Point point = random.next();
    const Estimate even = estimate_point(point).estimate;
    const bool has_empty_stage = point.layout.ends_as_layers && point.model.layers + 2 == point.layout.pp;
    point.layout.split = {parallel::SplitKind::balanced};
    if (!even.fits || has_empty_stage || point.layout.method().copies > 1 ||
        training::check_layout(point.setting(), point.layout) != nullptr)
      continue;
    EXPECT_LE(estimate_point(point).estimate.step_time, even.step_time * (1 + kRounding)) << test::describe(point);
  }
}

}  // namespace
}  // namespace ranksweep::training
