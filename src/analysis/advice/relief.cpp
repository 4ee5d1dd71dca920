#include "analysis/advice/relief.hpp"

#include <fmt/core.h>

#include <cmath>
#include <utility>

#include "analysis/advice/planner.hpp"
#include "core/parallel/launch.hpp"
#include "core/parallel/training_keys.hpp"
#include "core/training/estimator.hpp"
#include "core/training/legality.hpp"
#include "io/spec/cluster_section.hpp"
#include "io/text/text.hpp"

namespace ranksweep::advice {
namespace {

constexpr double kLeastGain = 0.005;
constexpr std::size_t kMostLayoutChanges = 5;
constexpr int kMostCombinedChanges = 6;

class ReliefSearch {
 public:
  ReliefSearch(const parallel::Point& point, const training::Estimate& estimate) : point_(point), estimate_(estimate) {}

  template <typename Change>
  void try_pools(const std::string& name, Change change) {
    parallel::Point changed = point_;
    for (hardware::Pool& pool : changed.cluster.pools) change(pool);
    if (changed.cluster.pools[0].network != point_.cluster.pools[0].network) changed.cluster.pool_link *= 2;
    has_own_setting_ = false;
    offer(name, changed, estimator_.evaluate(changed.setting(), changed.layout, 0));
  }

  template <typename Change>
  void try_layout(const std::string& name, Change change) {
    parallel::Layout layout = point_.layout;
    change(layout);
    if (layout.etp == point_.layout.tp) layout.etp = 0;
    layout.dp = 0;
    training::normalise_layout(point_.setting(), layout);
    if (layout == point_.layout || legality_.check_whole(layout) != nullptr) return;
    if (!std::exchange(has_own_setting_, true)) estimator_.set_setting(point_.setting());
    offer_if_launchable(name, {point_.model, point_.cluster, point_.training, layout});
  }

  void try_training(std::string_view name, double value) {
    const parallel::TrainingKey& key = *find_key(parallel::training_keys(), name);
    if (key.get(point_.training).number == value) return;
    parallel::Point changed = point_;
    key.set(changed.training, {value});
    if (training::check_layout(changed.setting(), changed.layout) != nullptr) return;
    has_own_setting_ = false;
    estimator_.set_setting(changed.setting());
    offer_if_launchable(
        key.measure == Measure::flag ? std::string(name) : fmt::format("{} {}", name, cell_text(key, {value})),
        changed);
  }

  std::vector<Relief> take_best(std::size_t count) {
    std::ranges::sort(found_, {}, [](const Relief& relief) {
      return std::tuple(std::max(1.0, fullest_share(relief.estimate)), -relief.estimate.tokens_per_s, relief.change);
    });
    found_.resize(std::min(count, found_.size()));
    return std::exchange(found_, {});
  }

 private:
  static double fullest_share(const training::Estimate& estimate) {
    return std::max(estimate.utilization.memory, estimate.host_share);
  }

  // The estimator has the point's setting.
  void offer_if_launchable(const std::string& name, const parallel::Point& changed) {
    const auto is_old = [&](const std::string& gap) { return std::ranges::count(gaps_, gap) > 0; };
    if (std::ranges::all_of(parallel::launch_gaps(changed), is_old))
      offer(name, changed, estimator_.evaluate(changed.layout, 0));
  }

  void offer(const std::string& name, const parallel::Point& changed, const training::Estimate& after) {
    const bool helps = estimate_.fits ? after.fits && after.tokens_per_s * (1 - kLeastGain) > estimate_.tokens_per_s
                                      : fullest_share(after) < fullest_share(estimate_) * (1 - kLeastGain);
    if (helps) found_.push_back({name, after, changed});
  }

