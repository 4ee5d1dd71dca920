// How a job is laid over its GPUs: a rank grid, and three groups of options on it. A cost function gets only the
// structs that it needs, and its cache is keyed on their ==. The defaults are Megatron's, except for the dispatcher.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <string_view>
#include <vector>

#include "core/base/enum_set.hpp"
#include "core/parallel/stage_layout.hpp"
#include "core/schedules/schedule.hpp"

namespace ranksweep::parallel {

// What the work of one microbatch in one layer depends on.
struct Degrees {
  int tp = 1;
  int cp = 1;
  int ep = 1;
  int etp = 0;  // 0: `normalise` sets it to tp
  int micro_batch = 1;

  auto operator<=>(const Degrees&) const = default;
};

// Fastest-varying first. The second is Megatron's --use-tp-pp-dp-mapping.
enum class RankOrder : std::uint8_t { pp_last, dp_last };
constexpr std::array<std::string_view, 2> names_of(RankOrder /*tag*/) { return {"tp-cp-ep-dp-pp", "tp-cp-ep-pp-dp"}; }

enum class Placement : std::uint8_t { stages, replicas };
constexpr std::array<std::string_view, 2> names_of(Placement /*tag*/) { return {"stages", "replicas"}; }

// Its keys and rules are in grid_keys.cpp.
struct Grid : Degrees {
  int pp = 1;
  int dp = 0;  // `normalise` sets it to what the GPUs leave; any other value but 0 is illegal
  RankOrder rank_order = RankOrder::pp_last;
  Placement placement = Placement::stages;
  // These two are here, since the rules of the options depend on them.
  bool ep_overlap = false;
  int microbatch_group = 0;  // 0: pp

  int ranks_per_replica() const { return tp * cp * pp; }
  // The ranks that hold the same experts.
  int expert_dp() const { return tp * cp * dp / (etp * ep); }

  auto operator<=>(const Grid&) const = default;
};

enum class SplitKind : std::uint8_t { even, balanced, layers };
constexpr std::array<std::string_view, 3> names_of(SplitKind /*tag*/) { return {"even", "balanced", "layers"}; }

struct Split {
  SplitKind kind = SplitKind::even;
  std::vector<int> layers;  // with kind `layers`: for each stage, or for each of the pp * vpp chunks in model order

  bool operator==(const Split&) const = default;
};

// Its keys and rules are in pipeline_keys.cpp.
struct PipelineOptions {
  int vpp = 1;
  schedules::Schedule schedule = schedules::Schedule::one_f_one_b;
  bool ends_as_layers = false;
  Split split;
  StageLayout pipeline_layout;  // `normalise` copies it into `split` and `vpp`
  // Of the whole model. See training/treatments.hpp for which they are.
  int recompute_layers = 0;
  int offload_layers = 0;

  const schedules::Method& method() const { return schedules::method_of(schedule); }

  bool operator==(const PipelineOptions&) const = default;
};

enum class Recompute : std::uint8_t { none, selective, full };
constexpr std::array<std::string_view, 3> names_of(Recompute /*tag*/) { return {"none", "selective", "full"}; }

// Megatron's modules, and torchtitan's policy of keeping only what is dear to compute.
enum class RecomputedModule : std::uint8_t {
  core_attn,
  layernorm,
  moe_act,
  mla_up_proj,
  mlp,
  moe,
  shared_experts,
  per_op
};
constexpr std::array<std::string_view, 8> names_of(RecomputedModule /*tag*/) {
  return {"core_attn", "layernorm", "moe_act", "mla_up_proj", "mlp", "moe", "shared_experts", "per_op"};
}

// Megatron's modules. It is a module's input that waits on the host.
enum class OffloadedModule : std::uint8_t {
  attn_norm,
  qkv_linear,
  core_attn,
  attn_proj,
  mlp_norm,
  expert_fc1,
  moe_act
};
constexpr std::array<std::string_view, 7> names_of(OffloadedModule /*tag*/) {
  return {"attn_norm", "qkv_linear", "core_attn", "attn_proj", "mlp_norm", "expert_fc1", "moe_act"};
}

enum class CpComm : std::uint8_t { p2p, a2a, allgather };
constexpr std::array<std::string_view, 3> names_of(CpComm /*tag*/) { return {"p2p", "a2a", "allgather"}; }

enum class Dispatcher : std::uint8_t { alltoall, allgather, deepep, hybridep };
constexpr std::array<std::string_view, 4> names_of(Dispatcher /*tag*/) {
  return {"alltoall", "allgather", "deepep", "hybridep"};
}

// Whether it sends a token once to each node and GPU, however many of its experts are there.
constexpr bool sends_tokens_once(Dispatcher dispatcher) { return dispatcher >= Dispatcher::deepep; }

// Its keys and rules are in layer_keys.cpp.
struct LayerOptions {
  bool sequence_parallel = false;
  bool tp_overlap = false;
  CpComm cp_comm = CpComm::p2p;
  Dispatcher moe_dispatcher = Dispatcher::alltoall;
  Recompute recompute = Recompute::none;
  EnumSet<RecomputedModule> recompute_modules;
  EnumSet<OffloadedModule> offload_modules;

  bool operator==(const LayerOptions&) const = default;
};

// Its keys and rules are in data_keys.cpp, and what it means is in state_policy.cpp.
struct DataOptions {
  int zero = 0;
  bool dp_overlap = false;
  bool optimizer_offload = false;
  int zero_group = 0;  // of the `dp` ranks; 0: all

  // The sets of ranks that each hold all the shards.
  int shard_replicas(const Grid& grid) const { return zero_group > 0 ? grid.dp / zero_group : 1; }

  bool operator==(const DataOptions&) const = default;
};

struct Layout : Grid, PipelineOptions, LayerOptions, DataOptions {
  bool offloads() const { return optimizer_offload || offload_layers > 0 || !offload_modules.empty(); }
  bool operator==(const Layout&) const = default;
};

// One of the structs that a layout is made of, as in `part_of<Grid>(layout) = grid`.
template <typename Part>
Part& part_of(Layout& layout) {
  return layout;
}

}  // namespace ranksweep::parallel
