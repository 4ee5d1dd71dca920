// The forward and backward passes of a step: when each stage starts and ends them, and what they keep.
#pragma once

#include "core/training/microbatch_cost.hpp"
#include "core/training/pass_memory.hpp"
#include "core/training/task_timer.hpp"

namespace ranksweep::training {

template <typename Number>
struct GroupPasses {
  PiecesOfPoints<Number> pieces;
  MicrobatchCost<Number> microbatch;
  int microbatches = 0;       // through each of its chunks
  PassMemory<Number> memory;  // of the group's first stage, which holds the most
  Number start{};             // of the group's first pass
  Number end{};               // of its last
  // Passes through all of a stage's chunks but one that run before that one starts, and after it has ended.
  double leading_rounds = 0;
  double trailing_rounds = 0;
};

// It keeps its memory from one call of `time_passes` to the next.
template <typename Number>
struct Passes {
  std::vector<GroupPasses<Number>> groups;  // as in the plan
  std::vector<int> lane_microbatches;
  std::vector<schedules::StageClock<Number>> clocks;  // by lane, then by stage
};

// What the passes of single points need beyond that.
struct TaskWorkspace {
  TaskTimer timer;
  std::vector<schedules::ChunkSeconds> chunks;
};

// Gives each lane its microbatches, by the seconds that its slowest stage takes for one.
void share_among_lanes(const PipelineCut& cut, const std::vector<double>& slowest_stages,
                       std::vector<int>& microbatches);
// Of one of the group's chunks, which has those pieces.
schedules::ChunkSeconds chunk_seconds(const PipelineCut& cut, const GroupPasses<double>& own, int chunk,
                                      const model::PieceCounts& counts);

// Fills `passes`, whose groups must already have their `pieces`.
void time_passes(const PipelinePlan& plan, const parallel::LayerOptions& options, TaskWorkspace& workspace,
                 Passes<double>& passes);

}  // namespace ranksweep::training
