// Hugging Face configs and Megatron-LM's arguments.
#include <random>

#include "core/layers/parameters.hpp"
#include "core/search/space.hpp"
#include "core/training/estimate.hpp"
#include "io/spec/import/megatron_args.hpp"
#include "io/spec/spec_helpers.hpp"
#include "io/spec/training_section.hpp"
#include "io/tables/text_table.hpp"

namespace ranksweep::spec {
namespace {

constexpr const char* kTinyArguments =
    "--num-layers 12 --hidden-size 512 --num-attention-heads 8 --vocab-size 1000\n"
    "--seq-length 1024 --global-batch-size 64\n";

parallel::Point point_of_file(const std::string& path, const std::string& cluster = "") {
  return search::Space(load_spec({.megatron_args = path, .cluster = cluster}).sweep).point(0);
}

parallel::Point point_of_flags(const std::string& text, const std::string& cluster = "16 x h100-sxm") {
  return point_of_file(ScratchFile("job.args", text).path, cluster);
}

TEST(MegatronArguments, AreReadFromAScript) {
  const parallel::Point point = point_of_flags(R"(#!/bin/bash
TP=${TP:-2}  # --tensor-model-parallel-size 8
LAUNCH=(--nproc_per_node 4)
LAUNCH+=(--nnodes=4)
MODEL="
  --num-layers 14 --hidden-size 512 \
  --num-attention-heads 8 --vocab-size 1000"
torchrun "${LAUNCH[@]}" pretrain_gpt.py $MODEL --tensor-model-parallel-size $TP \
  --pipeline-model-parallel-size 4 --decoder-first-pipeline-num-layers 2 --lr $RATE \
  --seq-length 1024 --global-batch-size 64 --train-iters 10 --fp16 --recompute-activations
)",
                                               "a100-sxm-40gb");
  EXPECT_EQ(point.cluster.gpus(), 16);
  EXPECT_EQ(point.cluster.pools[0].gpus_per_node, 4);
  EXPECT_EQ(point.layout.tp, 2);
  EXPECT_EQ(point.layout.split.layers, (std::vector{2, 4, 4, 4}));
  EXPECT_EQ(point.layout.recompute, parallel::Recompute::selective);
  EXPECT_EQ(point.training.dtype, hardware::Dtype::fp16);
  EXPECT_EQ(point.training.tokens, 10 * 64 * 1024);
}

TEST(MegatronArguments, PatternsAreExpanded) {
  const parallel::Point point =
      point_of_flags(std::string(kTinyArguments) +
                     "--pipeline-model-parallel-size 2 --pipeline-model-parallel-layout 'Et|(t*4|)*2t,ttL' "
                     "--num-experts 4 --moe-layer-freq '([0]*2+[1]*10)'");
  EXPECT_EQ(point.layout.vpp, 2);
  EXPECT_EQ(point.layout.split.layers, (std::vector{1, 4, 4, 3}));
  EXPECT_EQ(point.model.dense_layers, 2);
}

TEST(MegatronArguments, WhatIsNotFollowedIsNamed) {
  const auto with = [](const char* more) { return [more] { point_of_flags(std::string(kTinyArguments) + more); }; };
  const std::string warnings = warnings_of(with("--lr 1e-4 --cpu-offloading-num-layers 2 --optimizer sgd --sparkle"));
  EXPECT_SAYS(warnings, "affect the cost but are not modelled: --optimizer\n");
  EXPECT_SAYS(warnings, "not known, and are not modelled: --sparkle\n");
  EXPECT_SAYS(warnings_of(with("--cp-comm-type p2p a2a")), "not modelled: --cp-comm-type");
  EXPECT_SAYS(input_error_of(with("--micro-batch-size $MBS")), "job.args:3: --micro-batch-size: '${MBS}' depends on");
  EXPECT_SAYS(input_error_of(with("--hybrid-layer-pattern M+M-")), "only the layers M, G, *, - and E");
}

TEST(MegatronArguments, GiveSlidingLayersAndNarrowMoments) {
  const auto with = [](const std::string& more) { return point_of_flags(kTinyArguments + more); };
  constexpr model::Mixer kSliding = model::Mixer::sliding_attention;
  constexpr model::Mixer kFull = model::Mixer::full_attention;
  const std::string window = "--window-size 127,0 --window-attn-skip-freq ";
  EXPECT_EQ(with(window + "3").model.layer_types, (std::vector{kSliding, kSliding, kFull}));
  EXPECT_EQ(with(window + "'[0]*2+[1]'").model.layer_types, (std::vector{kFull, kFull, kSliding}));
  const std::string moments = "--use-precision-aware-optimizer --exp-avg-dtype bf16 --exp-avg-sq-dtype ";
  EXPECT_EQ(with(moments + "bf16").training.optimizer_dtype, hardware::Dtype::bf16);
  EXPECT_SAYS(warnings_of([&] { with(moments + "fp8"); }), "--exp-avg-sq-dtype");
}

TEST(MegatronArguments, CarryEachMethodThatMegatronHasFlagsFor) {
  const std::vector<std::vector<std::string>> methods = {
      {"training.dtype=fp8", "training.precision_recipe=mxfp8", "training.fp8_parameters=true"},
      {"training.dtype=fp4", "training.fp8_parameters=true", "training.cuda_graphs=full"},
      {"training.optimizer=muon", "training.cuda_graphs=partial", "layout.recompute_layers=4"},
      {"training.optimizer=adam-8bit", "layout.optimizer_offload=true", "layout.offload_layers=3"},
      {"layout.recompute_modules=moe_act layernorm", "layout.offload_modules=expert_fc1", "training.cuda_graphs=layer"},
      {"layout.recompute=selective", "layout.recompute_modules=mlp", "layout.cp=2", "layout.cp_comm=allgather"},
      {"layout.ep=4", "layout.moe_dispatcher=deepep", "layout.ep_overlap=true", "training.routing=balanced"},
      {"layout.ep=4", "layout.moe_dispatcher=hybridep", "model.expert_groups=4", "model.top_groups=2"},
      {"model.mtp_layers=1", "layout.pp=4", "layout.pipeline_layout='Et*4|t*4|m|L'"}};
  // NOLINTNEXTLINE(performance-for-range-copy): the copy is changed, which clang-tidy 19 misses
  for (std::vector<std::string> settings : methods) {
    settings.insert(settings.begin(),
                    {"model={layers: 8, hidden: 512, heads: 8, experts: 8}", "cluster=8 x b200", "layout={zero: 1}"});
    const parallel::Point point = search::Space(small_spec(settings).sweep).point(0);
    const std::string text = megatron_arguments(point, training::estimate_point(point).arrangement);
    for (const char* section : {"ranksweep: training.", "ranksweep: layout.", "ranksweep: model.mtp", "_groups="})
      EXPECT_EQ(text.find(section), std::string::npos) << text;
    EXPECT_EQ(warnings_of([&] { point_of_flags(text.substr(text.find("\n--")), "8 x b200"); }), "");
  }
}

TEST(MegatronArguments, CarryTheLayersThatMegatronHasFlagsFor) {
  const char* hybrid =
      "{layers: 6, hidden: 512, heads: 8, mamba_state_dim: 64, layer_types: mamba none full, ffn_types: none mlp none}";
  for (const std::string model :
       {"gpt-oss-20b", "qwen3-next-80b-a3b", "glm-5", "{base: llama-4-maverick, layer_types: full}", hybrid}) {
    const parallel::Point point = search::Space(small_spec({"model=" + model}).sweep).point(0);
    const std::string text = megatron_arguments(point, training::estimate_point(point).arrangement);
    const parallel::Point bare = point_of_flags(text.substr(text.find("\n--")));
    EXPECT_EQ(layers::count_parameters(bare.model, 1024), layers::count_parameters(point.model, 1024)) << model;
    EXPECT_EQ(training::estimate_point(bare).estimate.step_time, training::estimate_point(point).estimate.step_time)
        << model;
  }
  EXPECT_EQ(point_of_flags(std::string(kTinyArguments) + "--num-experts 4 --moe-layer-freq 2").model.ffn_types,
            (std::vector{model::FeedForward::experts, model::FeedForward::mlp}));
}

TEST(MegatronArguments, ReadBackAsTheSamePoint) {
  const search::Space space(load_spec_text(R"(
model:
  - {base: [llama-3-8b, gpt3-1.3b, qwen3-30b-a3b, deepseek-v3], layers: 6}
  - {name: "a, b's", layers: 6, hidden: 512, heads: 8, qkv_bias: false, norms_per_layer: 4, sliding_window: 64}
  - {base: llama-3-8b, layers: 6, sliding_window: 64, layer_types: [sliding, sliding, full, full]}
  - {base: [gpt-oss-20b, qwen3-next-80b-a3b, glm-5, llama-4-maverick], layers: 6}
  - {layers: 6, hidden: 512, heads: 8, experts: 4, layer_types: mamba none full, ffn_types: none experts none}
cluster:
  - 16 x h100-sxm
  - {pools: [8 x h200, {device: {base: mi300x, memory: 64 GiB}, gpus: 8, price: 2}], pool_link: 25 Gb/s}
training: {seq_len: 1024, global_batch: 32, dtype: [fp32, bf16, fp16, fp8, int8], flash_attention: [true, false],
           stack: [megatron-core, megatron-legacy, megatron-deepspeed, pytorch-fsdp], tokens: 1B,
           optimizer_dtype: [fp32, bf16]}
layout: {tp: [1, 2], pp: [1, 2, 4], cp: [1, 2], ep: [1, 2], etp: [1, 2], vpp: [1, 2], zero: [0, 1, 2, 3],
         split: [even, balanced, {layers: [2, 4]}], schedule: [1f1b, zb-1p, zb-v], placement: auto, rank_order: auto,
         ends_as_layers: auto, sequence_parallel: true, tp_overlap: auto, dp_overlap: auto, recompute: auto,
         cp_comm: auto, moe_dispatcher: auto}
)",
                                           "spec.yaml")
                                .sweep);
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 300; ++trial) {
    const parallel::Point point = space.point(static_cast<std::int64_t>(random() % space.size()));
    const training::DetailedEstimate estimate = training::estimate_point(point);
    const std::string text = megatron_arguments(point, estimate.arrangement);
    SCOPED_TRACE(text);
    parallel::Point again;
    ASSERT_EQ(warnings_of([&] { again = point_of_flags(text, ""); }), "");
    parallel::Layout expected = point.layout;
    if (expected.split.kind == parallel::SplitKind::balanced)
      expected.split = {parallel::SplitKind::layers, estimate.arrangement.chunk_layers};
    ASSERT_EQ(again.layout, expected);
    ASSERT_EQ(again.model, point.model);
    ASSERT_EQ(again.cluster.name, point.cluster.name);
    ASSERT_EQ(training_axes({again.training}), training_axes({point.training}));
    ASSERT_EQ(training::estimate_point(again).estimate.step_time, estimate.estimate.step_time);
    ASSERT_EQ(training::estimate_point(again).estimate.memory.total(), estimate.estimate.memory.total());
  }
}

