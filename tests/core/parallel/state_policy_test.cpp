#include "core/parallel/state_policy.hpp"

#include <gtest/gtest.h>

#include "core/samples.hpp"

namespace ranksweep::parallel {
namespace {

using hardware::Dtype;
using hardware::Stack;

constexpr double kInLayers = 1024;
constexpr Holdings kHeld{{.dense = kInLayers}, 0, 0, kInLayers};

// On 8 replicas, without a pipeline.
StatePolicy policy_of(const Recipe& recipe, const DataOptions& options = {}, double speed = 1, int pp = 1) {
  const Point point{test::llama_3_70b(), {"", {test::pool_of(8 * pp, speed)}}, {recipe}};
  return {point.setting(), {{.etp = 1}, pp, 8}, options};
}

// Of weights, gradients and the optimizer, for each parameter.
std::array<double, 3> bytes_of(const StatePolicy& policy) {
  const StateMemory memory = policy.memory(kHeld);
  return {memory.weights / kInLayers, memory.gradients / kInLayers, memory.optimizer / kInLayers};
}

TEST(StatePolicy, ShardsExpertsOverTheirOwnReplicas) {
  Point point{test::llama_3_70b(), {"", {test::pool_of(8)}}};
  point.model.experts = 8;
  const Grid grid{{.ep = 4, .etp = 1}, 1, 8};
  const Holdings held{{.dense = 800, .expert = 200}};
  EXPECT_EQ(StatePolicy(point.setting(), grid, {.zero = 1}).memory(held).optimizer, 12 * (800 / 8 + 200 / 2));
  EXPECT_EQ(StatePolicy(point.setting(), grid, {.zero = 1, .zero_group = 4}).memory(held).optimizer,
            12 * (800 / 4 + 200));
}

TEST(StatePolicy, KeepsEachOptimizersBytes) {
  EXPECT_EQ(bytes_of(policy_of({})), (std::array{2.0, 4.0, 4.0 + 4 + 4}));
  EXPECT_EQ(bytes_of(policy_of({.optimizer_dtype = Dtype::bf16}))[2], 4 + 2 + 2);
  EXPECT_EQ(bytes_of(policy_of({.optimizer = Optimizer::adam_8bit}))[2], 4 + 2 * (1 + 4.0 / 256));
  EXPECT_EQ(bytes_of(policy_of({.optimizer = Optimizer::muon}))[2], 4 + 4);
  const Recipe pure{.grad_dtype = Dtype::bf16, .optimizer_dtype = Dtype::bf16, .master_weights = false};
  EXPECT_EQ(bytes_of(policy_of(pure)), (std::array{2.0, 2.0, 2.0 + 2}));
  // Both moments are read and written.
  EXPECT_EQ(policy_of({}).update(kHeld).bytes - policy_of({.optimizer_dtype = Dtype::bf16}).update(kHeld).bytes,
            2 * 4 * kInLayers);
}

TEST(StatePolicy, KeepsAndGathersNarrowWeights) {
  const auto weights = [](Dtype dtype, PrecisionRecipe recipe, bool fp8_parameters, double speed) {
    return bytes_of(
        policy_of({.dtype = dtype, .precision_recipe = recipe, .fp8_parameters = fp8_parameters}, {}, speed))[0];
  };
  constexpr double kHopper = 1, kBlackwell = 2;  // Only the quicker sample has FP4.
  EXPECT_EQ(weights(Dtype::fp8, PrecisionRecipe::tensorwise, false, kHopper), 2 + 1 + 1);  // with a transposed copy
  EXPECT_EQ(weights(Dtype::fp8, PrecisionRecipe::tensorwise, true, kHopper), 1 + 1);
  EXPECT_EQ(weights(Dtype::fp8, PrecisionRecipe::tensorwise, true, kBlackwell), 1);
  EXPECT_EQ(weights(Dtype::fp8, PrecisionRecipe::mxfp8, true, kBlackwell), 2 * (1 + 1.0 / 32));
  EXPECT_EQ(weights(Dtype::fp4, PrecisionRecipe::nvfp4, true, kBlackwell), 2 * (0.5 + 1.0 / 16));
  const StatePolicy policy = policy_of({.dtype = Dtype::fp8, .fp8_parameters = true}, {.zero = 1});
  EXPECT_EQ(policy.each_step().mean_gathered_bytes({{.dense = 4}, 0, 0, 3}), (3 * 1 + 2) / 4.0);
}

TEST(StatePolicy, MovesTrafficIntoTheMicrobatchAsMoreIsSharded) {
  const auto bytes = [](int zero) {
    const StatePolicy policy = policy_of({}, {.zero = zero});
    return std::array{policy.each_step().reduced_bytes, policy.each_step().gathered_bytes,
                      policy.each_microbatch().reduced_bytes, policy.each_microbatch().gathered_bytes};
  };
  EXPECT_EQ(bytes(0), (std::array{4.0, 0.0, 0.0, 0.0}));
  EXPECT_EQ(bytes(1), (std::array{4.0, 2.0, 0.0, 0.0}));
  EXPECT_EQ(bytes(2), (std::array{0.0, 2.0, 4.0, 0.0}));
  EXPECT_EQ(bytes(3), (std::array{0.0, 0.0, 4.0, 2.0}));
}

TEST(StatePolicy, OfTorchtitanShardsFp32WeightsAndStaysGatheredInAPipeline) {
  const Recipe recipe{.stack = Stack::torchtitan};
  EXPECT_EQ(bytes_of(policy_of(recipe, {.zero = 3})), (std::array{4.0 / 8, 4.0 / 8, 8.0 / 8}));
  const StatePolicy piped = policy_of(recipe, {.zero = 3}, 1, 2);
  EXPECT_EQ(bytes_of(piped), (std::array{2.0, 4 + 4.0 / 8, 12.0 / 8}));
  EXPECT_EQ(piped.each_microbatch(), StateTraffic{});
}

TEST(StatePolicy, OffloadsTheOptimizerWithAShardOfTheGradients) {
  const StatePolicy policy = policy_of({}, {.zero = 1, .optimizer_offload = true});
  EXPECT_EQ(policy.memory(kHeld).optimizer, 0);
  EXPECT_EQ(policy.memory(kHeld).on_host, (12 + 4) * kInLayers / 8);
  EXPECT_EQ(policy.update(kHeld).host_link_bytes, (4 + 2) * kInLayers / 8);
}

}  // namespace
}  // namespace ranksweep::parallel
