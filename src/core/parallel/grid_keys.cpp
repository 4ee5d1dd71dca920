// The keys and rules of the rank grid.
#include <numeric>

#include "core/hardware/hardware_keys.hpp"
#include "core/parallel/arrangement.hpp"
#include "core/parallel/launch_rules.hpp"
#include "core/parallel/layout_keys.hpp"

namespace ranksweep::parallel {
namespace {

using hardware::Stack;

constexpr Rule kDegreesDivideGpus{"degrees_divide_gpus", "tp x cp x pp must divide the GPUs", "tp cp pp gpus"};
constexpr Rule kDpMatches{"dp_matches", "dp must be what the GPUs leave, gpus / (tp x cp x pp)", "dp gpus tp cp pp"};
constexpr Rule kCpDividesSequence{"cp_divides_sequence", "2 x cp must divide seq_len", "cp seq_len"};
constexpr Rule kEpNeedsExperts{"ep_needs_experts", "ep above 1 needs a model with experts", "ep experts"};
constexpr Rule kEpDividesExperts{"ep_divides_experts", "ep must divide experts", "ep experts"};
constexpr Rule kExpertDegreesDivideGpus{"expert_degrees_divide_gpus", "etp x ep x pp must divide the GPUs",
                                        "etp ep pp gpus"};
constexpr Rule kGridsSharePipelines{"grids_share_pipelines",
                                    "with rank_order tp-cp-ep-pp-dp, etp x ep must equal tp x cp", "etp ep tp cp"};
constexpr Rule kPoolsTakeWholeStages{
    "pools_take_whole_stages",
    "with placement stages, each pool must hold whole stages of gpus / pp GPUs, in the default rank_order",
    "cluster pp stage_gpus"};
constexpr Rule kPoolsTakeWholeReplicas{"pools_take_whole_replicas",
                                       "with placement replicas, tp x cp x pp and etp x ep x pp must divide each pool",
                                       "cluster tp cp pp etp ep"};
constexpr Rule kGroupFillsPipeline{"group_fills_pipeline", "microbatch_group must be at least pp",
                                   "microbatch_group pp"};
constexpr Rule kBatchDivides{"batch_divides", "micro_batch x dp must divide global_batch",
                             "micro_batch dp global_batch"};

std::vector<int> divisors(int number) {
  std::vector<int> found;
  for (int divisor = 1; divisor <= number / divisor; ++divisor) {
    if (number % divisor != 0) continue;
    found.push_back(divisor);
    if (divisor * divisor != number) found.push_back(number / divisor);
  }
  std::ranges::sort(found);
  return found;
}

// The degrees that divide both the GPUs and `size`.
std::vector<int> degrees_dividing(int size, const Setting& setting) {
  return divisors(std::gcd(size, setting.cluster->gpus()));
}

std::vector<int> every_tp(const Setting& setting) { return degrees_dividing(setting.model->heads, setting); }

std::vector<int> every_pp(const Setting& setting) {
  std::vector<int> degrees = divisors(setting.cluster->gpus());
  std::erase_if(degrees, [&](int pp) { return pp > setting.model->layers + 2; });
  return degrees;
}

std::vector<int> every_cp(const Setting& setting) {
  const int seq_len = setting.training->seq_len;
  return degrees_dividing(seq_len % 2 == 0 ? seq_len / 2 : 1, setting);
}

std::vector<int> every_ep(const Setting& setting) {
  return degrees_dividing(std::max(1, setting.model->experts), setting);
}

// `normalise` works 0 out from the other keys.
std::vector<int> every_etp(const Setting& setting) {
  return setting.model->has_experts() ? degrees_dividing(setting.model->expert_ffn, setting) : only_zero(setting);
}

std::vector<int> every_micro_batch(const Setting& setting) { return divisors(setting.training->global_batch); }

bool offers_tp(const Setting& setting, const Layout& layout) {
  return !setting.runs_on(Stack::pytorch_fsdp) || layout.tp == 1;
}

bool offers_pp(const Setting& setting, const Layout& layout) {
  return !setting.runs_on(Stack::pytorch_fsdp) || layout.pp == 1;
}

bool offers_cp(const Setting& setting, const Layout& layout) {
  return setting.runs_on_current_stack() || layout.cp == 1;
}

bool offers_ep(const Setting& setting, const Layout& layout) {
  return setting.runs_on_current_stack() || setting.runs_on(Stack::megatron_deepspeed) || layout.ep == 1;
}

bool offers_etp(const Setting& setting, const Layout& layout) {
  if (setting.runs_on(Stack::torchtitan) && layout.etp == 1 && layout.ep > 1) return true;
  return setting.runs_on(Stack::megatron_core) || layout.etp == layout.tp;
}

bool offers_rank_order(const Setting& setting, const Layout& layout) {
  return setting.runs_on(Stack::megatron_core) || layout.rank_order == RankOrder::pp_last;
}

// Megatron's --overlap-moe-expert-parallel-comm.
bool offers_ep_overlap(const Setting& setting, const Layout& layout) {
  const Training& training = *setting.training;
  return !layout.ep_overlap || (setting.runs_on(Stack::megatron_core) && training.software_date >= Month::of(2025, 5) &&
                                training.dtype != hardware::Dtype::fp32 && training.cuda_graphs != CudaGraphs::layer &&
                                setting.model->mtp_layers <= 1);
}

bool offers_microbatch_group(const Setting& setting, const Layout& layout) {
  return setting.runs_on(Stack::megatron_core) || layout.microbatch_group == 0;
}

std::vector<int> overlap_with_experts(const Setting& setting) {
  return setting.model->has_experts() ? std::vector{0, 1} : only_zero(setting);
}

Key degree(std::string_view name, std::string_view meaning) {
  return {.name = name, .least = 1, .most = hardware::kMostGpus, .meaning = meaning};
}

const Rule* check_expert_groups(const model::Model& model, const Grid& grid) {
  if (!model.has_experts()) return grid.ep > 1 ? &kEpNeedsExperts : nullptr;
  if (model.experts % grid.ep != 0) return &kEpDividesExperts;
  if (model.expert_ffn % grid.etp != 0) return &kTpDividesFfn;
  if (std::int64_t{grid.tp} * grid.cp * grid.dp % (std::int64_t{grid.etp} * grid.ep) != 0) {
    return &kExpertDegreesDivideGpus;
  }
  if (grid.rank_order == RankOrder::dp_last && grid.expert_dp() != grid.dp) return &kGridsSharePipelines;
  return nullptr;
}

const Rule* check_pools(const hardware::Cluster& cluster, const Grid& grid) {
  if (!cluster.is_mixed()) return nullptr;
  for (const hardware::Pool& pool : cluster.pools) {
    if (grid.placement == Placement::stages) {
      if (pool.gpus % (grid.tp * grid.cp * grid.dp) != 0 || grid.rank_order != RankOrder::pp_last) {
        return &kPoolsTakeWholeStages;
      }
    } else if (pool.gpus % grid.ranks_per_replica() != 0 || pool.gpus % (grid.etp * grid.ep * grid.pp) != 0) {
      return &kPoolsTakeWholeReplicas;
    }
  }
  return nullptr;
}

}  // namespace

constinit const Rule kTpDividesFfn{"tp_divides_ffn", "tp must divide ffn and shared_expert_ffn, and etp expert_ffn",
                                   "tp ffn shared_expert_ffn etp expert_ffn"};

std::vector<LayoutKey> grid_keys() {
  constexpr KeyGroup kGroup = KeyGroup::grid;
  return {
      layout_key<&Layout::tp>(kGroup, degree("tp", "Tensor-parallel degree"),
                              {.automatic = every_tp, .offered = offers_tp, .launch_rule = tp_rule, .nesting = -2}),
      layout_key<&Layout::pp>(kGroup, degree("pp", "Pipeline stages"), {.automatic = every_pp, .offered = offers_pp}),
      layout_key<&Layout::dp>(kGroup, degree("dp", "Data-parallel replicas"), {.automatic = only_zero}),
      layout_key<&Layout::cp>(kGroup, degree("cp", "Context-parallel degree"),
                              {.automatic = every_cp, .offered = offers_cp, .launch_rule = cp_rule, .nesting = -1}),
      layout_key<&Layout::ep>(kGroup, degree("ep", "Expert-parallel degree"),
                              {.automatic = every_ep, .offered = offers_ep}),
      layout_key<&Layout::etp>(kGroup, degree("etp", "Tensor-parallel degree of the experts"),
                               {.automatic = every_etp, .offered = offers_etp, .launch_rule = etp_rule}),
      layout_key<&Layout::micro_batch>(KeyGroup::batch, degree("micro_batch", "Sequences in a microbatch"),
                                       {.automatic = every_micro_batch}),
      layout_key<&Layout::rank_order>(kGroup,
                                      {.name = "rank_order", .meaning = "Order of the rank grid's axes, fastest first"},
                                      {.offered = offers_rank_order, .launch_rule = rank_order_rule}),
      layout_key<&Layout::placement>(
          kGroup, {.name = "placement", .meaning = "Whether pools take pipeline stages or replicas"}),
      layout_key<&Layout::ep_overlap>(
          kGroup, {.name = "ep_overlap", .meaning = "Whether expert traffic runs beside another microbatch's compute"},
          {.automatic = overlap_with_experts, .offered = offers_ep_overlap}),
      layout_key<&Layout::microbatch_group>(kGroup,
                                            {.name = "microbatch_group",
                                             .most = 1 << 20,
                                             .meaning = "Microbatches that go through a chunk together; 0: pp"},
                                            {.automatic = only_zero, .offered = offers_microbatch_group}),
  };
}

void normalise(const Setting& setting, Grid& grid) {
  const bool has_experts = setting.model->has_experts();
  if (grid.dp == 0) grid.dp = setting.cluster->gpus() / grid.tp / grid.cp / grid.pp;
  if (grid.etp == 0 || !has_experts) grid.etp = grid.tp;
  if (!setting.cluster->is_mixed()) grid.placement = Grid{}.placement;
  if (grid.ep == 1) grid.ep_overlap = false;
  if (grid.pp == 1 || grid.microbatch_group == grid.pp) grid.microbatch_group = 0;
  const bool one_replica = grid.dp == 1 && (!has_experts || grid.etp == grid.tp * grid.cp / grid.ep);
  if (grid.pp == 1 || one_replica) grid.rank_order = Grid{}.rank_order;
}

const Rule* check_degrees(const Setting& setting, const Grid& grid) {
  const int gpus = setting.cluster->gpus();
  if (1.0 * grid.tp * grid.cp * grid.pp > gpus || gpus % grid.ranks_per_replica() != 0) return &kDegreesDivideGpus;
  return std::int64_t{grid.dp} * grid.ranks_per_replica() != gpus ? &kDpMatches : nullptr;
}

const Rule* check_groups(const Setting& setting, const Grid& grid) {
  if (grid.cp > 1 && setting.training->seq_len % (2 * grid.cp) != 0) return &kCpDividesSequence;
  if (grid.microbatch_group > 0 && grid.microbatch_group < grid.pp) return &kGroupFillsPipeline;
  if (const Rule* broken = check_expert_groups(*setting.model, grid)) return broken;
  return check_pools(*setting.cluster, grid);
}

const Rule* check_batch(const Setting& setting, const Grid& grid) {
  return can_share_batch(setting, grid, 1) ? nullptr : &kBatchDivides;
}

}  // namespace ranksweep::parallel
