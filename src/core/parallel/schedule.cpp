#include "core/parallel/schedule.hpp"

#include <algorithm>

namespace ranksweep::parallel {

std::vector<Task> tasks_of_stage(const Layout& layout, int stage, int microbatches) {
  const int entries = microbatches * layout.vpp;
  // Interleaving takes pp microbatches through each chunk in turn, and the backward pass takes the chunks in reverse.
  const auto task = [&](Pass pass, int entry) {
    const int round = entry / layout.pp;
    const int chunk = round % layout.vpp;
    return Task{pass, pass == Pass::forward ? chunk : layout.vpp - 1 - chunk,
                round / layout.vpp * layout.pp + entry % layout.pp};
  };
  const int ahead =
      layout.schedule == Schedule::gpipe ? entries : forwards_ahead(layout.schedule, layout.pp, layout.vpp, stage);
  const bool deferred = defers_weight_gradients(layout.schedule);
  const int lag = weight_gradient_lag(layout.schedule, stage);

  std::vector<Task> tasks;
  tasks.reserve(static_cast<std::size_t>(entries) * (deferred ? 3 : 2));
  int forwards = 0;
  for (int backward = 0; backward < entries; ++backward) {
    while (forwards < std::min(backward + ahead, entries)) tasks.push_back(task(Pass::forward, forwards++));
    tasks.push_back(task(Pass::backward, backward));
    if (deferred && backward >= lag) tasks.push_back(task(Pass::weight_gradient, backward - lag));
  }
  for (int entry = std::max(0, entries - lag); entry < entries; ++entry) {
    tasks.push_back(task(Pass::weight_gradient, entry));
  }
  return tasks;
}

}  // namespace ranksweep::parallel
