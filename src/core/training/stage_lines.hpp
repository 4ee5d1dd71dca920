// A stage's time for a microbatch and its share of memory, as lines in its number of main layers. They are never above
// the truth, so the balancer can rule splits out by them.
#pragma once

#include "core/training/step_time.hpp"

namespace ranksweep::training {

struct StageLine {
  int pool = 0;
  int least_layers = 0;
  double ends_as_layers = 0;  // the time of its embedding and its loss, in layers
  double layer_seconds = 0;
  double memory = 0;  // with no layers
  double layer_memory = 0;

  double seconds_with(int layers) const { return (ends_as_layers + layers) * layer_seconds; }
};

// One for each stage.
void draw_stage_lines(const PipelineCut& cut, const parallel::LayerOptions& options, StatePlan& plan,
                      std::vector<StageLine>& lines);

// The least that any split spends on its update: some stage has at least the mean stage's parameters.
double least_update_seconds(const PipelineCut& cut, StatePlan& plan);

}  // namespace ranksweep::training
