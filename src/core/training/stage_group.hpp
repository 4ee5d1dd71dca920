// Neighbouring pipeline stages that do the same work on the same hardware, and what one of them costs.
#pragma once

#include "core/training/grid_costs.hpp"
#include "core/training/pipeline_time.hpp"

namespace ranksweep::training {

constexpr bool is_layer(model::Piece piece) {
  return piece == model::Piece::dense_layer || piece == model::Piece::expert_layer;
}

// How many there are of each piece.
using PieceMix = std::array<double, kCountOf<model::Piece>>;

inline ParameterCounts parameters_of(const PieceMix& mix, const PieceParameters& each) {
  ParameterCounts sum;
  for (std::size_t piece = 0; piece < mix.size(); ++piece) {
    sum.dense += mix[piece] * each[piece].dense;
    sum.expert += mix[piece] * each[piece].expert;
    sum.replicated += mix[piece] * each[piece].replicated;
  }
  return sum;
}

struct StageGroup {
  int lane = 0;
  int first = 0;
  int count = 1;
  StageSite site;
  PieceMix all{};
  PieceMix first_chunk{};
  PieceMix last_chunk{};
  PieceMix widest_chunk{};

  double has(model::Piece piece) const { return all[index_of(piece)]; }
};

// One microbatch on a stage.
struct StageTime {
  StageSeconds seconds;
  Load load;
  // Of each pass's device time in each piece that the stage has, by a slow host and by stragglers.
  std::array<PassSeconds, kCountOf<model::Piece>> stretch;
  PassSeconds send_hold{};  // the time for which a pipeline send stops the stage
};

void time_stage(const GridCosts& grid, const parallel::Layout& layout, const StageGroup& group,
                const PieceCosts& pieces, StageTime& time);

// Data-parallel traffic of one kind, over all of a stage's buckets.
struct BucketTraffic {
  Transfer transfer;
  double hideable = 0;  // seconds: all but the bucket that nothing can run beside
  double inter_node_share = 0;
};

// The stage's weights, gradients and optimizer state, and what they cost once a step.
struct StageState {
  ParameterCounts parameters;
  MemoryBreakdown memory;  // without activations
  BucketTraffic reduce;
  BucketTraffic gather;
  Kernels update;
  double replicated_bytes = 0;
  Transfer replicated_sum;  // with sequence parallelism
};

// With overlap, a bucket closes once it holds this many elements.
double bucket_threshold(const parallel::Layout& layout);

double optimizer_bytes(const parallel::Training& training);  // for each parameter
MemoryBreakdown state_memory(const GridCosts& grid, const parallel::Layout& layout, const StageGroup& group);
StageState stage_state(const GridCosts& grid, const parallel::Layout& layout, const StageGroup& group);

// The seconds of `traffic` that run beside the first forward or the last backward passes.
double hidden_bucket_seconds(const GridCosts& grid, const parallel::Layout& layout, const StageGroup& group,
                             const StageTime& time, const BucketTraffic& traffic, parallel::Pass beside);

// The chunks of activations that a stage holds at its peak.
double chunks_in_flight(const parallel::Layout& layout, int stage, int microbatches);

// What the passes of one of the group's stages need beyond its state.
struct PassMemory {
  double activations = 0;
  double buffers = 0;

  MemoryBreakdown with(MemoryBreakdown state) const {
    state.activations = activations;
    state.buffers += buffers;
    return state;
  }
};

PassMemory pass_memory(const parallel::Layout& layout, const StageGroup& group, int stage, int microbatches,
                       const PieceCosts& pieces);

}  // namespace ranksweep::training
