// Everything that each pipeline stage does in a step, with its times.
#pragma once

#include <array>
#include <vector>

#include "core/model/parameters.hpp"
#include "core/parallel/schedule.hpp"
#include "core/training/activity.hpp"
#include "core/training/estimate.hpp"

namespace ranksweep::training {

// What a piece does in each pass of one microbatch. A recomputed forward is part of the backward pass.
using PieceWork = std::array<Activities, kCountOf<parallel::Pass>>;

struct ChunkPlan {
  struct Part {
    model::Piece piece = model::Piece::dense_layer;
    int layer = -1;  // -1 for the embedding and the head
  };
  std::vector<Part> parts;  // in forward order; the other passes go through them in reverse
  // The p2p that follows a forward pass, to the next stage, and a backward pass, to the previous one. It starts at
  // once, and the task that needs it starts after it has ended. Its size is 0 at the ends of the model.
  Activity send_forward;
  Activity send_backward;
};

// A rank runs `opening`, then each of `tasks`, then `closing`. Groups of one rank have no activities.
struct StagePlan {
  int pool = 0;
  std::array<PieceWork, kCountOf<model::Piece>> work;
  std::vector<ChunkPlan> chunks;
  Activities opening;  // parameter gathers that run beside the first forward passes
  std::vector<parallel::Task> tasks;
  Activities closing;  // gradient reductions, the update and the step's small collectives
};

// All members of a group list its collectives in the same order, also when they are in different stages or lanes.
// There, the collective lasts as long as the longest `seconds` among them.
struct StepPlan {
  DetailedEstimate detail;
  std::vector<std::vector<StagePlan>> lanes;  // [lane][stage]
  double expert_imbalance = 1;                // the busiest rank's tokens over the mean, which `routed` times assume
};

// The layout must have passed `check_layout`.
StepPlan plan_step(const parallel::Point& point, double headroom = 0);

// The step time from running every task of every stage in order, where the estimate uses a closed form.
double simulate_step(const StepPlan& plan);

}  // namespace ranksweep::training
