#include "core/schedules/task_walk.hpp"

#include <algorithm>
#include <functional>

namespace ranksweep::schedules {

TaskWalk walk_tasks(const std::vector<Task>& tasks, int vpp, bool defers_weight_gradients) {
  const auto covers = [](const std::vector<double>& one, const std::vector<double>& other) {
    return std::ranges::equal(one, other, std::greater_equal());
  };
  TaskWalk walk;
  std::vector<PerPass<int>> done(vpp);
  std::vector<double> held(vpp);
  std::vector<int> last_places(vpp, -1);
  for (int place = 0; place < std::ssize(tasks); ++place) {
    const Task& task = tasks[place];
    if (last_places[task.slot] < 0) walk.leading_tasks = place;
    last_places[task.slot] = place;

    ++done[task.slot][index_of(task.pass)];
    const auto [forwards, backwards, weight_gradients] = done[task.slot];
    const int deferred = defers_weight_gradients ? backwards - weight_gradients : 0;
    held[task.slot] = forwards - backwards + kDeferredShare * deferred;
    if (std::ranges::any_of(walk.peaks, [&](const std::vector<double>& peak) { return covers(peak, held); })) continue;
    std::erase_if(walk.peaks, [&](const std::vector<double>& peak) { return covers(held, peak); });
    walk.peaks.push_back(held);
  }
  walk.trailing_tasks = static_cast<int>(tasks.size()) - 1 - std::ranges::min(last_places);
  return walk;
}

}  // namespace ranksweep::schedules
