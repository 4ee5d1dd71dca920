#include "core/parallel/launch.hpp"

#include <algorithm>

#include "core/parallel/layout_keys.hpp"
#include "core/parallel/training_keys.hpp"

namespace ranksweep::parallel {

std::vector<std::string> launch_gaps(const Point& point) {
  std::vector<std::string> gaps;
  const auto stack_lacks = [&](const std::string& what) {
    std::string gap = "Stock " + std::string(name_of(point.training.stack)) + " " + what + ".";
    if (std::ranges::count(gaps, gap) == 0) gaps.push_back(std::move(gap));
  };
  for (const LayoutKey& key : layout_keys()) {
    if (!key.is_offered(point.setting(), point.layout)) {
      stack_lacks("does not offer this layout's " + std::string(key.name));
    } else if (const std::string_view rule = key.broken_launch_rule(point.setting(), point.layout); !rule.empty()) {
      stack_lacks(std::string(rule));
    }
  }
  for (const TrainingKey& key : training_keys()) {
    const std::string_view gap = key.launch_gap == nullptr ? "" : key.launch_gap(point);
    if (!gap.empty()) stack_lacks(std::string(gap));
  }
  const Layout& layout = point.layout;
  const bool recomputes_modules = layout.recompute == Recompute::selective || !layout.recompute_modules.empty();
  if (point.training.stack == hardware::Stack::megatron_core) {
    if (layout.recompute_layers > 0 && (recomputes_modules || layout.ep_overlap))
      stack_lacks("recomputes whole layers neither beside modules nor with ep_overlap");
    if (layout.offload_layers > 0 &&
        (recomputes_modules || layout.recompute == Recompute::full || layout.recompute_layers > 0))
      stack_lacks("does not offload layers beside recompute");
    if (layout.offload_layers > 0 && !layout.offload_modules.empty())
      stack_lacks("offloads either layers or modules, not both");
    if (point.model.has_latent_attention() && point.model.attention_gate)
      stack_lacks("has no gate on latent attention");
  }
  if (layout.placement == Placement::replicas) {
    stack_lacks("gives every replica the same batch; this layout gives each pool its own share");
  }
  const std::vector<hardware::Pool>& pools = point.cluster.pools;
  const auto has_another_vendor = [&](const hardware::Pool& pool) {
    return pool.device.vendor() != pools[0].device.vendor();
  };
  if (std::ranges::any_of(pools, has_another_vendor)) {
    gaps.emplace_back("NCCL and RCCL cannot join one job, so mixing vendors needs another communication library.");
  }
  return gaps;
}

std::vector<EnvironmentSetting> launch_environment(const Point& point) {
  const Layout& layout = point.layout;
  const auto on_any = [&](auto holds) { return std::ranges::any_of(point.cluster.pools, holds); };
  const auto is_nvidia = [](const hardware::Pool& pool) { return pool.device.vendor() == hardware::Vendor::nvidia; };
  const auto predates_blackwell = [&](const hardware::Pool& pool) {
    return !is_nvidia(pool) || !pool.device.has_microscaling();
  };
  // Multicast came with Hopper's NVSwitch.
  const auto lacks_multicast = [&](const hardware::Pool& pool) {
    return !is_nvidia(pool) || pool.device.link_kind != hardware::LinkKind::switched ||
           pool.device.peak_for(hardware::Dtype::fp8) == 0;
  };
  constexpr std::string_view kQueues = "CUDA_DEVICE_MAX_CONNECTIONS";
  std::vector<EnvironmentSetting> settings;
  if (layout.zero > 1 && point.training.stack != hardware::Stack::megatron_deepspeed) {
    settings.push_back({kQueues, ""});
  } else if (layout.ep_overlap) {
    settings.push_back({kQueues, "32"});
  } else if (layout.tp * layout.cp > 1 && on_any(predates_blackwell)) {
    settings.push_back({kQueues, "1"});
  }
  if (layout.tp_overlap && on_any(lacks_multicast)) settings.push_back({"UB_SKIPMC", "1"});
  if (!layout.offload_modules.empty()) settings.push_back({"NVTE_CPU_OFFLOAD_V1", "1"});
  return settings;
}

}  // namespace ranksweep::parallel
