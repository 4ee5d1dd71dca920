// The choices that a layout leaves to be worked out.
#pragma once

#include <vector>

#include "core/parallel/point.hpp"

namespace ranksweep::parallel {

struct Arrangement {
  // Layers in each of the pp * vpp chunks, in model order. Chunk c runs on stage c % pp.
  std::vector<int> chunk_layers;
  // Indexes into the cluster's pools, in the order in which they take ranks.
  std::vector<int> pool_order;
  // For each replica of a lane, in a step. A lane is a set of replicas that all do the same: each pool with
  // `placement: replicas`, and otherwise the whole job.
  std::vector<int> lane_microbatches;

  int stage_layers(int stage, int pp) const;

  bool operator==(const Arrangement&) const = default;
};

// Cuts the layers as an `even` or explicit split says.
void cut_layers(const model::Model& model, const Layout& layout, std::vector<int>& chunk_layers);

// Spreads each stage's layers over its chunks, with the loss counting as one. Later chunks take what is left over, so
// that the stages are busy at the same times and the pipeline fills quickly.
void spread_over_chunks(const std::vector<int>& stage_layers, int vpp, std::vector<int>& chunk_layers);

// The fewest layers that an uneven split may give a stage: one a chunk, except beside the embedding and the loss.
int least_stage_layers(const Layout& layout, int stage);

// With `placement: replicas`: microbatches for each replica of each pool, which add up to the global batch, such that
// the slowest pool ends soonest. `microbatch_seconds` has each pool's time for one. False when none add up.
bool share_batch(const Setting& setting, const Layout& layout, int multiple,
                 const std::vector<double>& microbatch_seconds, std::vector<int>& lane_microbatches);

}  // namespace ranksweep::parallel
