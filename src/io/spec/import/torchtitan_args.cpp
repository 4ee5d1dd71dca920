#include "io/spec/import/torchtitan_args.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/parallel/launch.hpp"
#include "io/spec/import/megatron_args.hpp"
#include "io/spec/import/megatron_flags.hpp"
#include "io/text/errors.hpp"

namespace ranksweep::spec {
namespace {

struct Flavor {
  std::string_view model;  // in the catalogue
  std::string_view family;
  std::string_view size;
};

constexpr Flavor kFlavors[] = {{"llama-3-8b", "llama3", "8B"},
                               {"llama-3-70b", "llama3", "70B"},
                               {"llama-3.1-405b", "llama3", "405B"},
                               {"llama-4-scout", "llama4", "17bx16e"},
                               {"llama-4-maverick", "llama4", "17bx128e"},
                               {"qwen3-8b", "qwen3", "8B"},
                               {"qwen3-32b", "qwen3", "32B"},
                               {"qwen3-30b-a3b", "qwen3", "30B-A3B"},
                               {"qwen3-235b-a22b", "qwen3", "235B-A22B"},
                               {"deepseek-v2-lite", "deepseek_v3", "16B"},
                               {"deepseek-v2", "deepseek_v3", "236B"},
                               {"deepseek-v3", "deepseek_v3", "671B"},
                               {"gpt-oss-20b", "gpt_oss", "20b"},
                               {"gpt-oss-120b", "gpt_oss", "120b"}};

class TitanWriter {
 public:
  TitanWriter(const parallel::Point& point, const parallel::Arrangement& arrangement)
      : point_(point), layout_(point.layout), training_(point.training), arrangement_(arrangement) {}

  std::string text() {
    const hardware::Pool& pool = point_.cluster.pools[0];
    remark(fmt::format("{} on {}, for torchtitan 0.2.2. Add these to your --job.config_file, which they override.",
                       point_.model.name, point_.cluster.name));
    remark(fmt::format("torchrun --nnodes {} --nproc_per_node {} -m torchtitan.train",
                       ceil_div(point_.cluster.gpus(), pool.gpus_per_node), std::min(pool.gpus, pool.gpus_per_node)));
    write_model();
    write_batch();
    write_mesh();
    if (layout_.pp > 1) write_pipeline();
    write_recompute();
    write_precision();
    for (const std::string& gap : parallel::launch_gaps(point_)) remark(gap);
    return remarks_ + flags_.text();
  }

 private:
  void remark(std::string_view text) { remarks_ += fmt::format("# {}\n", text); }
  void toggle(std::string_view section, std::string_view name, bool is_on) {
    flags_.when(true, fmt::format("{}.{}{}", section, is_on ? "" : "no-", name));
  }

  void write_model() {
    const auto* flavor = std::ranges::find(kFlavors, point_.model.name, &Flavor::model);
    if (flavor == std::end(kFlavors))
      return remark(
          "torchtitan has no flavor of this name: define the model there, and add --model.name and --model.flavor.");
    flags_.word("model.name", flavor->family);
    flags_.word("model.flavor", flavor->size);
  }

  // With a pipeline, the local batch is what one pass of the schedule takes.
  void write_batch() {
    flags_.number("training.seq_len", training_.seq_len);
    flags_.number("training.global_batch_size", training_.global_batch);
    flags_.number("training.local_batch_size",
                  layout_.pp > 1 ? training_.global_batch / layout_.dp : layout_.micro_batch);
    if (!std::isnan(training_.tokens))
      flags_.number("training.steps",
                    std::llround(std::ceil(training_.tokens / training_.seq_len / training_.global_batch)));
  }

  void write_mesh() {
    const int shards = layout_.zero == 0 ? 1 : layout_.dp / layout_.shard_replicas(layout_);
    flags_.number("parallelism.data_parallel_replicate_degree", layout_.dp / shards);
    flags_.number("parallelism.data_parallel_shard_degree", shards);
    // In a pipeline its default keeps the weights gathered, as the estimate does.
    flags_.word("parallelism.fsdp_reshard_after_forward", layout_.zero == 2 ? "never" : "default");
    flags_.number("parallelism.tensor_parallel_degree", layout_.tp);
    toggle("parallelism", "enable_async_tensor_parallel", layout_.tp_overlap);
    flags_.number("parallelism.context_parallel_degree", layout_.cp);
    if (layout_.cp > 1) {
      flags_.word("parallelism.context_parallel_rotate_method",
                  layout_.cp_comm == parallel::CpComm::allgather ? "allgather" : "alltoall");
    }
    flags_.number("parallelism.pipeline_parallel_degree", layout_.pp);
    toggle("training", "enable_cpu_offload", layout_.optimizer_offload);
    if (!point_.model.has_experts()) return;
    flags_.number("parallelism.expert_parallel_degree", layout_.ep);
    flags_.number("parallelism.expert_tensor_parallel_degree", layout_.ep > 1 ? layout_.etp : 1);
    flags_.word("parallelism.expert_parallel_comm_backend",
                sends_tokens_once(layout_.moe_dispatcher) ? "deepep" : "standard");
    if (layout_.moe_dispatcher == parallel::Dispatcher::hybridep)
      remark("HybridEP needs a later torchtitan, so DeepEP stands in.");
    if (training_.routing == parallel::Routing::balanced)
      remark("Its experts drop no tokens. --debug.moe_force_load_balance evens their loads, for a benchmark only.");
  }