  const parallel::Point& point_;
  const training::Estimate& estimate_;
  std::vector<std::string> gaps_ = parallel::launch_gaps(point_);
  training::Legality legality_{point_.setting()};
  training::Estimator estimator_;
  bool has_own_setting_ = false;  // whether the estimator has that of `point_`
  std::vector<Relief> found_;
};

search::LayoutAxes every_layout() {
  search::LayoutAxes axes;
  for (const parallel::LayoutKey& key : parallel::layout_keys()) axes[key].automatic = true;
  return axes;
}

// "tp 4 with zero 1, recompute full"
std::string differences_text(const parallel::Point& before, const parallel::Point& after) {
  std::vector<std::string> words;
  for (const parallel::LayoutKey& key : parallel::layout_keys()) {
    const KeyValue value = key.get(after.layout);
    const bool follows = key.name == "dp" || (key.name == "etp" && after.layout.etp == after.layout.tp);
    if (value == key.get(before.layout) || follows) continue;
    const std::string text = cell_text(key, value);
    words.push_back(key.measure == Measure::flag ? (value.number != 0 ? "" : "no ") + std::string(key.name)
                                                 : fmt::format("{} {}", key.name, text.empty() ? "none" : text));
  }
  return text::joined(words);
}

// Takes the change that saves most again and again, which stays near the layout that was given.
std::optional<Relief> combined_relief(const parallel::Point& point, const training::Estimate& estimate) {
  Relief reached{"", estimate, point};
  for (int round = 0; round < kMostCombinedChanges && !reached.estimate.fits; ++round) {
    std::vector<Relief> next = setting_reliefs(reached.point, reached.estimate, 1);
    if (next.empty()) return std::nullopt;
    next[0].change = reached.change + (round == 0 ? "" : ", ") + next[0].change;
    reached = std::move(next[0]);
  }
  return reached.estimate.fits ? std::optional(reached) : std::nullopt;
}

std::optional<Relief> working_relief(const parallel::Point& point, const training::Estimate& estimate) {
  if (point.model.layers > kMostReplannedLayers) return std::nullopt;
  if (std::optional<Relief> combined = combined_relief(point, estimate)) return combined;
  for (const double headroom : {training::kUsualHeadroom, 0.0}) {
    if (std::optional<Relief> found = replanned(point, headroom, INFINITY)) return found;
  }
  std::optional<hardware::Cluster> cluster = smallest_that_fits(point, every_layout(), {.retime = false});
  if (!cluster) return std::nullopt;
  cluster->name = spec::name_of_pools(*cluster);
  std::optional<Relief> found =
      replanned({point.model, *cluster, point.training, point.layout}, training::kUsualHeadroom, INFINITY);
  if (found) found->change = cluster->name + (found->change.empty() ? "" : ", ") + found->change;
  return found;
}

}  // namespace

std::optional<Relief> replanned(const parallel::Point& point, double headroom, double most_seconds) {
  std::optional<PlannedPoint> best =
      best_layout(point, every_layout(), {.headroom = headroom, .retime = false}, most_seconds);
  if (!best) return std::nullopt;
  const parallel::Arrangement& arrangement = best->detail.arrangement;
  if (best->point.layout.split.kind == parallel::SplitKind::balanced && std::ranges::is_sorted(arrangement.pool_order))
    best->point.layout.split = {parallel::SplitKind::layers, arrangement.chunk_layers};
  return Relief{differences_text(point, best->point), best->detail.estimate, best->point};
}

std::vector<Relief> setting_reliefs(const parallel::Point& point, const training::Estimate& estimate,
                                    std::size_t count) {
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
  // Some of the layers, where none would not fit or all are not needed.
  const int chunks = now.pp * now.vpp;
  for (int quarters = 1; quarters < 4 && (now.recompute == parallel::Recompute::full || now.recompute_layers > 0);
       ++quarters) {
    const int layers = point.model.layers * quarters / 4 / chunks * chunks;
    if (layers == 0) continue;
    search.try_layout(fmt::format("recompute none with recompute_layers {}", layers), [&](parallel::Layout& layout) {
      layout.recompute = parallel::Recompute::none;
      layout.recompute_layers = layers;
    });
  }
  if (now.recompute_layers > 0)
    search.try_layout("recompute_layers 0", [](parallel::Layout& layout) { layout.recompute_layers = 0; });
  if (const int batch = estimate.fits ? 2 * point.training.global_batch : point.training.global_batch / 2;
      batch > 0 && batch <= 1 << 20) {
    search.try_training("global_batch", batch);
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
  for (const parallel::CudaGraphs graphs : {parallel::CudaGraphs::partial, parallel::CudaGraphs::full})
    search.try_training("cuda_graphs", index_of(graphs));
  for (const std::string_view flag : {"flash_attention", "compile", "fused_loss"}) search.try_training(flag, 1);
  search.try_layout("dp_overlap", [](parallel::Layout& layout) { layout.dp_overlap = true; });
  search.try_layout("split balanced", [](parallel::Layout& layout) { layout.split = {parallel::SplitKind::balanced}; });
  // Of the shares of recomputed layers, only the best is worth a line.
  std::vector<Relief> reliefs = search.take_best(SIZE_MAX);
  int shares = 0;
  std::erase_if(reliefs,
                [&](const Relief& each) { return each.change.starts_with("recompute none with") && ++shares > 1; });
  reliefs.resize(std::min(count, reliefs.size()));
  return reliefs;
}

std::vector<Relief> reliefs_for(const parallel::Point& point, const training::Estimate& estimate) {
  std::vector<Relief> reliefs = setting_reliefs(point, estimate, kMostLayoutChanges);
  if (!estimate.fits && (reliefs.empty() || !reliefs[0].estimate.fits)) {
    if (std::optional<Relief> working = working_relief(point, estimate))
      reliefs.insert(reliefs.begin(), std::move(*working));
  }
  ReliefSearch search(point, estimate);
  search.try_pools("twice the network", [](hardware::Pool& pool) { pool.network *= 2; });
  search.try_pools("twice the link inside a node", [](hardware::Pool& pool) { pool.device.link *= 2; });
  search.try_pools("twice the memory bandwidth", [](hardware::Pool& pool) { pool.device.memory_bandwidth *= 2; });
  search.try_pools("twice the compute", [](hardware::Pool& pool) {
    for (double& peak : pool.device.peak) peak *= 2;
  });
  search.try_pools("twice the host's link", [](hardware::Pool& pool) { pool.host_link *= 2; });
  search.try_pools("twice the host's memory", [](hardware::Pool& pool) { pool.host_memory *= 2; });
  if (!estimate.fits && estimate.utilization.memory <= 2)
    search.try_pools("twice the memory", [](hardware::Pool& pool) { pool.device.usable_memory *= 2; });
  for (Relief& relief : search.take_best(kMostLayoutChanges)) reliefs.push_back(std::move(relief));
  return reliefs;
}

}  // namespace ranksweep::advice
