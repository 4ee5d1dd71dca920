// The keys and rules of the options that change a layer's work.
#include <numeric>

#include "core/parallel/launch_rules.hpp"
#include "core/parallel/layout_keys.hpp"

namespace ranksweep::parallel {
namespace {

using hardware::Stack;
using Module = RecomputedModule;
using Modules = EnumSet<Module>;

constexpr Rule kSpDividesSequence{"sp_divides_sequence", "with sequence_parallel, tp must divide seq_len / cp",
                                  "tp seq_len cp"};
constexpr Rule kExpertsNeedSp{"experts_need_sp", "a model with experts needs sequence_parallel when tp is above 1",
                              "tp"};
constexpr Rule kTpOverlapNeedsSp{"tp_overlap_needs_sp", "tp_overlap needs sequence_parallel", "tp"};

constexpr Rule kEpOverlapNeedsAllToAll{"ep_overlap_needs_all_to_all",
                                       "ep_overlap does not work with moe_dispatcher allgather", "moe_dispatcher"};
constexpr Rule kEpOverlapKeepsExperts{"ep_overlap_keeps_experts",
                                      "ep_overlap works neither with recompute full nor with moe in recompute_modules",
                                      "recompute recompute_modules"};

// DeepEP's kernels are written for nodes of this many GPUs.
constexpr int kDeepEpNode = 8;

bool offers_sequence_parallel(const Setting& setting, const Layout& layout) {
  return !setting.runs_on(Stack::torchtitan) || layout.sequence_parallel || layout.tp == 1;
}

// In torchtitan it is a pass of the compiler.
bool offers_tp_overlap(const Setting& setting, const Layout& layout) {
  return !layout.tp_overlap || setting.runs_on(Stack::megatron_core) ||
         (setting.runs_on(Stack::torchtitan) && setting.training->compile);
}

bool offers_cp_comm(const Setting& setting, const Layout& layout) {
  return !setting.runs_on(Stack::torchtitan) || layout.cp_comm != CpComm::a2a;
}

// Megatron's gather is never quicker than its ring, which hides.
std::vector<int> usual_cp_comms(const Setting& setting) {
  if (setting.runs_on(Stack::megatron_core) && lacks_ring(*setting.model)) return {0, 1, 2};
  const CpComm other = setting.runs_on(Stack::torchtitan) ? CpComm::allgather : CpComm::a2a;
  return {static_cast<int>(CpComm::p2p), static_cast<int>(other)};
}

bool groups_fill_nodes(const Grid& grid) {
  const std::int64_t ranks = std::int64_t{grid.ep} * grid.etp;
  return ranks <= kDeepEpNode || ranks % kDeepEpNode == 0;
}

// Both need FP8-era GPUs with a link of their own, and AMD has a port of DeepEP. Only HybridEP spans a rack's link.
bool has_dispatcher(const hardware::Pool& pool, Dispatcher dispatcher) {
  const hardware::Device& device = pool.device;
  if (device.link_kind == hardware::LinkKind::pcie || device.peak_for(hardware::Dtype::fp8) == 0) return false;
  if (dispatcher == Dispatcher::deepep) return pool.domain_size() == kDeepEpNode;
  return device.vendor() == hardware::Vendor::nvidia && device.link_kind == hardware::LinkKind::switched;
}

bool offers_dispatcher(const Setting& setting, const Layout& layout) {
  const Dispatcher dispatcher = layout.moe_dispatcher;
  if (!sends_tokens_once(dispatcher))
    return dispatcher == Dispatcher::alltoall || setting.runs_on(Stack::megatron_core);
  const Training& training = *setting.training;
  const bool is_deepep = dispatcher == Dispatcher::deepep;
  const bool has_software =
      setting.runs_on_current_stack() && training.software_date >= Month::of(2025, is_deepep ? 3 : 9);
  const bool sends_bf16 = training.dtype != hardware::Dtype::fp16 && training.dtype != hardware::Dtype::fp32;
  return has_software && sends_bf16 && (!is_deepep || groups_fill_nodes(layout)) &&
         std::ranges::all_of(setting.cluster->pools,
                             [&](const hardware::Pool& pool) { return has_dispatcher(pool, dispatcher); });
}

// With learned routing, only HybridEP has the fixed sizes that the graph of a whole layer needs.
bool is_dispatcher_worth_trying(const Setting& setting, const Layout& layout) {
  const Training& training = *setting.training;
  if (!training.captures_layers() || training.routing == Routing::balanced || layout.ep == 1) return true;
  Layout fixed = layout;
  fixed.moe_dispatcher = Dispatcher::hybridep;
  return layout.moe_dispatcher == Dispatcher::hybridep || !offers_dispatcher(setting, fixed);
}

std::vector<int> usual_dispatchers(const Setting& setting) {
  std::vector<int> dispatchers(setting.model->has_experts() ? kCountOf<Dispatcher> : 2);
  std::iota(dispatchers.begin(), dispatchers.end(), 0);
  return dispatchers;
}

bool offers_recompute(const Setting& setting, const Layout& layout) {
  return hardware::is_megatron(setting.training->stack) || layout.recompute != Recompute::selective;
}

bool offers_recompute_modules(const Setting& setting, const Layout& layout) {
  const Modules modules = layout.recompute_modules;
  if (modules.empty()) return true;
  if (setting.runs_on(Stack::torchtitan)) return modules == Modules{Module::per_op};
  const Training& training = *setting.training;
  const bool is_delayed =
      training.dtype == hardware::Dtype::fp8 && training.precision_recipe == PrecisionRecipe::delayed;
  return setting.runs_on(Stack::megatron_core) && !modules.has(Module::per_op) &&
         (!modules.has(Module::mla_up_proj) || setting.model->has_latent_attention()) &&
         !(is_delayed && (modules.has(Module::layernorm) || modules.has(Module::moe_act)));
}

// The sets of Megatron's recipes for expert models, from the cheapest.
std::vector<int> usual_recompute_modules(const Setting& setting) {
  if (setting.runs_on(Stack::torchtitan)) return {0, Modules{Module::per_op}.bits()};
  if (!setting.runs_on(Stack::megatron_core) || !setting.model->has_experts()) return {0};
  const int cheap = Modules{Module::layernorm, Module::moe_act}.bits();
  const int whole = Modules{Module::layernorm, Module::moe}.bits();
  if (!setting.model->has_latent_attention()) return {0, cheap, whole};
  const int latent = Modules{Module::mla_up_proj}.bits();
  return {0, latent, latent | cheap, latent | whole};
}

bool are_modules_worth_trying(const Setting& /*setting*/, const Layout& layout) {
  return layout.recompute_modules.empty() || layout.recompute == Recompute::none;
}

bool offers_offload_modules(const Setting& setting, const Layout& layout) {
  return setting.runs_on(Stack::megatron_core) || layout.offload_modules.empty();
}

}  // namespace

std::vector<LayoutKey> layer_keys() {
  constexpr KeyGroup kGroup = KeyGroup::layer;
  return {
      layout_key<&Layout::sequence_parallel>(
          kGroup, {.name = "sequence_parallel", .meaning = "Whether norms and residuals are split over the TP group"},
          {.offered = offers_sequence_parallel}),
      layout_key<&Layout::tp_overlap>(kGroup,
                                      {.name = "tp_overlap", .meaning = "Whether TP collectives run beside GEMMs"},
                                      {.offered = offers_tp_overlap, .launch_rule = tp_overlap_rule}),
      layout_key<&Layout::cp_comm>(
          kGroup, {.name = "cp_comm", .meaning = "How context-parallel ranks exchange keys and values"},
          {.automatic = usual_cp_comms, .offered = offers_cp_comm, .launch_rule = cp_comm_rule}),
      layout_key<&Layout::moe_dispatcher>(kGroup,
                                          {.name = "moe_dispatcher", .meaning = "How tokens reach their experts"},
                                          {.automatic = usual_dispatchers,
                                           .offered = offers_dispatcher,
                                           .launch_rule = dispatcher_rule,
                                           .worth_trying = is_dispatcher_worth_trying}),
      layout_key<&Layout::recompute>(kGroup, {.name = "recompute", .meaning = "What the backward pass computes again"},
                                     {.offered = offers_recompute, .launch_rule = recompute_rule}),
      layout_key<&Layout::recompute_modules>(
          kGroup, {.name = "recompute_modules", .meaning = "Modules that the backward pass also computes again"},
          {.automatic = usual_recompute_modules,
           .offered = offers_recompute_modules,
           .launch_rule = recompute_modules_rule,
           .worth_trying = are_modules_worth_trying}),
      layout_key<&Layout::offload_modules>(
          kGroup, {.name = "offload_modules", .meaning = "Modules whose inputs wait on the host"},
          {.offered = offers_offload_modules, .launch_rule = offload_modules_rule}),
  };
}

LayerFacts LayerFacts::of(const Setting& setting, const Grid& grid) {
  return {.tp = grid.tp,
          .cp = grid.cp,
          .dispatches = setting.model->has_experts() && (grid.ep > 1 || grid.etp > 1),
          .has_ep = grid.ep > 1,
          .fills_nodes = groups_fill_nodes(grid),
          .ep_overlap = grid.ep_overlap};
}

void normalise(const LayerFacts& facts, LayerOptions& options) {
  constexpr LayerOptions kDefaults;
  if (sends_tokens_once(options.moe_dispatcher) ? !facts.has_ep : !facts.dispatches)
    options.moe_dispatcher = kDefaults.moe_dispatcher;
  if (options.recompute == Recompute::full) options.recompute_modules = {};
  if (facts.tp == 1) options.sequence_parallel = options.tp_overlap = false;
  if (facts.cp == 1) options.cp_comm = kDefaults.cp_comm;
}

const Rule* check_options(const Setting& setting, const LayerFacts& facts, const LayerOptions& options) {
  if (facts.ep_overlap) {
    if (options.moe_dispatcher == Dispatcher::allgather) return &kEpOverlapNeedsAllToAll;
    if (options.recompute == Recompute::full || options.recompute_modules.has(Module::moe))
      return &kEpOverlapKeepsExperts;
  }
  if (options.sequence_parallel) {
    return setting.training->seq_len / facts.cp % facts.tp != 0 ? &kSpDividesSequence : nullptr;
  }
  if (facts.tp > 1 && setting.model->has_experts()) return &kExpertsNeedSp;
  return options.tp_overlap ? &kTpOverlapNeedsSp : nullptr;
}

}  // namespace ranksweep::parallel
