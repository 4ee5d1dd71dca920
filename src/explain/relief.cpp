#include "explain/relief.hpp"

#include <fmt/core.h>

#include <utility>

#include "layout/launch.hpp"
#include "layout/rules.hpp"

namespace ranksweep {
namespace {

constexpr double kLeastGain = 0.005;
constexpr std::size_t kMostLayoutChanges = 5;

class ReliefSearch {
 public:
  ReliefSearch(const Point& point, const Estimate& estimate) : point_(point), estimate_(estimate) {}

  template <typename Change>
  void try_pools(const std::string& name, Change change) {
    Point changed = point_;
    for (Pool& pool : changed.cluster.pools) change(pool);
    if (changed.cluster.pools[0].network != point_.cluster.pools[0].network) changed.cluster.pool_link *= 2;
    offer(name, changed);
  }

  template <typename Change>
  void try_layout(const std::string& name, Change change) {
    Point changed = point_;
    change(changed.layout);
    if (changed.layout.etp == point_.layout.tp) changed.layout.etp = 0;
    if (launch_gaps(changed).size() <= launch_gaps(point_).size()) offer(name, changed);
  }

  std::vector<Relief> take_best(std::size_t count) {
    std::ranges::sort(found_, {}, [](const Relief& relief) {
      return std::tuple(std::max(1.0, relief.estimate.utilization.memory), relief.estimate.step_time, relief.change);
    });
    found_.resize(std::min(count, found_.size()));
    return std::exchange(found_, {});
  }

 private:
  void offer(const std::string& name, Point& changed) {
    changed.layout.dp = 0;
    if (check_layout(changed.setting(), changed.layout) != Rule::legal) return;
    const Estimate after = estimate_point(changed).estimate;
    const bool helps = estimate_.fits ? after.fits && after.step_time < estimate_.step_time * (1 - kLeastGain)
                                      : after.utilization.memory < estimate_.utilization.memory * (1 - kLeastGain);
    if (helps) found_.push_back({name, after});
  }

  const Point& point_;
  const Estimate& estimate_;
  std::vector<Relief> found_;
};

}  // namespace

std::vector<Relief> reliefs_for(const Point& point, const Estimate& estimate) {
  ReliefSearch search(point, estimate);
  const Layout& now = point.layout;
  for (const auto& [key, member] :
       {std::pair("tp", &Layout::tp), std::pair("pp", &Layout::pp), std::pair("cp", &Layout::cp),
        std::pair("ep", &Layout::ep), std::pair("vpp", &Layout::vpp), std::pair("micro_batch", &Layout::micro_batch)}) {
    for (const int value : {now.*member * 2, now.*member / 2}) {
      if (value > 0)
        search.try_layout(fmt::format("{} {}", key, value), [&, at = member](Layout& layout) { layout.*at = value; });
    }
  }
  for (const Recompute recompute : {Recompute::none, Recompute::selective, Recompute::full}) {
    search.try_layout(fmt::format("recompute {}", name_of(recompute)),
                      [&](Layout& layout) { layout.recompute = recompute; });
  }
  for (int zero = 0; zero <= 3; ++zero)
    search.try_layout(fmt::format("zero {}", zero), [&](Layout& layout) { layout.zero = zero; });
  search.try_layout("sequence_parallel", [](Layout& layout) { layout.sequence_parallel = true; });
  search.try_layout(now.sequence_parallel ? "tp_overlap" : "sequence_parallel with tp_overlap",
                    [](Layout& layout) { layout.sequence_parallel = layout.tp_overlap = true; });
  search.try_layout("dp_overlap", [](Layout& layout) { layout.dp_overlap = true; });
  search.try_layout("split balanced", [](Layout& layout) { layout.split = {SplitKind::balanced}; });
  std::vector<Relief> reliefs = search.take_best(kMostLayoutChanges);

  search.try_pools("twice the network", [](Pool& pool) { pool.network *= 2; });
  search.try_pools("twice the link inside a node", [](Pool& pool) { pool.device.link *= 2; });
  search.try_pools("twice the memory bandwidth", [](Pool& pool) { pool.device.memory_bandwidth *= 2; });
  search.try_pools("twice the compute", [](Pool& pool) {
    for (double& peak : pool.device.peak) peak *= 2;
  });
  if (!estimate.fits) search.try_pools("twice the memory", [](Pool& pool) { pool.device.usable_memory *= 2; });
  for (Relief& relief : search.take_best(kMostLayoutChanges)) reliefs.push_back(std::move(relief));
  return reliefs;
}

}  // namespace ranksweep
