// What the passes of a stage need on one GPU, beyond its state.
#pragma once

#include <numeric>

#include "core/schedules/task_walk.hpp"
#include "core/training/pieces_of_points.hpp"
#include "core/training/pipeline_plan.hpp"

namespace ranksweep::training {

template <typename Number>
struct PassMemory {
  Number activations{};
  Number buffers{};
  double microbatches = 0;  // in flight
};

template <typename Number>
Number kept_by_layers(const model::LayerPattern& pattern, const model::PieceCounts& counts,
                      const PiecesOfPoints<Number>& pieces) {
  Number bytes{};
  for (model::Piece piece = model::kEmbedding + 1; piece < pattern.head(); ++piece)
    bytes += 1.0 * counts[piece] * pieces.kept_bytes(piece);
  return bytes;
}

// The head keeps the logits of `at_head` microbatches. The last of those are gone by the time that the layers' backward
// passes need room.
template <typename Number>
Number working_buffers(const model::LayerPattern& pattern, const StageGroup& group,
                       const PiecesOfPoints<Number>& pieces, double at_head) {
  Number in_layers{};
  for (model::Piece piece = model::kEmbedding + 1; piece < pattern.head(); ++piece) {
    if (group.all[piece] > 0) in_layers = larger(in_layers, pieces.working_bytes(piece));
  }
  if (!group.has_head) return in_layers;
  const Number logits = pieces.kept_bytes(pattern.head());
  return (at_head - 1) * logits + larger(in_layers, logits + pieces.working_bytes(pattern.head()));
}

// Of one of the group's stages, by the schedule's closed form.
template <typename Number>
PassMemory<Number> looped_pass_memory(const PipelineCut& plan, const StageGroup& group, int stage, int microbatches,
                                      const PiecesOfPoints<Number>& pieces) {
  const model::LayerPattern& pattern = *plan.setting().pattern;
  const double chunks = plan.method->closed_form->chunks_in_flight(plan.shape(microbatches), stage);
  const Number per_microbatch = kept_by_layers(pattern, group.all, pieces);
  Number activations = chunks * per_microbatch;
  if (plan.vpp() > 1) {
    // It is a round of microbatches in every chunk, give or take some chunks, which are counted on the safe side.
    const double beyond = chunks - plan.round() * plan.vpp();
    activations = 1.0 * plan.round() * per_microbatch +
                  beyond * kept_by_layers(pattern, beyond > 0 ? group.widest_chunk : group.last_chunk, pieces);
  }
  const double at_ends = plan.vpp() == 1 ? chunks : 1;
  if (group.has_embedding()) activations += at_ends * pieces.kept_bytes(model::kEmbedding);
  return {.activations = activations,
          .buffers = working_buffers(pattern, group, pieces, at_ends),
          .microbatches = chunks / plan.vpp()};
}

// Of a group of one stage, from walking its tasks.
template <typename Number>
PassMemory<Number> walked_pass_memory(const PipelinePlan& plan, const StageGroup& group,
                                      const schedules::TaskWalk& walk, const PiecesOfPoints<Number>& pieces) {
  const model::LayerPattern& pattern = *plan.setting().pattern;
  Number activations{};
  double at_head = 1;
  double chunks = 0;
  for (const std::vector<double>& peak : walk.peaks) {
    Number bytes{};
    for (int slot = 0; slot < plan.vpp(); ++slot) {
      const model::PieceCounts& counts = plan.chunk_pieces[plan.map->chunk_at(group.first, slot)];
      bytes += peak[slot] * (kept_by_layers(pattern, counts, pieces) +
                             counts[model::kEmbedding] * pieces.kept_bytes(model::kEmbedding));
      if (counts[pattern.head()] > 0) at_head = std::max(at_head, peak[slot]);
    }
    activations = larger(activations, bytes);
    chunks = std::max(chunks, std::accumulate(peak.begin(), peak.end(), 0.0));
  }
  return {.activations = activations,
          .buffers = working_buffers(pattern, group, pieces, at_head),
          .microbatches = chunks / plan.vpp()};
}

}  // namespace ranksweep::training
