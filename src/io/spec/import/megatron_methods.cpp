#include "io/spec/import/megatron_methods.hpp"

#include "io/spec/key.hpp"
#include "io/spec/layout_section.hpp"
#include "io/text/text.hpp"

namespace ranksweep::spec {
namespace {

using hardware::Dtype;

template <typename Module>
std::vector<std::string> module_names(EnumSet<Module> modules) {
  std::vector<std::string> names;
  for (const int item : KeyType<EnumSet<Module>>::value_of(modules).items) names.emplace_back(names_of(Module{})[item]);
  return names;
}

// Those of the flag's values that are modelled. If there are others, the flag is named as not modelled.
template <typename Module>
EnumSet<Module> modules_of(ArgumentList& flags, std::string_view flag) {
  EnumSet<Module> modules;
  for (const std::string& word : flags.values(flag)) {
    const std::optional<Module> module = enum_named<Module>(word);
    module ? modules.add(*module) : flags.put_back(flag);
  }
  return modules;
}

// ---- Precision

void write_precision(const parallel::Training& training, FlagWriter& flags) {
  const bool fp16 = training.dtype == Dtype::fp16;
  const bool bf16 = !fp16 && training.dtype != Dtype::fp32;
  flags.when(fp16, "fp16");
  flags.when(bf16, "bf16");
  flags.when(bf16 && training.grad_dtype == Dtype::bf16, "grad-reduce-in-bf16");
  flags.when(fp16 && training.grad_dtype == Dtype::fp32, "accumulate-allreduce-grads-in-fp32");
  const parallel::PrecisionRecipe recipe = training.precision_recipe;
  if (training.dtype == Dtype::fp4) {
    flags.word("fp4-format", "e2m1");
    flags.word("fp4-recipe", "nvfp4");
    flags.when(training.fp8_parameters, "fp4-param-gather");
  } else if (training.dtype == Dtype::fp8) {
    flags.word("fp8-format", recipe >= parallel::PrecisionRecipe::blockwise ? "e4m3" : "hybrid");
    if (recipe != parallel::PrecisionRecipe::delayed && recipe != parallel::PrecisionRecipe::rowwise)
      flags.word("fp8-recipe", name_of(recipe));
    flags.when(training.fp8_parameters, "fp8-param-gather");
    flags.when(training.fp8_parameters && recipe == parallel::PrecisionRecipe::mxfp8,
               "reuse-grad-buf-for-mxfp8-param-ag");
  }
  // Megatron has no flag for FP8 attention, and from this month on refuses this one.
  if (!training.fused_loss || training.software_date >= Month::of(2026, 6)) return;
  flags.when(true, "cross-entropy-loss-fusion");
  flags.word("cross-entropy-fusion-impl", "te");
}

void read_precision(ArgumentList& flags, Node& training) {
  const bool bf16 = flags.has("bf16");
  const bool fp16 = flags.has("fp16");
  const bool fp8 = has_any(flags, {"fp8-format", "fp8-hybrid", "fp8-e4m3"});
  const bool fp4 = flags.has("fp4-format");
  training.set("dtype", fp4 ? "fp4" : fp8 ? "fp8" : bf16 ? "bf16" : fp16 ? "fp16" : "fp32");
  if (flags.has("grad-reduce-in-bf16")) training.set("grad_dtype", "bf16");
  if (flags.has("accumulate-allreduce-grads-in-fp32")) training.set("grad_dtype", "fp32");
  // Megatron's own fusion still widens the logits.
  if (flags.word("cross-entropy-fusion-impl") == "te" && flags.has("cross-entropy-loss-fusion"))
    training.set("fused_loss", "true");
  if (!fp8 && !fp4) return;
  const std::string_view recipe_flag = fp4 ? "fp4-recipe" : "fp8-recipe";
  if (const std::string recipe = flags.word(recipe_flag); enum_named<parallel::PrecisionRecipe>(recipe)) {
    training.set("precision_recipe", recipe);
  } else {
    flags.put_back(recipe_flag);
  }
  flags.has("reuse-grad-buf-for-mxfp8-param-ag");
  set_switch(training, "fp8_parameters", has_any(flags, {"fp8-param-gather", "fp4-param-gather"}));
  set_switch(training, "fp8_attention", has_any(flags, {"fp8-dot-product-attention", "fp8-multi-head-attention"}));
}

// ---- The optimizer

constexpr std::array kMomentFlags{"exp-avg-dtype", "exp-avg-sq-dtype"};

void write_optimizer(const parallel::Point& point, FlagWriter& flags) {
  const parallel::Training& training = point.training;
  if (training.optimizer == parallel::Optimizer::muon) flags.word("optimizer", "muon");
  const Dtype moments = training.optimizer == parallel::Optimizer::adam_8bit ? Dtype::fp8 : training.optimizer_dtype;
  flags.when(moments != Dtype::fp32 || point.layout.optimizer_offload, "use-precision-aware-optimizer");
  for (const char* moment : kMomentFlags) {
    if (moments != Dtype::fp32) flags.word(moment, name_of(moments));
  }
  flags.when(point.layout.optimizer_offload, "optimizer-cpu-offload");
}

// Only moments of one dtype, and an offload of the whole optimizer, are modelled.
void read_optimizer(ArgumentList& flags, Node& training, Node& layout) {
  if (const std::string optimizer = flags.word("optimizer", "adam"); optimizer == "muon" || optimizer == "dist_muon") {
    training.set("optimizer", "muon");
    if (optimizer == "dist_muon") layout.set("zero", "1");
  } else if (optimizer != "adam") {
    flags.put_back("optimizer");
  }
  const std::string moments = flags.word(kMomentFlags[0], "fp32");
  const bool is_precision_aware = flags.has("use-precision-aware-optimizer");
  if (moments != flags.word(kMomentFlags[1], "fp32") || (moments != "fp32" && !is_precision_aware)) {
    for (const char* name : kMomentFlags) flags.put_back(name);
  } else if (moments == "fp8") {
    training.set("optimizer", "adam-8bit");
  } else if (moments != "fp32") {
    training.set("optimizer_dtype", "bf16");
  }
  if (!flags.has("optimizer-cpu-offload")) return;
  layout.set("optimizer_offload", "true");
  if (parse_quantity(flags.word("optimizer-offload-fraction", "1"), Measure::real) != 1.0)
    flags.put_back("optimizer-offload-fraction");
}

// ---- Activations

void write_activations(const parallel::Point& point, FlagWriter& flags) {
  const parallel::Layout& layout = point.layout;
  EnumSet<parallel::RecomputedModule> modules = layout.recompute_modules;
  modules.remove(parallel::RecomputedModule::per_op);
  const bool is_full = layout.recompute == parallel::Recompute::full;
  if (is_full || layout.recompute_layers > 0) {
    flags.word("recompute-granularity", "full");
    flags.word("recompute-method", is_full ? "uniform" : "block");
    flags.number("recompute-num-layers", is_full ? 1 : ceil_div(layout.recompute_layers, layout.pp * layout.vpp));
  } else if (layout.recompute == parallel::Recompute::selective || !modules.empty()) {
    flags.word("recompute-granularity", "selective");
    if (layout.recompute == parallel::Recompute::selective && !modules.empty())
      modules.add(parallel::RecomputedModule::core_attn);
    if (!modules.empty()) flags.words("recompute-modules", module_names(modules));
  }
  if (layout.offload_layers > 0) flags.number("cpu-offloading-num-layers", layout.offload_layers);
  flags.when(!layout.offload_modules.empty(), "fine-grained-activation-offloading");
  if (layout.offload_modules.empty()) return;
  flags.words("offload-modules", module_names(layout.offload_modules));
  if (point.training.cuda_graphs == parallel::CudaGraphs::full)
    flags.number("fine-grained-offloading-max-inflight-offloads", 2);
}

void read_recompute(ArgumentList& flags, int layers, Node& layout) {
  // The flags of 2021 and 2022 have no granularity.
  const std::string old_method = flags.word("activations-checkpoint-method");
  const std::string granularity = flags.word("recompute-granularity", old_method.empty() ? "" : "full");
  const bool by_block = flags.word("recompute-method", old_method) == "block";
  const std::int64_t each =
      flags.whole("recompute-num-layers", 0).value_or(flags.whole("activations-checkpoint-num-layers", 0).value_or(1));
  EnumSet<parallel::RecomputedModule> modules;
  std::string recompute = "none";
  if (flags.has("recompute-activations") || granularity == "selective") {
    modules = modules_of<parallel::RecomputedModule>(flags, "recompute-modules");
    if (modules.empty() || modules.has(parallel::RecomputedModule::core_attn)) recompute = "selective";
    modules.remove(parallel::RecomputedModule::core_attn);
  } else if (granularity == "full" && by_block) {
    const parallel::Layout grid = read_one_layout(layout);
    layout.set("recompute_layers", std::to_string(std::min<std::int64_t>(
                                       layers, std::min<std::int64_t>(each, layers) * grid.pp * grid.vpp)));
  } else if (flags.has("checkpoint-activations") || granularity == "full") {
    recompute = "full";
    if (each != 1) flags.put_back("recompute-num-layers");
  } else if (!granularity.empty()) {
    flags.value("recompute-granularity")->fail("give full or selective");
  }
  if (flags.has("moe-layer-recompute")) modules.add(parallel::RecomputedModule::moe);
  layout.set("recompute", recompute);
  if (!modules.empty()) layout.set("recompute_modules", text::joined(module_names(modules), " "));
}

void read_offload(ArgumentList& flags, Node& layout) {
  if (const Node* layers = flags.value("cpu-offloading-num-layers")) layout.set("offload_layers", *layers);
  if (!flags.has("fine-grained-activation-offloading")) return;
  if (flags.word("fine-grained-offloading-max-inflight-offloads", "2") != "2")
    flags.put_back("fine-grained-offloading-max-inflight-offloads");
  const auto modules = modules_of<parallel::OffloadedModule>(flags, "offload-modules");
  if (!modules.empty()) layout.set("offload_modules", text::joined(module_names(modules), " "));
}

// ---- CUDA graphs

void write_graphs(const parallel::Point& point, FlagWriter& flags) {
  const parallel::CudaGraphs graphs = point.training.cuda_graphs;
  if (graphs == parallel::CudaGraphs::none) return;
  flags.word("cuda-graph-impl", graphs == parallel::CudaGraphs::full ? "full_iteration" : "transformer_engine");
  flags.when(true, "te-rng-tracker");
  flags.when(graphs == parallel::CudaGraphs::full, "no-check-for-nan-in-loss-and-grad");
  if (graphs != parallel::CudaGraphs::partial) return;
  std::vector<std::string> modules{"attn"};
  if (std::ranges::count(point.model.layer_types, model::Mixer::mamba) > 0) modules.emplace_back("mamba");
  if (point.model.has_experts()) {
    modules.insert(modules.end(), {"moe_router", "moe_preprocess"});
  } else {
    modules.emplace_back("mlp");
  }
  flags.words("cuda-graph-modules", modules);
}

void read_graphs(ArgumentList& flags, Node& training) {
  const std::string kind = flags.word("cuda-graph-impl", "none");
  if (!has_any(flags, {"enable-cuda-graph", "external-cuda-graph"}) && kind == "none") return;
  std::vector<std::string> modules = flags.values("cuda-graph-modules");
  if (modules.empty()) modules = flags.values("cuda-graph-scope");
  const auto lists = [&](std::string_view word) { return std::ranges::count(modules, word) > 0; };
  const bool is_whole_layer = modules.empty() || lists("full") || (lists("attn") && lists("moe"));
  training.set("cuda_graphs", kind == "full_iteration" || lists("full_iteration") ? "full"
                              : is_whole_layer                                    ? "layer"
                                                                                  : "partial");
}

// ---- Experts

void write_experts(const parallel::Point& point, FlagWriter& flags) {
  if (!point.model.has_experts()) return;
  const parallel::Dispatcher dispatcher = point.layout.moe_dispatcher;
  flags.word("moe-token-dispatcher-type", sends_tokens_once(dispatcher) ? "flex" : name_of(dispatcher));
  if (sends_tokens_once(dispatcher)) {
    flags.word("moe-flex-dispatcher-backend", name_of(dispatcher));
    flags.word("moe-router-dtype", "fp32");
  }
  flags.when(point.layout.ep_overlap, "overlap-moe-expert-parallel-comm");
  // Forcing the balance is for benchmarks. A run that is to learn drops tokens instead.
  if (point.training.routing != parallel::Routing::balanced) return;
  flags.word("moe-expert-capacity-factor", "1.0");
  flags.when(point.training.captures_layers(), "moe-pad-expert-input-to-capacity");
}

void read_experts(ArgumentList& flags, Node& training, Node& layout) {
  std::string dispatcher = flags.word("moe-token-dispatcher-type", "allgather");
  if (dispatcher == "flex") {
    flags.has("moe-enable-deepep");
    flags.has("moe-router-dtype");
    dispatcher = flags.word("moe-flex-dispatcher-backend", "deepep");
  }
  const bool is_known = enum_named<parallel::Dispatcher>(dispatcher).has_value();
  if (!is_known) flags.put_back("moe-token-dispatcher-type");
  layout.set("moe_dispatcher", is_known ? dispatcher : "alltoall");
  if (flags.has("overlap-moe-expert-parallel-comm")) layout.set("ep_overlap", "true");
  const bool drops = parse_quantity(flags.word("moe-expert-capacity-factor"), Measure::real) == 1.0;
  if (drops) {
    flags.has("moe-pad-expert-input-to-capacity");
  } else {
    flags.put_back("moe-expert-capacity-factor");
  }
  if (flags.has("moe-router-force-load-balancing") || drops) training.set("routing", "balanced");
}

}  // namespace

void write_method_flags(const parallel::Point& point, FlagWriter& flags) {
  write_precision(point.training, flags);
  write_optimizer(point, flags);
  write_activations(point, flags);
  write_graphs(point, flags);
  write_experts(point, flags);
}

void read_method_flags(ArgumentList& flags, int layers, Node& root) {
  Node& training = *root.find("training");
  Node& layout = *root.find("layout");
  read_precision(flags, training);
  read_optimizer(flags, training, layout);
  read_recompute(flags, layers, layout);
  read_offload(flags, layout);
  read_graphs(flags, training);
  read_experts(flags, training, layout);
}

}  // namespace ranksweep::spec
