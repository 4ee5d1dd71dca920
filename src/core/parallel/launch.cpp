#include "core/parallel/launch.hpp"

namespace ranksweep::parallel {

bool stack_offers(hardware::Stack stack, const Layout& layout, std::string_view key) {
  const bool core = stack == hardware::Stack::megatron_core;
  const bool fsdp = stack == hardware::Stack::pytorch_fsdp;
  const bool deepspeed = stack == hardware::Stack::megatron_deepspeed;
  if (key == "tp") return !fsdp || layout.tp == 1;
  if (key == "pp") return !fsdp || layout.pp == 1;
  if (key == "cp") return core || layout.cp == 1;
  if (key == "ep") return core || deepspeed || layout.ep == 1;
  if (key == "etp") return core || layout.etp == layout.tp;
  if (key == "rank_order") return core || layout.rank_order == RankOrder::pp_last;
  if (key == "vpp") return !deepspeed || layout.vpp == 1;
  if (key == "schedule") return layout.schedule == Schedule::one_f_one_b;
  if (key == "ends_as_layers") return core || deepspeed || !layout.ends_as_layers;
  if (key == "split") return core || layout.split.kind == SplitKind::even;
  if (key == "tp_overlap") return core || !layout.tp_overlap;
  if (key == "moe_dispatcher") return core || layout.moe_dispatcher == Dispatcher::alltoall;
  if (key == "recompute") return !fsdp || layout.recompute != Recompute::selective;
  if (key == "zero") return fsdp ? layout.zero != 1 : layout.zero <= 1 || (deepspeed && layout.pp == 1);
  if (key == "dp_overlap") return core || layout.pp == 1 || !layout.dp_overlap;
  return true;
}

std::vector<std::string> launch_gaps(const Point& point) {
  std::vector<std::string> gaps;
  const std::string stack(name_of(point.training.stack));
  const auto check = [&](std::string_view key, std::string_view /*meaning*/, const auto& /*value*/) {
    if (!stack_offers(point.training.stack, point.layout, key)) {
      gaps.push_back("Stock " + stack + " does not offer this layout's " + std::string(key) + ".");
    }
  };
  visit_layout_keys(check, point.layout);
  if (point.training.dtype == hardware::Dtype::int8) gaps.push_back("Stock " + stack + " does not train in int8.");
  if (point.training.dtype == hardware::Dtype::fp32 && point.training.flash_attention) {
    gaps.push_back("Stock " + stack + " has no flash attention in fp32; set training.flash_attention to false.");
  }
  if (point.layout.placement == Placement::replicas) {
    gaps.push_back("Stock " + stack +
                   " gives every replica the same batch; this layout gives each pool its own share.");
  }
  // AMD's architectures are named cdna and rdna, with a number.
  const auto is_amd = [](const hardware::Pool& pool) { return pool.device.architecture.find("dna") == 1; };
  const std::vector<hardware::Pool>& pools = point.cluster.pools;
  if (std::ranges::any_of(pools, is_amd) && !std::ranges::all_of(pools, is_amd)) {
    gaps.emplace_back("NCCL and RCCL cannot join one job, so mixing vendors needs another communication library.");
  }
  return gaps;
}

}  // namespace ranksweep::parallel
