// They are those of Megatron's arguments.py, transformer_config.py and parallel_state.py, and of Transformer Engine's
// attention and linear layers.
#include "core/parallel/launch_rules.hpp"

#include <algorithm>

namespace ranksweep::parallel {
namespace {

bool is_core(const Setting& setting) { return setting.runs_on(hardware::Stack::megatron_core); }

bool has_mixer(const model::Model& model, model::Mixer mixer) {
  return model.layer_types.empty() ? model.mixer_of(0) == mixer : std::ranges::count(model.layer_types, mixer) > 0;
}

bool splits_into_tiles(const Training& training, std::initializer_list<std::int64_t> widths, int ranks) {
  const std::int64_t tile = training.precision_recipe == PrecisionRecipe::mxfp8 ? 32 : 16;
  return std::ranges::all_of(widths, [&](std::int64_t width) { return width % (tile * ranks) == 0; });
}

bool dense_widths_split(const Setting& setting, int tp) {
  const model::Model& model = *setting.model;
  const bool has_mlp = !model.has_experts() || model.dense_layers > 0 || !model.ffn_types.empty();
  const std::int64_t head_dim = model.head_dim;
  return splits_into_tiles(*setting.training,
                           {has_mlp ? model.ffn : 0, model.shared_expert_ffn, model.heads * head_dim,
                            (model.heads + 2 * model.kv_heads) * head_dim},
                           tp);
}

bool needs_tiles(const Setting& setting) {
  return setting.training->dtype == hardware::Dtype::fp8 || setting.training->dtype == hardware::Dtype::fp4;
}

constexpr std::string_view kNarrowWidths =
    "needs each rank's share of a layer's widths to divide by 16 in FP8 and FP4, and by 32 in MXFP8";

// The graphs of single modules and layers, as against one of the whole step.
bool captures_modules(const Setting& setting) {
  const CudaGraphs graphs = setting.training->cuda_graphs;
  return is_core(setting) && (graphs == CudaGraphs::partial || graphs == CudaGraphs::layer);
}

constexpr std::string_view kGraphsKeepLayers = "recomputes whole layers only without CUDA graphs, or with full ones";
constexpr std::string_view kGraphsKeepDropout = "cannot recompute a captured module that has dropout";

}  // namespace

bool lacks_ring(const model::Model& model) {
  return has_mixer(model, model::Mixer::sliding_attention) || has_mixer(model, model::Mixer::sparse_attention) ||
         model.attention_sinks != model::Sinks::none;
}

bool has_narrow_widths(const Setting& setting) {
  const model::Model& model = *setting.model;
  return !needs_tiles(setting) ||
         (dense_widths_split(setting, 1) &&
          splits_into_tiles(*setting.training, {model.hidden, model.has_experts() ? model.expert_ffn : 0}, 1));
}

std::string_view tp_rule(const Setting& setting, const Layout& layout) {
  const bool breaks = needs_tiles(setting) && !dense_widths_split(setting, layout.tp) && has_narrow_widths(setting);
  return breaks ? kNarrowWidths : "";
}

std::string_view cp_rule(const Setting& setting, const Layout& layout) {
  return layout.cp > 1 && !setting.training->flash_attention ? "has context parallelism only with fused attention" : "";
}

std::string_view etp_rule(const Setting& setting, const Layout& layout) {
  const model::Model& model = *setting.model;
  if (!model.has_experts() || layout.etp == 1) return "";
  if (is_core(setting) && model.linear_bias) return "needs etp 1 for experts with biases";
  const bool breaks = needs_tiles(setting) && !splits_into_tiles(*setting.training, {model.expert_ffn}, layout.etp) &&
                      has_narrow_widths(setting);
  return breaks ? kNarrowWidths : "";
}

// It lays out ranks for experts even in a dense model, without cp, and both grids must give the same pipelines.
std::string_view rank_order_rule(const Setting& setting, const Layout& layout) {
  const bool breaks = layout.rank_order == RankOrder::dp_last && layout.cp > 1 && !setting.model->has_experts();
  return breaks ? "has no rank_order tp-cp-ep-pp-dp with both cp and pp above 1" : "";
}

std::string_view vpp_rule(const Setting& setting, const Layout& layout) {
  const bool breaks = setting.runs_on(hardware::Stack::megatron_legacy) && layout.vpp > 1 && layout.pp == 2;
  return breaks ? "does not overlap its sends, and so interleaves only above two stages" : "";
}

std::string_view recompute_layers_rule(const Setting& setting, const Layout& layout) {
  return layout.recompute_layers > 0 && captures_modules(setting) ? kGraphsKeepLayers : "";
}

std::string_view tp_overlap_rule(const Setting& setting, const Layout& layout) {
  if (!layout.tp_overlap || layout.tp == 1) return "";
  const auto holds_groups = [&](const hardware::Pool& pool) {
    return pool.gpus <= pool.domain_size() || pool.domain_size() % layout.tp == 0;
  };
  if (!std::ranges::all_of(setting.cluster->pools, holds_groups))
    return "has tp_overlap only where each TP group lies inside one link domain";
  return is_core(setting) && setting.model->has_latent_attention() ? "has no tp_overlap with latent attention" : "";
}

std::string_view cp_comm_rule(const Setting& setting, const Layout& layout) {
  if (layout.cp == 1 || !is_core(setting)) return "";
  const model::Model& model = *setting.model;
  if (has_mixer(model, model::Mixer::sparse_attention))
    return layout.cp_comm == CpComm::allgather ? "" : "has only cp_comm allgather for sparse attention";
  if (layout.cp_comm == CpComm::a2a) {
    const bool divides = std::max(1, model.kv_heads / layout.tp) % layout.cp == 0;
    return divides ? "" : "needs cp to divide kv_heads / tp with cp_comm a2a";
  }
  if (model.attention_sinks != model::Sinks::none) return "has only cp_comm a2a for attention with sinks";
  const bool breaks = layout.cp_comm == CpComm::p2p && has_mixer(model, model::Mixer::sliding_attention);
  return breaks ? "has no cp_comm p2p for a sliding window" : "";
}

std::string_view dispatcher_rule(const Setting& setting, const Layout& layout) {
  const bool breaks =
      is_core(setting) && layout.moe_dispatcher == Dispatcher::deepep && setting.training->captures_layers();
  return breaks ? "cannot pad DeepEP's tokens to the fixed sizes that a layer's CUDA graph needs" : "";
}

std::string_view recompute_rule(const Setting& setting, const Layout& layout) {
  if (!captures_modules(setting)) return "";
  if (layout.recompute == Recompute::full) return kGraphsKeepLayers;
  return layout.recompute == Recompute::selective && setting.model->dropout ? kGraphsKeepDropout : "";
}

std::string_view recompute_modules_rule(const Setting& setting, const Layout& layout) {
  using enum RecomputedModule;
  const EnumSet<RecomputedModule> modules = layout.recompute_modules;
  if (!is_core(setting)) return "";
  const auto has_grouped_gemm = [](const hardware::Pool& pool) { return pool.device.is_ampere_or_later(); };
  if (modules.has(moe_act) &&
      !(setting.model->has_experts() && std::ranges::all_of(setting.cluster->pools, has_grouped_gemm)))
    return "recomputes moe_act only in experts with grouped GEMMs";
  if (!captures_modules(setting)) return "";
  if (modules.has(moe) && setting.training->cuda_graphs == CudaGraphs::partial)
    return "cannot recompute moe while its router is in a CUDA graph";
  const bool drops = setting.model->dropout && (modules.has(core_attn) || modules.has(mlp) || modules.has(moe));
  return drops ? kGraphsKeepDropout : "";
}

std::string_view offload_modules_rule(const Setting& /*setting*/, const Layout& layout) {
  using enum OffloadedModule;
  const EnumSet<OffloadedModule> modules = layout.offload_modules;
  if (modules.has(attn_proj) && !modules.has(core_attn)) return "offloads attn_proj only together with core_attn";
  const bool breaks =
      layout.recompute_modules.has(RecomputedModule::moe) && (modules.has(expert_fc1) || modules.has(moe_act));
  return breaks ? "cannot offload parts of a moe that it recomputes" : "";
}

}  // namespace ranksweep::parallel
