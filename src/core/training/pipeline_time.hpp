// When each stage of a pipeline ends, without running its schedule.
#pragma once

#include <vector>

#include "core/parallel/schedule.hpp"

namespace ranksweep::training {

// One direction of one microbatch on a stage, with the time for which sends hold the stage.
struct DirectionSeconds {
  double all = 0;  // chunks
  double first_chunk = 0;
  double last_chunk = 0;
  double transit = 0;  // from the end of a pass until its output has reached the neighbour
};

struct StageSeconds {
  DirectionSeconds forward;
  DirectionSeconds backward;
  double weight_gradient = 0;

  double microbatch() const { return forward.all + backward.all + weight_gradient; }
};

struct StageClock {
  const StageSeconds* seconds = nullptr;
  double start = 0;
  double end = 0;
  // Checkpoints on the way: see pipeline_time.cpp.
  double turn = 0;
  double last_forward = 0;
};

// Fills `start` and `end` of the layout's `pp` stages.
void time_pipeline(const parallel::Layout& layout, int microbatches, StageClock* stages);

}  // namespace ranksweep::training
