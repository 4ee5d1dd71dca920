#include "core/schedules/looping.hpp"

namespace ranksweep::schedules {

std::vector<Task> Looping::tasks(const PipelineShape& shape, int stage) const {
  const int entries = shape.microbatches * shape.vpp;
  // Interleaving takes a round of microbatches through each chunk in turn, and backward in the reverse order.
  const auto task = [&](Pass pass, int entry) {
    const int round = entry / shape.round();
    const int slot = round % shape.vpp;
    return Task{.pass = pass,
                .slot = pass == Pass::forward ? slot : shape.vpp - 1 - slot,
                .microbatch = round / shape.vpp * shape.round() + entry % shape.round()};
  };
  const int ahead = forwards_ahead(shape, stage);
  const bool defers = lag_per_earlier_stage > 0;
  const int lag = weight_gradient_lag(stage);

  std::vector<Task> order;
  order.reserve(static_cast<std::size_t>(entries) * (defers ? 3 : 2));
  int forwards = 0;
  for (int backward = 0; backward < entries; ++backward) {
    while (forwards < std::min(backward + ahead, entries)) order.push_back(task(Pass::forward, forwards++));
    order.push_back(task(Pass::backward, backward));
    if (defers && backward >= lag) order.push_back(task(Pass::weight_gradient, backward - lag));
  }
  for (int entry = std::max(0, entries - lag); entry < entries; ++entry) {
    order.push_back(task(Pass::weight_gradient, entry));
  }
  return order;
}

}  // namespace ranksweep::schedules