  // No option takes a list of lists, so each chunk's modules go into the file.
  void write_pipeline() {
    using enum schedules::Schedule;
    flags_.word("parallelism.pipeline_parallel_schedule", layout_.schedule == gpipe        ? "GPipe"
                                                          : layout_.schedule == zb_v       ? "ZBVZeroBubble"
                                                          : layout_.schedule == dualpipe_v ? "DualPipeV"
                                                          : layout_.vpp > 1                ? "Interleaved1F1B"
                                                                                           : "1F1B");
    flags_.number("parallelism.pipeline_parallel_microbatch_size", layout_.micro_batch);
    const int chunks = layout_.method().model_chunks(layout_.pp, layout_.vpp);
    if (layout_.split.kind == parallel::SplitKind::even) {
      const int ends = layout_.ends_as_layers ? 1 : 0;
      flags_.number("parallelism.pipeline_parallel_first_stage_less_layers", ends);
      flags_.number("parallelism.pipeline_parallel_last_stage_less_layers", ends);
      flags_.number("parallelism.pipeline_parallel_layers_per_stage", (point_.model.layers + 2 * ends) / chunks);
      return;
    }
    std::string parts;
    for (int chunk = 0, layer = 0; chunk < chunks; ++chunk) {
      std::string modules = chunk == 0 ? R"("tok_embeddings", )" : "";
      for (const int end = layer + arrangement_.chunk_layers[chunk]; layer < end; ++layer)
        modules += fmt::format(R"("layers.{}", )", layer);
      parts += fmt::format("[{}{}], ", modules, chunk + 1 == chunks ? R"("norm", "output")" : "");
    }
    remark("Put this under [parallelism] in that file, in place of any pipeline_parallel_layers_per_stage:");
    remark(fmt::format("module_fqns_per_model_part = [{}]", parts));
  }

  void write_recompute() {
    const bool is_full = layout_.recompute == parallel::Recompute::full;
    const bool by_op = layout_.recompute_modules.has(parallel::RecomputedModule::per_op);
    const bool by_layer = layout_.recompute_layers > 0;
    flags_.word("activation_checkpoint.mode", is_full ? "full" : by_op || by_layer ? "selective" : "none");
    if (is_full || !(by_op || by_layer)) return;
    flags_.word("activation_checkpoint.selective_ac_option",
                by_op ? "op" : std::to_string(point_.model.layers / layout_.recompute_layers));
  }

  void write_precision() {
    toggle("compile", "enable", training_.compile);
    flags_.word("training.dtype", training_.master_weights ? "float32" : "bfloat16");
    flags_.word("training.mixed_precision_param", training_.dtype == hardware::Dtype::fp32 ? "float32" : "bfloat16");
    if (training_.dtype == hardware::Dtype::fp16 || training_.dtype == hardware::Dtype::fp4 ||
        training_.has_adapters() || training_.fused_loss)
      remark("That release has no option for fp16, fp4, LoRA or a fused loss.");
    if (training_.dtype != hardware::Dtype::fp8) return;
    const bool is_mx = training_.precision_recipe == parallel::PrecisionRecipe::mxfp8;
    const bool by_row = training_.precision_recipe >= parallel::PrecisionRecipe::rowwise;
    flags_.word("model.converters", is_mx ? "quantize.linear.mx" : "quantize.linear.float8");
    if (is_mx) return;
    if (by_row) flags_.word("quantize.linear.float8.recipe_name", "rowwise");
    flags_.when(!by_row && training_.fp8_parameters, "quantize.linear.float8.enable_fsdp_float8_all_gather");
    flags_.word("quantize.linear.float8.filter_fqns", "output");
  }

  const parallel::Point& point_;
  const parallel::Layout& layout_;
  const parallel::Training& training_;
  const parallel::Arrangement& arrangement_;
  FlagWriter flags_;
  std::string remarks_;
};

}  // namespace

std::string torchtitan_arguments(const parallel::Point& point, const parallel::Arrangement& arrangement) {
  if (point.training.stack != hardware::Stack::torchtitan) {
    throw text::InputError(
        fmt::format("--emit torchtitan: this job is modelled on {}; add --set training.stack=torchtitan",
                    name_of(point.training.stack)));
  }
  return TitanWriter(point, arrangement).text();
}

std::string launch_arguments(std::string_view target, const parallel::Point& point,
                             const parallel::Arrangement& arrangement) {
  return (target == "torchtitan" ? torchtitan_arguments : megatron_arguments)(point, arrangement);
}

}  // namespace ranksweep::spec