TEST(MegatronArguments, AUsualPointNeedsNoCommentButItsNamesAndCluster) {
  const parallel::Point point =
      search::Space(small_spec({"layout={tp: 2, pp: 2, vpp: 4, zero: 1, recompute: full}"}).sweep).point(0);
  const std::string text = megatron_arguments(point, training::estimate_point(point).arrangement);
  EXPECT_SAYS(text, "--num-layers-per-virtual-pipeline-stage 4\n");
  EXPECT_SAYS(text, "# ranksweep: cluster=16 x h100-sxm\n# ranksweep: model.name=llama-3-8b\n--num-layers 32\n");
  const parallel::Point bare = point_of_flags(text.substr(text.find("\n--")));
  EXPECT_EQ(bare.layout, point.layout);
  EXPECT_EQ(training::estimate_point(bare).estimate.step_time, training::estimate_point(point).estimate.step_time);
}

TEST(MegatronArguments, PoolsAreLaunchedAsOneJob) {
  const auto written_for = [](const std::string& cluster) {
    const parallel::Point point =
        point_of_flags(std::string(kTinyArguments) + "--pipeline-model-parallel-size 4\n", cluster);
    return megatron_arguments(point, training::estimate_point(point).arrangement);
  };
  const std::string text = written_for("8 x a100-sxm-80gb + 24 x h100-sxm");
  EXPECT_SAYS(text, "# Ranks 0-7 (a100-sxm-80gb): torchrun --nnodes 4 --nproc_per_node 8 --node_rank 0\n");
  EXPECT_SAYS(text,
              "# Ranks 8-31 (h100-sxm): torchrun --nnodes 4 --nproc_per_node 8 --node_rank N, for N from 1 to 3\n");
  EXPECT_SAYS(written_for("16 x h100-sxm"), "torchrun --nnodes 2 --nproc_per_node 8\n");
}

