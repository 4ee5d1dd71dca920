// Megatron's limits are those of its training/arguments.py, transformer_config.py and optimizer_config.py.
#include "core/parallel/training_gaps.hpp"

#include "core/parallel/launch_rules.hpp"
#include "core/parallel/precision.hpp"

namespace ranksweep::parallel {
namespace {

using hardware::Dtype;
using hardware::Stack;

bool is_current(Stack stack) { return stack == Stack::megatron_core || stack == Stack::torchtitan; }

}  // namespace

std::string_view dtype_gap(const Point& point) {
  if (point.training.dtype == Dtype::fp4 && !is_current(point.training.stack)) return "does not train in fp4";
  if (!has_narrow_widths(point.setting()))
    return "needs a layer's widths to divide by 16 in FP8 and FP4, and by 32 in MXFP8";
  return point.training.dtype == Dtype::int8 ? "does not train in int8" : "";
}

std::string_view attention_gap(const Point& point) {
  if (!point.training.flash_attention) return "";
  if (point.training.dtype == Dtype::fp32)
    return "has no flash attention in fp32; set training.flash_attention to false";
  const auto has_it = [](const hardware::Pool& pool) { return pool.device.is_ampere_or_later(); };
  return std::ranges::all_of(point.cluster.pools, has_it)
             ? ""
             : "has no flash attention on a GPU before the A100; set training.flash_attention to false";
}

std::string_view moments_gap(const Point& point) {
  const Training& training = point.training;
  if (training.optimizer_dtype == Dtype::fp32 || training.stack == Stack::torchtitan) return "";
  if (training.stack != Stack::megatron_core) return "keeps Adam's moments in fp32";
  return point.layout.zero == 0 ? "has bf16 moments only in its distributed optimizer; set layout.zero to 1" : "";
}

std::string_view precision_recipe_gap(const Point& point) {
  const Training& training = point.training;
  if (training.dtype != Dtype::fp8) return "";
  if (training.stack == Stack::torchtitan) {
    return training.precision_recipe == PrecisionRecipe::delayed
               ? "has no delayed scaling; set training.precision_recipe to tensorwise"
               : "";
  }
  if (training.stack == Stack::megatron_core)
    return training.precision_recipe == PrecisionRecipe::rowwise ? "has no rowwise scaling" : "";
  return training.precision_recipe == PrecisionRecipe::delayed ? "" : "has only delayed scaling";
}

std::string_view narrow_attention_gap(const Point& point) {
  const Training& training = point.training;
  if (!training.has_narrow_attention()) return "";
  return training.stack == Stack::megatron_core ? "has FP8 attention only through Megatron Bridge or NeMo"
                                                : "has no FP8 attention";
}

std::string_view narrow_parameters_gap(const Point& point) {
  const Training& training = point.training;
  if (!training.has_narrow_parameters()) return "";
  if (!is_current(training.stack)) return "keeps its weights in 16 bits";
  if (training.stack == Stack::torchtitan) {
    return narrow_format(training).has_many_scales ? "gathers weights in FP8 only with tensorwise scaling" : "";
  }
  if (point.layout.optimizer_offload && training.precision_recipe != PrecisionRecipe::delayed)
    return "offloads the optimizer of narrow parameters only with delayed scaling";
  const bool lacks_optimizer = point.layout.zero == 0 && !training.has_adapters();
  return lacks_optimizer ? "has narrow parameters only in its distributed optimizer; set layout.zero to 1" : "";
}

std::string_view optimizer_gap(const Point& point) {
  const Training& training = point.training;
  if (training.optimizer == Optimizer::adam) return "";
  if (training.optimizer == Optimizer::adam_8bit)
    return training.stack == Stack::megatron_core ? "" : "has no 8-bit Adam; torchao and bitsandbytes have one";
  if (training.stack != Stack::megatron_core) return "has no Muon";
  if (training.optimizer_dtype != Dtype::fp32) return "keeps Muon's moments in fp32";
  return point.layout.zero > 1 || point.layout.optimizer_offload ? "runs Muon neither with FSDP nor on the host" : "";
}

std::string_view master_weights_gap(const Point& point) {
  const Training& training = point.training;
  const bool lacks = !training.master_weights && training.dtype != Dtype::fp32 && hardware::is_megatron(training.stack);
  return lacks ? "always keeps master weights" : "";
}

std::string_view adapters_gap(const Point& point) {
  if (!point.training.has_adapters() || point.training.stack == Stack::torchtitan) return "";
  return point.training.stack == Stack::megatron_core ? "has LoRA only through Megatron Bridge or NeMo"
                                                      : "has LoRA only through a library such as PEFT";
}

std::string_view frozen_dtype_gap(const Point& point) {
  const bool is_quantised = point.training.has_adapters() && point.training.frozen_dtype == FrozenDtype::nf4;
  return is_quantised ? "has no nf4 weights; torchtune and bitsandbytes have them" : "";
}

std::string_view graphs_gap(const Point& point) {
  const Training& training = point.training;
  if (training.cuda_graphs == CudaGraphs::none) return "";
  if (training.stack != Stack::megatron_core) return "does not capture CUDA graphs";
  if (point.layout.offload_layers > 0 && training.cuda_graphs != CudaGraphs::full)
    return "offloads layers only without CUDA graphs, or with full ones";
  // A graph needs fixed sizes: a capacity for each expert, or HybridEP's buffers.
  const bool has_fixed_sizes =
      training.routing == Routing::balanced || point.layout.moe_dispatcher == Dispatcher::hybridep;
  if (!point.model.has_experts() || training.cuda_graphs == CudaGraphs::partial || has_fixed_sizes) return "";
  return "cannot capture experts whose loads vary; set training.cuda_graphs to partial, or use hybridep";
}

std::string_view fused_loss_gap(const Point& point) {
  const Training& training = point.training;
  const bool is_refused = training.stack == Stack::megatron_core && training.software_date >= Month::of(2026, 6);
  return training.fused_loss && is_refused ? "has refused Transformer Engine's fused loss since 2026-06, as unstable"
                                           : "";
}

std::string_view compile_gap(const Point& point) {
  return point.training.compile && hardware::is_megatron(point.training.stack) ? "does not compile its layers" : "";
}

}  // namespace ranksweep::parallel
