// How a job is laid over its GPUs.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

namespace ranksweep::parallel {

enum class Recompute : std::uint8_t { none, selective, full };
constexpr std::array<std::string_view, 3> names_of(Recompute /*tag*/) { return {"none", "selective", "full"}; }

enum class Schedule : std::uint8_t { one_f_one_b, gpipe, zb_1p, zb_2p };
constexpr std::array<std::string_view, 4> names_of(Schedule /*tag*/) { return {"1f1b", "gpipe", "zb-1p", "zb-2p"}; }

// Zero-bubble schedules put off the weight gradients, as a pass of their own.
constexpr bool defers_weight_gradients(Schedule schedule) {
  return schedule == Schedule::zb_1p || schedule == Schedule::zb_2p;
}

enum class CpComm : std::uint8_t { p2p, a2a };
constexpr std::array<std::string_view, 2> names_of(CpComm /*tag*/) { return {"p2p", "a2a"}; }

enum class Dispatcher : std::uint8_t { alltoall, allgather };
constexpr std::array<std::string_view, 2> names_of(Dispatcher /*tag*/) { return {"alltoall", "allgather"}; }

// Fastest-varying first. The second is Megatron's --use-tp-pp-dp-mapping.
enum class RankOrder : std::uint8_t { pp_last, dp_last };
constexpr std::array<std::string_view, 2> names_of(RankOrder /*tag*/) { return {"tp-cp-ep-dp-pp", "tp-cp-ep-pp-dp"}; }

enum class Placement : std::uint8_t { stages, replicas };
constexpr std::array<std::string_view, 2> names_of(Placement /*tag*/) { return {"stages", "replicas"}; }

enum class SplitKind : std::uint8_t { even, balanced, layers };
constexpr std::array<std::string_view, 3> names_of(SplitKind /*tag*/) { return {"even", "balanced", "layers"}; }

struct Split {
  SplitKind kind = SplitKind::even;
  std::vector<int> layers;  // with kind `layers`: for each stage, or for each of the pp * vpp chunks in model order

  bool operator==(const Split&) const = default;
};

// The defaults are Megatron's, except for the dispatcher.
struct Layout {
  int tp = 1;
  int pp = 1;
  int dp = 0;  // `normalise` sets it to what the GPUs leave; any other value but 0 is illegal
  int cp = 1;
  int ep = 1;
  int etp = 0;  // 0: `normalise` sets it to tp
  int vpp = 1;
  int micro_batch = 1;
  int zero = 0;
  bool sequence_parallel = false;
  bool tp_overlap = false;
  bool dp_overlap = false;
  bool ends_as_layers = false;
  Recompute recompute = Recompute::none;
  Schedule schedule = Schedule::one_f_one_b;
  CpComm cp_comm = CpComm::p2p;
  Dispatcher moe_dispatcher = Dispatcher::alltoall;
  RankOrder rank_order = RankOrder::pp_last;
  Placement placement = Placement::stages;
  Split split;

  int ranks_per_replica() const { return tp * cp * pp; }
  // The ranks that hold the same experts.
  int expert_dp() const { return tp * cp * dp / (etp * ep); }

  bool operator==(const Layout&) const = default;
};

// Calls `visit(key, meaning, member...)` for each layout key, with that member of every argument. It serves any types
// whose members are named after the keys. The first keys fix the rank grid; the others are options on it.
template <typename Visit, typename... Keyed>
void visit_grid_keys(Visit&& visit, Keyed&... keyed) {
  visit("tp", "Tensor-parallel degree", keyed.tp...);
  visit("pp", "Pipeline stages", keyed.pp...);
  visit("dp", "Data-parallel replicas", keyed.dp...);
  visit("cp", "Context-parallel degree", keyed.cp...);
  visit("ep", "Expert-parallel degree", keyed.ep...);
  visit("etp", "Tensor-parallel degree of the experts", keyed.etp...);
  visit("micro_batch", "Sequences in a microbatch", keyed.micro_batch...);
  visit("rank_order", "Order of the rank grid's axes, fastest first", keyed.rank_order...);
  visit("placement", "Whether pools take pipeline stages or replicas", keyed.placement...);
}

template <typename Visit, typename... Keyed>
void visit_option_keys(Visit&& visit, Keyed&... keyed) {
  visit("vpp", "Model chunks on each pipeline stage", keyed.vpp...);
  visit("schedule", "Pipeline schedule", keyed.schedule...);
  visit("ends_as_layers", "Whether the embedding and the loss count as layers when stages are cut",
        keyed.ends_as_layers...);
  visit("split", "How the layers are shared among the stages", keyed.split...);
  visit("sequence_parallel", "Whether norms and residuals are split over the TP group", keyed.sequence_parallel...);
  visit("tp_overlap", "Whether TP collectives run beside GEMMs", keyed.tp_overlap...);
  visit("cp_comm", "How context-parallel ranks exchange keys and values", keyed.cp_comm...);
  visit("moe_dispatcher", "How tokens reach their experts", keyed.moe_dispatcher...);
  visit("recompute", "What the backward pass computes again", keyed.recompute...);
  visit("zero", "ZeRO stage", keyed.zero...);
  visit("dp_overlap", "Whether data-parallel collectives run beside compute", keyed.dp_overlap...);
}

template <typename Visit, typename... Keyed>
void visit_layout_keys(Visit&& visit, Keyed&... keyed) {
  visit_grid_keys(visit, keyed...);
  visit_option_keys(visit, keyed...);
}

}  // namespace ranksweep::parallel
