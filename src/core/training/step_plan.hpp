// Everything that each pipeline stage does in a step, with its times.
#pragma once

#include <vector>

#include "core/layers/pieces.hpp"
#include "core/training/buckets.hpp"
#include "core/training/estimate.hpp"
#include "core/training/treatments.hpp"

namespace ranksweep::training {

struct ChunkPlan {
  struct Part {
    model::Piece piece = model::kEmbedding;
    int layer = -1;  // -1 for the embedding and the head; multi-token prediction follows the last
    Treatment treatment = 0;
  };

  int first_microbatch = 0;  // that its tasks count from
  std::vector<Part> parts;   // in forward order; the other passes go through them in reverse
  // The p2p that follows each pass, where the chunk map has one. The task that needs it starts after it has ended.
  schedules::PerPass<kernels::Activity> sends;
  schedules::PerPass<kernels::Activities> scale_reductions;  // that end each pass under delayed FP8 scaling
};

// A rank runs `opening`, then each of `tasks`, then `closing`. Groups of one rank have no activities.
struct StagePlan {
  int pool = 0;
  PerTreatment<layers::PieceLists> work;
  std::vector<ChunkPlan> chunks;  // by slot
  kernels::Activities opening;    // parameter gathers that run beside the first forward passes
  std::vector<schedules::Task> tasks;
  kernels::Activities closing;  // gradient reductions, the update and the step's small collectives
  // Where the data-parallel traffic overlaps: the bucket of each of `opening`, and of each of the first of `closing`.
  std::vector<WeightPlace> gathered, reduced;

  const layers::PieceWork& work_of(const ChunkPlan::Part& part) const { return work[part.treatment][part.piece]; }
  // When no other rank is late.
  double seconds_of(const ChunkPlan::Part& part, schedules::Pass pass) const {
    return kernels::exposed_seconds(work_of(part)[index_of(pass)]);
  }
};

// All members of a group list its collectives in the same order, also when they are in different stages or lanes.
// There, the collective lasts as long as the longest `seconds` among them.
struct StepPlan {
  DetailedEstimate detail;
  schedules::ChunkMap map;
  std::vector<std::vector<StagePlan>> lanes;  // [lane][stage]
  double expert_imbalance = 1;                // the busiest rank's tokens over the mean, which `routed` times assume
};

// The layout must have passed `check_layout`.
StepPlan plan_step(const parallel::Point& point, double headroom = 0);

// The step time from running every task of every stage in order, where the estimate takes short cuts.
double simulate_step(const StepPlan& plan);

}  // namespace ranksweep::training
