// The keys and rules of data parallelism's options.
#include "core/hardware/hardware_keys.hpp"
#include "core/parallel/layout_keys.hpp"

namespace ranksweep::parallel {
namespace {

using hardware::Stack;

constexpr Rule kReplicasNeedWholeGradients{
    "replicas_need_whole_gradients",
    "placement replicas needs zero 0 or 1, because its pools run different numbers of microbatches", "zero"};

constexpr Rule kReplicasShardOverAll{"replicas_shard_over_all", "placement replicas has no zero_group", "zero_group"};
constexpr Rule kZeroGroupDividesDp{
    "zero_group_divides_dp",
    "zero_group must divide dp, and dp / zero_group the ranks that hold the same experts, gpus / (pp x ep x etp)",
    "zero_group dp gpus pp ep etp"};

// Bytes a parameter of the usual state: weights, gradients, master weights and Adam's moments.
constexpr double kUsualStateBytes = 18;

// Megatron Core has stages 2 and 3 in Megatron-FSDP, which runs no pipeline.
bool offers_zero(const Setting& setting, const Layout& layout) {
  if (!hardware::is_megatron(setting.training->stack)) return layout.zero != 1;
  if (layout.zero <= 1 || (setting.runs_on(Stack::megatron_deepspeed) && layout.pp == 1)) return true;
  return setting.runs_on(Stack::megatron_core) && layout.pp == 1 &&
         setting.training->software_date >= Month::of(2025, 3);
}

// It leaves out a stage with which another key of the training could not be launched.
bool is_zero_worth_trying(const Setting& setting, const Layout& layout) {
  const Training& training = *setting.training;
  if (!setting.runs_on(Stack::megatron_core)) return true;
  if (layout.zero > 1) return training.optimizer != Optimizer::muon && layout.placement == Placement::stages;
  const bool needs_distributed_optimizer = training.optimizer_dtype != hardware::Dtype::fp32 ||
                                           (training.has_narrow_parameters() && !training.has_adapters());
  return layout.zero == 1 || !needs_distributed_optimizer;
}

bool offers_dp_overlap(const Setting& setting, const Layout& layout) {
  if (setting.runs_on(Stack::torchtitan)) return layout.dp_overlap || layout.zero == 0;
  return setting.runs_on(Stack::megatron_core) || layout.pp == 1 || !layout.dp_overlap;
}

bool is_dp_overlap_worth_trying(const Setting& setting, const Layout& layout) {
  return layout.dp_overlap || layout.zero < 2 || setting.runs_on(Stack::megatron_deepspeed);
}

bool offers_optimizer_offload(const Setting& setting, const Layout& layout) {
  const Training& training = *setting.training;
  if (!layout.optimizer_offload) return true;
  if (!setting.runs_on(Stack::megatron_core)) return !setting.runs_on(Stack::megatron_legacy) && layout.zero > 0;
  const bool suits_parameters =
      !training.has_narrow_parameters() || training.precision_recipe == PrecisionRecipe::delayed;
  return layout.zero == 1 && suits_parameters && training.optimizer == Optimizer::adam;
}

// The host is slow, so it is tried only where the state would take most of the GPUs' memory.
std::vector<int> offload_when_short(const Setting& setting) {
  const model::Model& model = *setting.model;
  double memory = 0;
  for (const hardware::Pool& pool : setting.cluster->pools) memory += pool.gpus * pool.device.usable_memory;
  const bool is_short = !setting.training->has_adapters() && kUsualStateBytes * model.rough_parameters() > memory / 2;
  return is_short ? std::vector{0, 1} : only_zero(setting);
}

bool offers_zero_group(const Setting& setting, const Layout& layout) {
  return layout.zero_group == 0 || setting.runs_on_current_stack() || setting.runs_on(Stack::pytorch_fsdp);
}

// Hybrid sharding pays where each layer's gathers can stay inside a link domain.
std::vector<int> groups_within_domain(const Setting& setting) {
  const hardware::Pool& pool = setting.cluster->pools[0];
  std::vector<int> groups{0};
  for (int size = 2; !setting.cluster->is_mixed() && pool.gpus > pool.domain_size() && size <= pool.domain_size();
       ++size) {
    if (pool.domain_size() % size == 0) groups.push_back(size);
  }
  return groups;
}

bool is_zero_group_worth_trying(const Setting& setting, const Layout& layout) {
  if (layout.zero_group == 0) return true;
  const bool fills_domain = layout.zero_group * layout.tp * layout.cp == setting.cluster->pools[0].domain_size();
  return fills_domain && layout.zero >= 2 && layout.pp == 1 && layout.dp % layout.zero_group == 0;
}

}  // namespace

std::vector<LayoutKey> data_keys() {
  constexpr KeyGroup kGroup = KeyGroup::data;
  return {
      layout_key<&Layout::zero>(kGroup, {.name = "zero", .most = 3, .meaning = "ZeRO stage"},
                                {.offered = offers_zero, .worth_trying = is_zero_worth_trying}),
      layout_key<&Layout::dp_overlap>(
          kGroup, {.name = "dp_overlap", .meaning = "Whether data-parallel collectives run beside compute"},
          {.offered = offers_dp_overlap, .worth_trying = is_dp_overlap_worth_trying}),
      layout_key<&Layout::optimizer_offload>(
          kGroup, {.name = "optimizer_offload", .meaning = "Whether the optimizer's state and update are on the host"},
          {.automatic = offload_when_short, .offered = offers_optimizer_offload}),
      layout_key<&Layout::zero_group>(kGroup,
                                      {.name = "zero_group",
                                       .most = hardware::kMostGpus,
                                       .meaning = "Data-parallel ranks that ZeRO shards over; 0: all"},
                                      {.automatic = groups_within_domain,
                                       .offered = offers_zero_group,
                                       .worth_trying = is_zero_group_worth_trying}),
  };
}

DataFacts DataFacts::of(const Setting& setting, const Grid& grid) {
  return {.has_pipeline = grid.pp > 1,
          .dp = grid.dp,
          .expert_dp = setting.model->has_experts() ? grid.expert_dp() : grid.dp,
          .replica_width = grid.tp * grid.cp,
          .placement = grid.placement};
}

// With one replica the stage and the overlap have no effect, but they are kept as they are given.
void normalise(const DataFacts& facts, DataOptions& options) {
  if (options.zero == 0 || options.zero_group == facts.dp) options.zero_group = 0;
}

const Rule* check_options(const Setting& /*setting*/, const DataFacts& facts, const DataOptions& options) {
  const bool by_replicas = facts.placement == Placement::replicas;
  if (by_replicas && options.zero > 1) return &kReplicasNeedWholeGradients;
  if (options.zero_group == 0) return nullptr;
  if (by_replicas) return &kReplicasShardOverAll;
  const bool divides = facts.dp % options.zero_group == 0 && facts.expert_dp % (facts.dp / options.zero_group) == 0;
  return divides ? nullptr : &kZeroGroupDividesDp;
}

}  // namespace ranksweep::parallel
