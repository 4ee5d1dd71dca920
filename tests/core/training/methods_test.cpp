// The arithmetic of each training method, on a small job.
#include <gtest/gtest.h>

#include <functional>

#include "core/layers/dispatch.hpp"
#include "core/training/points.hpp"
#include "core/training/step_plan.hpp"

namespace ranksweep::training {
namespace {

using hardware::Dtype;
using layers::Offloaded;
using layers::Recomputed;
using parallel::Point;
using Change = std::function<void(Point&)>;

constexpr double kDepth = 8, kHidden = 4096, kFfn = 8192, kKeyWidth = 1024, kSequence = 4096, kVocab = 32000;
constexpr double kQkv = kHidden + 2 * kKeyWidth;
constexpr double kLayerWeights = kHidden * (kQkv + kHidden + 3 * kFfn);

// A Llama on 16 GPUs, with one microbatch for each.
Point job_with(const Change& change) {
  Point point{test::model_of(model::Family::llama, 8, 4096, 32), {"", {test::pool_of(16, 2)}}, {{.seq_len = 4096}, 16}};
  point.model.ffn = 8192;
  point.model.kv_heads = 8;
  change(point);
  model::fill_defaults(point.model);
  const Rule* broken = check_layout(point.setting(), point.layout);
  EXPECT_EQ(broken, nullptr) << broken->name;
  return point;
}

const Change kPlain = [](Point&) {};

// 64 experts of width 1,024, of which a token visits 8, over all 16 GPUs in two nodes.
Change with_experts(const Change& change = kPlain) {
  return [=](Point& point) {
    std::tie(point.model.experts, point.model.top_k, point.model.expert_ffn) = std::tuple(64, 8, 1024);
    point.training.routing = parallel::Routing::balanced;
    point.layout.ep = 16;
    change(point);
  };
}

Estimate estimate_with(const Change& change) { return estimate_point(job_with(change)).estimate; }

// Bytes that a token keeps in a layer, with the log-sum-exp of 32 heads left out.
double kept_with(const Change& change) {
  return estimate_with(change).memory.activations / (kDepth * kSequence) - 4 * 32;
}

// The sum of `measure` over all that a rank of the stage does in a step.
double sum_with(const Change& change, const std::function<double(const kernels::Activity&)>& measure, int stage = 0) {
  const StagePlan plan = plan_step(job_with(change)).lanes[0][stage];
  double sum = 0;
  const auto add = [&](const kernels::Activities& list) {
    for (const kernels::Activity& activity : list) sum += measure(activity);
  };
  add(plan.opening);
  add(plan.closing);
  for (const schedules::Task& task : plan.tasks) {
    for (const ChunkPlan::Part& part : plan.chunks[task.slot].parts) add(plan.work_of(part)[index_of(task.pass)]);
  }
  return sum;
}

double flops_with(const Change& change, int stage = 0) { return sum_with(change, &kernels::Activity::flops, stage); }

// That a token has recomputed in a layer.
double products_repeated_with(const Change& change) {
  const auto repeated = [](const kernels::Activity& each) {
    return each.phase == kernels::Phase::recompute ? each.flops : 0;
  };
  return sum_with(change, repeated) / (2 * kDepth * kSequence);
}

double bytes_sent_with(const Change& change, parallel::Group group, kernels::Collective collective) {
  return sum_with(change, [=](const kernels::Activity& each) {
    return each.is_message && each.group == group && each.collective == collective ? each.size_bytes : 0;
  });
}

// Both norms' inputs, Q, K, V, the attention's output and the MLP's two projections; then the inputs of three GEMMs.
constexpr double kAlwaysWide = 2 * kHidden + kQkv + kHidden + 2 * kFfn;
constexpr double kGemmInputs = 2 * kHidden + kFfn;

TEST(Precision, NarrowsTheInputsThatGemmsSave) {
  const auto kept_in = [](Dtype dtype, parallel::PrecisionRecipe recipe, bool fp8_attention = false) {
    return kept_with([=](Point& p) {
      std::tie(p.training.dtype, p.training.precision_recipe, p.training.fp8_attention) =
          std::tuple(dtype, recipe, fp8_attention);
    });
  };
  using enum parallel::PrecisionRecipe;
  EXPECT_DOUBLE_EQ(kept_with(kPlain), 2 * kAlwaysWide + 2 * kGemmInputs);
  EXPECT_DOUBLE_EQ(kept_in(Dtype::fp8, tensorwise), 2 * kAlwaysWide + kGemmInputs);
  EXPECT_DOUBLE_EQ(kept_in(Dtype::fp8, mxfp8), 2 * kAlwaysWide + kGemmInputs * 33 / 32);
  EXPECT_DOUBLE_EQ(kept_in(Dtype::fp4, nvfp4), 2 * kAlwaysWide + kGemmInputs * 9 / 16);
  EXPECT_DOUBLE_EQ(kept_in(Dtype::fp8, tensorwise) - kept_in(Dtype::fp8, tensorwise, true), kQkv + kHidden);
}

TEST(Precision, CurrentScalingReadsEachCastTensorTwice) {
  const auto traffic = [](parallel::PrecisionRecipe recipe) {
    return sum_with([=](Point& p) { p.training.dtype = Dtype::fp8, p.training.precision_recipe = recipe; },
                    &kernels::Activity::memory_bytes);
  };
  const double cast =
      (3 * kHidden + kFfn) + (kQkv + 2 * kHidden + 2 * kFfn);  // four inputs, and four outputs' gradients
  EXPECT_NEAR(traffic(parallel::PrecisionRecipe::tensorwise) - traffic(parallel::PrecisionRecipe::delayed),
              kDepth * kSequence * cast * 2 * 2 * hardware::StackProfile{}.elementwise_traffic, 1);
}

TEST(Recompute, OfAModuleTradesItsTensorsForItsProducts) {
  const auto only = [](Recomputed module) -> Change {
    return [=](Point& p) { p.layout.recompute_modules = {module}; };
  };
  EXPECT_DOUBLE_EQ(kept_with(kPlain) - kept_with(only(Recomputed::layernorm)), 2 * 2 * kHidden);
  EXPECT_EQ(products_repeated_with(only(Recomputed::layernorm)), 0);
  EXPECT_DOUBLE_EQ(kept_with(kPlain) - kept_with(only(Recomputed::mlp)), 2 * 3 * kFfn);
  EXPECT_DOUBLE_EQ(products_repeated_with(only(Recomputed::mlp)), 3 * kHidden * kFfn);
  EXPECT_DOUBLE_EQ(kept_with(with_experts()) - kept_with(with_experts(only(Recomputed::moe_act))), 2 * 8 * 1024);
  EXPECT_DOUBLE_EQ(products_repeated_with(with_experts(only(Recomputed::moe))), kHidden * (64 + 8 * 3 * 1024));
  const auto shared = [&](Point& p) { p.model.shared_expert_ffn = 512, only(Recomputed::shared_experts)(p); };
  EXPECT_DOUBLE_EQ(kept_with(with_experts(shared)), kept_with(with_experts()));
  EXPECT_DOUBLE_EQ(products_repeated_with(with_experts(shared)), 3 * kHidden * 512);

  const Change latent = [](Point& p) { p.model.q_lora_rank = p.model.kv_lora_rank = 512; };
  const Change up_again = [&](Point& p) { latent(p), only(Recomputed::mla_up_proj)(p); };
  EXPECT_DOUBLE_EQ(kept_with(latent) - kept_with(up_again), 2 * 3 * kHidden);
  EXPECT_DOUBLE_EQ(products_repeated_with(up_again), 512 * 3 * kHidden);
}

TEST(Recompute, PerOpKeepsEveryOtherGemmsOutput) {
  const Change per_op = [](Point& p) {
    p.training.stack = hardware::Stack::torchtitan, p.training.compile = true;
    p.layout.recompute_modules = {Recomputed::per_op};
  };
  // The layer's input, Q, V, the attention's output and the gate are kept; K, the output and the up projection are not.
  EXPECT_DOUBLE_EQ(kept_with(per_op), 2 * (3 * kHidden + kKeyWidth + kFfn));
  EXPECT_DOUBLE_EQ(products_repeated_with(per_op), kHidden * (kKeyWidth + kHidden + kFfn));
}

TEST(Recompute, OfSomeLayersTakesThemFromTheFirstStagesOn) {
  const auto layers = [](int count) -> Change {
    return [=](Point& p) { p.layout.pp = 2, p.layout.recompute_layers = count; };
  };
  const double forward = 2 * 2 * kSequence * (kLayerWeights + kSequence * kHidden);  // of two microbatches
  EXPECT_DOUBLE_EQ(flops_with(layers(3)) - flops_with(layers(0)), 2 * forward);
  EXPECT_DOUBLE_EQ(flops_with(layers(3), 1) - flops_with(layers(0), 1), forward);
  const Estimate full =
      estimate_with([](Point& p) { p.layout.pp = 2, p.layout.recompute = parallel::Recompute::full; });
  EXPECT_DOUBLE_EQ(estimate_with(layers(8)).step_time, full.step_time);
  EXPECT_DOUBLE_EQ(estimate_with(layers(8)).memory.total(), full.memory.total());
}

TEST(Offload, MovesActivationsToTheHostAndWaitsForASlowLink) {
  const auto over = [](double link) -> Change {
    return [=](Point& p) { p.cluster.pools[0].host_link = link, p.layout.offload_layers = 2; };
  };
  const Estimate plain = estimate_with(kPlain);
  const double moved = plain.memory.activations * 2 / kDepth;
  const Estimate quick = estimate_with(over(1e12));
  EXPECT_DOUBLE_EQ(quick.memory.activations, plain.memory.activations - moved);
  EXPECT_DOUBLE_EQ(quick.host_bytes, 8 * moved);
  EXPECT_DOUBLE_EQ(quick.step_time, plain.step_time);
  // Out and back, with the compute beside it.
  const Estimate slow = estimate_with(over(1e8));
  EXPECT_NEAR(slow.time.host_link / (2 * moved / (1e8 * hardware::DeviceProfile{}.host_link_efficiency)), 0.99, 0.01);
  EXPECT_EQ(slow.bottleneck, Bottleneck::host_link);

  const Change inputs = with_experts([](Point& p) { p.layout.offload_modules = {Offloaded::expert_fc1}; });
  EXPECT_DOUBLE_EQ(kept_with(with_experts()) - kept_with(inputs), 2 * 8 * kHidden);
}

TEST(Offload, DoesNotFitAHostThatIsTooSmall) {
  const auto in = [](double gib) -> Change {
    return [=](Point& p) { p.cluster.pools[0].host_memory = gib * kGiB, p.layout.optimizer_offload = true; };
  };
  const double parameters = kDepth * (kLayerWeights + 2 * kHidden) + 2 * kVocab * kHidden + kHidden;
  EXPECT_DOUBLE_EQ(estimate_with(in(256)).host_bytes, 8 * parameters * (12 + 4));  // 166 GiB
  EXPECT_TRUE(estimate_with(in(256)).fits);
  EXPECT_FALSE(estimate_with(in(128)).fits);
}

TEST(HybridSharding, GathersInsideTheGroupAndSumsTheShardsAcross) {
  using enum kernels::Collective;
  const Change hybrid = [](Point& p) { p.layout.zero = 3, p.layout.zero_group = 8; };
  const double parameters = kDepth * (kLayerWeights + 2 * kHidden) + 2 * kVocab * kHidden + kHidden;
  EXPECT_DOUBLE_EQ(bytes_sent_with(hybrid, parallel::Group::dp_shard, all_gather), 2 * 2 * parameters);
  EXPECT_DOUBLE_EQ(bytes_sent_with(hybrid, parallel::Group::dp_shard, reduce_scatter), 4 * parameters);
  EXPECT_DOUBLE_EQ(bytes_sent_with(hybrid, parallel::Group::replica, all_reduce), 4 * parameters / 8);
  EXPECT_DOUBLE_EQ(estimate_with(hybrid).memory.optimizer, 12 * parameters / 8);
}

TEST(Muon, OrthogonalisesEachMatrixInFiveSteps) {
  const auto steps = [](double rows, double columns) {
    return 5 * (4 * rows * rows * columns + 2 * rows * rows * rows);
  };
  EXPECT_DOUBLE_EQ(
      flops_with([](Point& p) { p.training.optimizer = parallel::Optimizer::muon; }) - flops_with(kPlain),
      kDepth * (steps(kHidden, kQkv) + steps(kHidden, kHidden) + steps(kHidden, 2 * kFfn) + steps(kHidden, kFfn)));
}

TEST(FusedLoss, NeverWidensTheLogits) {
  const auto buffers = [](bool fused) {
    return estimate_with(
               [=](Point& p) { p.training.stack = hardware::Stack::torchtitan, p.training.fused_loss = fused; })
        .memory.buffers;
  };
  EXPECT_DOUBLE_EQ(buffers(false) - buffers(true), 3 * 4 * kSequence * kVocab);
}

// PEFT counts 41,943,040 trained parameters for rank 16 on every linear layer of Llama 3 8B.
TEST(Lora, HasPeftsAdapters) {
  model::Model model = test::model_of(model::Family::llama, 32, 4096, 32);
  std::tie(model.ffn, model.kv_heads, model.vocab) = std::tuple(14336, 8, 128256);
  EXPECT_EQ(layers::count_trained_parameters(model, {.lora_rank = 16}), 41'943'040);
  EXPECT_EQ(
      layers::count_trained_parameters(model, {.lora_rank = 16, .lora_targets = parallel::LoraTargets::attention}),
      32 * 16 * (2 * (4096 + 4096) + 2 * (4096 + 1024)));
}

TEST(Lora, GivesFrozenWeightsNoGradientAndNoState) {
  const auto with = [](parallel::FrozenDtype frozen) -> Change {
    return [=](Point& p) { p.training.lora_rank = 8, p.training.frozen_dtype = frozen; };
  };
  const double adapters = kDepth * 8 * ((3 * kHidden + kQkv) + 2 * kHidden + 3 * (kHidden + kFfn));
  const MemoryBreakdown memory = estimate_with(with(parallel::FrozenDtype::bf16)).memory;
  EXPECT_DOUBLE_EQ(memory.gradients + memory.optimizer, 16 * adapters);
  EXPECT_DOUBLE_EQ(
      bytes_sent_with(with(parallel::FrozenDtype::bf16), parallel::Group::dp, kernels::Collective::all_reduce),
      4 * adapters + 8);
  EXPECT_DOUBLE_EQ(flops_with(kPlain) - flops_with(with(parallel::FrozenDtype::bf16)),
                   kSequence * (2 * (kDepth * kLayerWeights + kVocab * kHidden) - 6 * adapters));
  // QLoRA's 4.127 bits a weight.
  EXPECT_NEAR(
      (memory.weights - estimate_with(with(parallel::FrozenDtype::nf4)).memory.weights) / (kDepth * kLayerWeights),
      2 - 4.127 / 8, 1e-4);
}

TEST(PackedDocuments, KeepAttentionInsideEach) {
  // Two products forward and five backward, over half of a document in place of half of the sequence.
  EXPECT_DOUBLE_EQ(flops_with(kPlain) - flops_with([](Point& p) { p.training.document_length = 512; }),
                   kDepth * kSequence * 7 * 2 * kHidden * (kSequence - 512) / 2);
}

TEST(MultiTokenPrediction, AddsALayerAProjectionAndAnotherLoss) {
  const Change predicts = [](Point& p) { p.model.mtp_layers = 1; };
  EXPECT_DOUBLE_EQ(
      flops_with(predicts) - flops_with(kPlain),
      kSequence * (6 * (kLayerWeights + 2 * kHidden * kHidden + kVocab * kHidden) + 7 * kSequence * kHidden));
  EXPECT_DOUBLE_EQ(estimate_with(predicts).memory.weights - estimate_with(kPlain).memory.weights,
                   2 * (kLayerWeights + 2 * kHidden * kHidden + 5 * kHidden));
  EXPECT_EQ(layers::count_parameters(job_with(predicts).model, 1), layers::count_parameters(job_with(kPlain).model, 1));
}

TEST(Dispatchers, SendATokenOnceToEachGpuAndNode) {
  // A GPU with 4 of the 64 experts has none of a token's 8 with probability C(60, 8) / C(64, 8), a node C(32, 8) /
  // that.
  const double gpus = 16 * (1 - 2558620845.0 / 4426165368);
  const double nodes = 2 * (1 - 10518300.0 / 4426165368);
  const auto tokens_sent = [](parallel::Dispatcher dispatcher, double kernels::Activity::* bytes) {
    const auto of_experts = [=](const kernels::Activity& each) {
      return each.is_message && each.group == parallel::Group::ep ? each.*bytes : 0;
    };
    return sum_with(with_experts([=](Point& p) { p.layout.moe_dispatcher = dispatcher; }), of_experts) /
           (4 * kDepth * kSequence * 2 * kHidden);
  };
  EXPECT_NEAR(tokens_sent(parallel::Dispatcher::alltoall, &kernels::Activity::network_bytes), 8.0 / 2, 1e-3);
  for (const parallel::Dispatcher dispatcher : {parallel::Dispatcher::deepep, parallel::Dispatcher::hybridep}) {
    EXPECT_NEAR(tokens_sent(dispatcher, &kernels::Activity::size_bytes), gpus, 1e-9);
    EXPECT_NEAR(tokens_sent(dispatcher, &kernels::Activity::network_bytes), nodes / 2, 1e-9);
  }
  model::Model limited = job_with(with_experts()).model;
  limited.expert_groups = 8, limited.top_groups = 4;
  EXPECT_EQ(layers::token_fanout(limited, 64, 8).domains, 4);
}

TEST(Dispatchers, HideTheirTrafficInAllButOneMicrobatch) {
  const auto exposed = [](bool overlaps, int microbatches) {
    const Change change = with_experts([=](Point& p) {
      p.cluster.pools[0].network = 1e11;
      p.training.global_batch *= microbatches;
      p.layout.moe_dispatcher = parallel::Dispatcher::deepep, p.layout.ep_overlap = overlaps;
    });
    return sum_with(change, [](const kernels::Activity& each) {
      return each.is_message && each.routed ? each.exposed_seconds() : 0;
    });
  };
  EXPECT_DOUBLE_EQ(exposed(true, 1), exposed(false, 1));
  const double lost = 20.0 / 100 + hardware::StackProfile{}.ep_overlap_cost;  // DeepEP takes 20 of 100 multiprocessors.
  EXPECT_NEAR(exposed(true, 4) / exposed(false, 4), 0.25 + 0.75 * lost, 1e-9);
}

TEST(Routing, ThatIsLearnedLoadsTheBusiestRankMore) {
  const Change learned = with_experts([](Point& p) { p.training.routing = parallel::Routing::learned; });
  // A token visits one expert in 8, which leaves 7/15 of a sparse router's room. The busiest rank is one of 16.
  const double extra = (hardware::StackProfile{}.expert_imbalance - 1) * 7 / 15 * 15 / 16;
  EXPECT_NEAR((flops_with(learned) - flops_with(with_experts())) / (kDepth * kSequence * 6 * 8 * 3 * kHidden * 1024),
              extra, 1e-9);
}

TEST(ContextParallelism, ByGatherBringsEveryKeyAndValueInBothPasses) {
  const Change gathers = [](Point& p) { p.layout.cp = 4, p.layout.cp_comm = parallel::CpComm::allgather; };
  const double whole = 4 * kDepth * kSequence * 2 * kKeyWidth * 2;  // of four microbatches
  EXPECT_DOUBLE_EQ(bytes_sent_with(gathers, parallel::Group::cp, kernels::Collective::all_gather), 2 * whole);
  EXPECT_DOUBLE_EQ(bytes_sent_with(gathers, parallel::Group::cp, kernels::Collective::reduce_scatter), whole);
}

TEST(DualPipe, KeepsTwoCopiesAndSumsTheirGradients) {
  const auto with = [](schedules::Schedule schedule) -> Change {
    return [=](Point& p) { p.layout.pp = 4, p.layout.schedule = schedule; };
  };
  const Change dual = with(schedules::Schedule::dualpipe);
  const auto on_second_stage = [](const Change& change) {
    return estimate_point(job_with(change)).stages[1].parameters;
  };
  EXPECT_EQ(on_second_stage(dual), 2 * on_second_stage(with(schedules::Schedule::one_f_one_b)));
  EXPECT_DOUBLE_EQ(flops_with(dual, 1), flops_with(with(schedules::Schedule::one_f_one_b), 1));
  EXPECT_DOUBLE_EQ(bytes_sent_with(dual, parallel::Group::mirror, kernels::Collective::all_reduce),
                   4 * (4 * (kLayerWeights + 2 * kHidden) + 2 * kVocab * kHidden + kHidden));
}

TEST(TheHost, IsWaitedForLessAsMoreIsCapturedOrCompiled) {
  const auto waits = [](parallel::CudaGraphs graphs, bool compile = false) {
    const Change change = with_experts([=](Point& p) {
      p.training.seq_len = 64, p.training.cuda_graphs = graphs, p.training.compile = compile,
      p.training.profile.kernel_launch_us = 150;
    });
    return estimate_point(job_with(change)).stages[0].host_wait_seconds;
  };
  using enum parallel::CudaGraphs;
  EXPECT_GT(waits(none), waits(none, true));
  EXPECT_GT(waits(none), waits(partial));
  EXPECT_GT(waits(partial), waits(layer));
  EXPECT_EQ(waits(full), 0);
}

}  // namespace
}  // namespace ranksweep::training
