#include "core/schedules/schedule_run.hpp"

#include <algorithm>

namespace ranksweep::schedules {

void ScheduleRun::run(const TaskGraph& graph, const std::vector<ChunkSeconds>& chunks, std::vector<double>& clocks) {
  using enum TaskGraph::Part;
  const int count = static_cast<int>(chunks.size());
  costs_.resize(std::max<std::size_t>(costs_.size(), TaskGraph::cost_of(count, Pass::forward, whole)));
  for (int chunk = 0; chunk < count; ++chunk) {
    for (const Pass pass : {Pass::forward, Pass::backward, Pass::weight_gradient}) {
      const double transit = chunks[chunk].transit[index_of(pass)];
      costs_[TaskGraph::cost_of(chunk, pass, whole)] = {chunks[chunk].pass[index_of(pass)], transit};
      costs_[TaskGraph::cost_of(chunk, pass, send)] = {0, transit};
    }
  }
  arrivals_.resize(std::max(arrivals_.size(), graph.steps().size() + 1));
  double* output = arrivals_.data();
  for (const TaskGraph::Step& step : graph.steps()) {
    const Cost cost = costs_[step.cost];
    const double input = arrivals_[step.input];
    const double free = clocks[step.stage];
    const double end = std::max(free, input) + cost.seconds;
    clocks[step.stage] = end;
    *++output = end + cost.transit;
  }
}

}  // namespace ranksweep::schedules
