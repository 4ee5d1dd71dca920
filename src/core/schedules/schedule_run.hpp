// Runs a pipeline schedule task by task, with one clock for each stage.
#pragma once

#include "core/schedules/task_graph.hpp"

namespace ranksweep::schedules {

struct ChunkSeconds {
  PerPass<double> pass{};     // with the time for which its send holds the stage
  PerPass<double> transit{};  // from the end of the pass until its output has arrived

  double there_and_back() const { return pass[index_of(Pass::forward)] + pass[index_of(Pass::backward)]; }
};

class ScheduleRun {
 public:
  // `chunks` is in model order. `clocks` has the time at which each stage may start, and gets that at which it ends.
  void run(const TaskGraph& graph, const std::vector<ChunkSeconds>& chunks, std::vector<double>& clocks);

  // When, in the last run, one of the graph's outputs arrived.
  double arrival(int output) const { return arrivals_[output]; }

 private:
  struct Cost {
    double seconds = 0;
    double transit = 0;
  };

  std::vector<Cost> costs_;
  std::vector<double> arrivals_;
};

}  // namespace ranksweep::schedules
