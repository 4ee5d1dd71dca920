// The choices that a layout leaves to be worked out.
#pragma once

#include <vector>

#include "core/parallel/point.hpp"
#include "core/schedules/chunk_map.hpp"

namespace ranksweep::parallel {

struct Arrangement {
  std::vector<int> chunk_layers;  // in each of the pp * vpp chunks, in model order, copy after copy
  std::vector<int> stage_layers;  // their sums on each stage
  // Indexes into the cluster's pools, in the order in which they take ranks.
  std::vector<int> pool_order;
  // For each replica of a lane, in a step. A lane is a set of replicas that all do the same: each pool with
  // `placement: replicas`, and otherwise the whole job.
  std::vector<int> lane_microbatches;

  bool operator==(const Arrangement&) const = default;
};

// Cuts the layers without a search. A `balanced` split is then only as even as it can be.
void cut_layers(const model::Model& model, const PipelineOptions& options, const schedules::ChunkMap& map,
                std::vector<int>& chunk_layers);

// Spreads each stage's layers over its chunks, with the loss and each multi-token-prediction layer counting as one.
// Later chunks take what is left over, so that the stages are busy at the same times and the pipeline fills quickly.
void spread_over_chunks(const std::vector<int>& stage_layers, const schedules::ChunkMap& map, int mtp_layers,
                        std::vector<int>& chunk_layers);
// The same for one stage.
void spread_over_slots(int layers, const schedules::ChunkMap& map, int stage, int mtp_layers,
                       std::vector<int>& slot_layers);

// The fewest layers that an uneven split may give a stage: one a chunk, except beside the embedding and the loss.
inline int least_stage_layers(int vpp, int stage, int head_stage) {
  return std::max(1, vpp - (stage == 0 ? 1 : 0) - (stage == head_stage ? 1 : 0));
}

// Whether the global batch can be shared so that each replica has a multiple of `multiple` microbatches.
bool can_share_batch(const Setting& setting, const Grid& grid, int multiple);

// With `placement: replicas`: such microbatches for each replica of each pool that the slowest pool ends soonest.
// `microbatch_seconds` has each pool's time for one. False when none add up to the global batch.
bool share_batch(const Setting& setting, const Grid& grid, int vpp, int multiple,
                 const std::vector<double>& microbatch_seconds, std::vector<int>& lane_microbatches);

}  // namespace ranksweep::parallel