TEST(MegatronArguments, PublishedListsAreRead) {
  const std::string folder = "../shared/samples/megatron/";
  if (!std::ifstream(folder + "sources.csv")) GTEST_SKIP() << "the argument lists in ../shared are absent";
  const std::string warnings = warnings_of([&] {
    const parallel::Point llama = point_of_file(folder + "llama3_8b_fp8.args", "h100-sxm");
    EXPECT_EQ(layers::count_parameters(llama.model, 8192), 8'030'261'248);
    EXPECT_EQ(llama.training.dtype, hardware::Dtype::fp8);
    EXPECT_EQ(llama.training.grad_dtype, hardware::Dtype::bf16);
    const parallel::Point mixtral = point_of_file(folder + "mixtral_8x7b.args", "32 x h100-sxm");
    EXPECT_EQ(layers::count_parameters(mixtral.model, 4096), 46'702'792'704);
    EXPECT_EQ(mixtral.layout.ep, 8);
    EXPECT_EQ(point_of_file(folder + "gpt3_175b.args", "1024 x a100-sxm-80gb").layout.dp, 8);
    const parallel::Point old = point_of_file(folder + "megatron_2021_v100_18b.args", "16 x v100-sxm-32gb");
    EXPECT_EQ(old.cluster.pools[0].gpus_per_node, 4);
    EXPECT_EQ(old.training.stack, hardware::Stack::megatron_legacy);
    EXPECT_FALSE(old.training.flash_attention);
    EXPECT_EQ(old.layout.recompute, parallel::Recompute::full);
  });
  EXPECT_SAYS(warnings, "--cross-entropy-loss-fusion, --empty-unused-memory-level");
  EXPECT_EQ(warnings.find("not known"), std::string::npos) << warnings;
}

}  // namespace
}  // namespace ranksweep::spec
