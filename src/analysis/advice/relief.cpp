#include "analysis/advice/relief.hpp"

#include <fmt/core.h>

#include <utility>

#include "core/parallel/launch.hpp"
#include "core/training/legality.hpp"

namespace ranksweep::advice {
namespace {

constexpr double kLeastGain = 0.005;
constexpr std::size_t kMostLayoutChanges = 5;

class ReliefSearch {
 public:
  ReliefSearch(const parallel::Point& point, const training::Estimate& estimate) : point_(point), estimate_(estimate) {}

  template <typename Change>
  void try_pools(const std::string& name, Change change) {
    parallel::Point changed = point_;
    for (hardware::Pool& pool : changed.cluster.pools) change(pool);
    if (changed.cluster.pools[0].network != point_.cluster.pools[0].network) changed.cluster.pool_link *= 2;
    offer(name, changed);
  }

  template <typename Change>
  void try_layout(const std::string& name, Change change) {
    parallel::Point changed = point_;
    change(changed.layout);
    if (changed.layout.etp == point_.layout.tp) changed.layout.etp = 0;
    offer_if_launchable(name, changed);
  }

  // Only for what leaves the learning as it is.
  template <typename Change>
  void try_training(const std::string& name, Change change) {
    parallel::Point changed = point_;
    change(changed.training);
    offer_if_launchable(name, changed);
  }

  std::vector<Relief> take_best(std::size_t count) {
    std::ranges::sort(found_, {}, [](const Relief& relief) {
      return std::tuple(std::max(1.0, fullest_share(relief.estimate)), relief.estimate.step_time, relief.change);
    });
    found_.resize(std::min(count, found_.size()));
    return std::exchange(found_, {});
  }

 private:
  static double fullest_share(const training::Estimate& estimate) {
    return std::max(estimate.utilization.memory, estimate.host_share);
  }

  void offer_if_launchable(const std::string& name, parallel::Point& changed) {
    changed.layout.dp = 0;
    training::normalise_layout(changed.setting(), changed.layout);
    if (parallel::launch_gaps(changed).size() <= parallel::launch_gaps(point_).size()) offer(name, changed);
  }

  void offer(const std::string& name, parallel::Point& changed) {
    changed.layout.dp = 0;
    if (training::check_layout(changed.setting(), changed.layout) != nullptr) return;
    const training::Estimate after = training::estimate_point(changed).estimate;
    const bool helps = estimate_.fits ? after.fits && after.step_time < estimate_.step_time * (1 - kLeastGain)
                                      : fullest_share(after) < fullest_share(estimate_) * (1 - kLeastGain);
    if (helps) found_.push_back({name, after});
  }

  const parallel::Point& point_;
  const training::Estimate& estimate_;
  std::vector<Relief> found_;
};

}  // namespace

std::vector<Relief> reliefs_for(const parallel::Point& point, const training::Estimate& estimate) {
  ReliefSearch search(point, estimate);
  const parallel::Layout& now = point.layout;
  for (const std::string_view name : {"tp", "pp", "cp", "ep", "vpp", "micro_batch"}) {
    const parallel::LayoutKey& key = *find_key(parallel::layout_keys(), name);
    const int current = static_cast<int>(key.get(now).number);
    for (const int value : {current * 2, current / 2}) {
      if (value == 0) continue;
      search.try_layout(fmt::format("{} {}", name, value),
                        [&](parallel::Layout& layout) { key.set(layout, {1.0 * value}); });
    }
  }
  for (const parallel::Recompute recompute :
       {parallel::Recompute::none, parallel::Recompute::selective, parallel::Recompute::full}) {
    search.try_layout(fmt::format("recompute {}", name_of(recompute)),
                      [&](parallel::Layout& layout) { layout.recompute = recompute; });
  }
  for (int zero = 0; zero <= 3; ++zero)
    search.try_layout(fmt::format("zero {}", zero), [&](parallel::Layout& layout) { layout.zero = zero; });
  search.try_layout("sequence_parallel", [](parallel::Layout& layout) { layout.sequence_parallel = true; });
  search.try_layout(now.sequence_parallel ? "tp_overlap" : "sequence_parallel with tp_overlap",
                    [](parallel::Layout& layout) { layout.sequence_parallel = layout.tp_overlap = true; });
  for (const parallel::Dispatcher dispatcher : {parallel::Dispatcher::deepep, parallel::Dispatcher::hybridep}) {
    search.try_layout(fmt::format("moe_dispatcher {}", name_of(dispatcher)),
                      [&](parallel::Layout& layout) { layout.moe_dispatcher = dispatcher; });
  }
  const parallel::LayoutKey& modules = *find_key(parallel::layout_keys(), "recompute_modules");
  for (const KeyValue& value : modules.automatic_values(point.setting())) {
    search.try_layout(fmt::format("recompute_modules {}", value.items.empty() ? "none" : cell_text(modules, value)),
                      [&](parallel::Layout& layout) { modules.set(layout, value); });
  }
  search.try_layout("ep_overlap", [](parallel::Layout& layout) { layout.ep_overlap = true; });
  search.try_layout(now.optimizer_offload ? "no optimizer_offload" : "optimizer_offload",
                    [](parallel::Layout& layout) { layout.optimizer_offload = !layout.optimizer_offload; });
  for (const parallel::CudaGraphs graphs : {parallel::CudaGraphs::partial, parallel::CudaGraphs::full}) {
    search.try_training(fmt::format("cuda_graphs {}", name_of(graphs)),
                        [&](parallel::Training& training) { training.cuda_graphs = graphs; });
  }
  search.try_training("compile", [](parallel::Training& training) { training.compile = true; });
  search.try_training("fused_loss", [](parallel::Training& training) { training.fused_loss = true; });
  search.try_layout("dp_overlap", [](parallel::Layout& layout) { layout.dp_overlap = true; });
  search.try_layout("split balanced", [](parallel::Layout& layout) { layout.split = {parallel::SplitKind::balanced}; });
  std::vector<Relief> reliefs = search.take_best(kMostLayoutChanges);

  search.try_pools("twice the network", [](hardware::Pool& pool) { pool.network *= 2; });
  search.try_pools("twice the link inside a node", [](hardware::Pool& pool) { pool.device.link *= 2; });
  search.try_pools("twice the memory bandwidth", [](hardware::Pool& pool) { pool.device.memory_bandwidth *= 2; });
  search.try_pools("twice the compute", [](hardware::Pool& pool) {
    for (double& peak : pool.device.peak) peak *= 2;
  });
  search.try_pools("twice the host's link", [](hardware::Pool& pool) { pool.host_link *= 2; });
  search.try_pools("twice the host's memory", [](hardware::Pool& pool) { pool.host_memory *= 2; });
  if (!estimate.fits)
    search.try_pools("twice the memory", [](hardware::Pool& pool) { pool.device.usable_memory *= 2; });
  for (Relief& relief : search.take_best(kMostLayoutChanges)) reliefs.push_back(std::move(relief));
  return reliefs;
}

}  // namespace ranksweep::advice
