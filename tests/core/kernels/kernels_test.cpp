#include <gtest/gtest.h>

#include "core/kernels/recorder.hpp"
#include "core/samples.hpp"

namespace ranksweep::kernels {
namespace {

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

TEST(Gemms, AreLimitedByArithmeticOrByMemory) {
  hardware::Device device = test::pool_of(1).device;
  device.profile = {
      .gemm_efficiency = 1, .gemm_ramp_depth = 0, .gemm_tail_waves = 0, .memory_efficiency = 1, .kernel_latency_us = 0};
  const parallel::Recipe recipe;
  const KernelTimer timer(device, recipe);
  const Kernels square = timer.gemm({4096, 4096, 4096});
  EXPECT_DOUBLE_EQ(square.seconds, 2.0 * 4096 * 4096 * 4096 / 312e12);
  EXPECT_EQ(square.memory_seconds, 0);
  const Kernels thin = timer.gemm({1, 4096, 4096});
  EXPECT_DOUBLE_EQ(thin.memory_seconds, 2.0 * (4096 + 4096 * 4096 + 4096) / 2039e9);
}

TEST(Gemms, SlowDownUnderAPowerLimitWhereArithmeticLimitsThem) {
  hardware::Device device = test::pool_of(1).device;
  device.profile = {.kernel_latency_us = 0, .power_exponent = 0.5};
  const parallel::Recipe recipe;
  const KernelTimer rated(device, recipe);
  device.power_limit = 0.64;
  const KernelTimer capped(device, recipe);
  EXPECT_DOUBLE_EQ(capped.gemm({4096, 4096, 4096}).seconds, rated.gemm({4096, 4096, 4096}).seconds / 0.8);
  EXPECT_EQ(capped.elementwise(1e9, 1).seconds, rated.elementwise(1e9, 1).seconds);
}

TEST(Gemms, OverSeveralExpertsPayForEach) {
  hardware::Device device = test::pool_of(1).device;
  device.profile = {.grouped_gemm_share = 0.8, .expert_gemm_us = 5, .grouped_ramp_depth = 1024};
  const parallel::Recipe recipe;
  const KernelTimer timer(device, recipe);
  const GemmShape shape{512, 4096, 4096, 9};
  EXPECT_DOUBLE_EQ(timer.grouped_gemm(shape, false).seconds, timer.gemm(shape).seconds * 1.25 / 0.8 + 8 * 5e-6);
}

TEST(FlashAttention, TakesTheKernelOfItsSoftwaresGeneration) {
  hardware::Device device = test::pool_of(1).device;
  device.profile = {.kernel_latency_us = 0, .attention_efficiency = 0.7, .flash2_efficiency = 0.35};
  const auto seconds = [&](hardware::Stack stack, Month date) {
    parallel::Recipe recipe;
    recipe.stack = stack;
    recipe.software_date = date;
    const AttentionShape shape{
        .heads = 32, .kv_heads = 8, .queries = 8192, .keys = 4096, .tile_keys = 4096, .key_dim = 128, .value_dim = 128};
    return KernelTimer(device, recipe).flash_attention(shape).forward.seconds;
  };
  using enum hardware::Stack;
  const double newest = seconds(megatron_core, {});
  EXPECT_DOUBLE_EQ(seconds(megatron_core, Month::of(2024, 5)), 2 * newest);
  EXPECT_EQ(seconds(megatron_core, Month::of(2024, 12)), newest);
  EXPECT_DOUBLE_EQ(seconds(torchtitan, Month::of(2024, 12)), 2 * newest);
  EXPECT_EQ(seconds(torchtitan, Month::of(2035, 1)), newest);
}

enum class OnePart : std::uint8_t { all };
constexpr std::array<std::string_view, 1> names_of(OnePart /*tag*/) { return {"all"}; }

TEST(Recorder, SumsTheSameWhetherOrNotItLists) {
  const hardware::StackProfile stack;
  ActivityLists<OnePart> lists;
  for (ActivityLists<OnePart>* into : {&lists, static_cast<ActivityLists<OnePart>*>(nullptr)}) {
    Cost<OnePart> cost;
    Recorder<OnePart> recorder({.profile = stack}, cost, into);
    recorder.repeat(3, [&] {
      recorder.compute({.seconds = 2, .flops = 10});
      recorder.send({.bytes = 8}, {.seconds = 5, .wire_bytes = 14, .network_bytes = 4}, 1, 0.5);
    });
    recorder.send({.bytes = 8}, {});  // to nobody
    EXPECT_EQ(cost.device[0], 3 * (2 + 5 - 1 - 0.5));
    EXPECT_EQ(cost.load.inter_node, 3 * 3.5);
    EXPECT_EQ(cost.load.link_bytes, 3 * (14 - 4));
  }
  EXPECT_EQ(lists[0].size(), 6U);
}

}  // namespace
}  // namespace ranksweep::kernels
