#include "core/parallel/launch.hpp"

#include <algorithm>

#include "core/parallel/layout_keys.hpp"
#include "core/parallel/training_keys.hpp"

namespace ranksweep::parallel {

std::vector<std::string> launch_gaps(const Point& point) {
  std::vector<std::string> gaps;
  const auto stack_lacks = [&](const std::string& what) {
    gaps.push_back("Stock " + std::string(name_of(point.training.stack)) + " " + what + ".");
  };
  for (const LayoutKey& key : layout_keys()) {
    if (key.is_offered(point.setting(), point.layout)) continue;
    stack_lacks("does not offer this layout's " + std::string(key.name));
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

}  // namespace ranksweep::parallel
