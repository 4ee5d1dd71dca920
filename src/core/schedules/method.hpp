// All that the rest of the program knows of a pipeline schedule.
#pragma once

#include <optional>
#include <vector>

#include "core/base/rule.hpp"
#include "core/schedules/looping.hpp"

namespace ranksweep::schedules {

// What lets a search rule out a point without evaluating it. Beyond this, a search takes every GPU as always busy.
struct LowerBound {
  // At most what the stage holds at its peak, in chunks of activations. It must not fall as microbatches are added.
  double (*chunks_in_flight)(const PipelineShape& shape, int stage) = nullptr;
  // Whether the first microbatch goes through the stages in order, the last one comes back in reverse, and nothing
  // fills the waits: the bubble of Narayanan et al. (2021) is then the least.
  bool has_bubble = false;
};

// The chunks go down the stages and up again.
inline int stage_on_v(int chunk, int pp) { return chunk < pp ? chunk : 2 * pp - 1 - chunk; }

struct Method {
  // The stage of one of the pp * vpp chunks. Each stage gets vpp of them. The first is on the first stage, and
  // the last on the first or the last. Neighbours share a stage, or are on stages that are neighbours in a ring.
  int (*stage_of)(int chunk, int pp) = nullptr;
  // What the stage runs in a step, in order.
  std::vector<Task> (*tasks)(const PipelineShape& shape, int stage) = nullptr;
  bool defers_weight_gradients = false;
  // Whether it runs a forward and a backward pass together, so that each hides the other's expert traffic.
  bool pairs_passes = false;
  // Of the model, each with its share of the chunks and of the microbatches. A second one goes up the stages as the
  // first goes down.
  int copies = 1;

  // The only vpp that it runs with, which a layout's vpp of 1 also stands for, and the rule that refuses another.
  int only_vpp = 0;  // 0: any
  const Rule* vpp_rule = nullptr;

  // Without it, time and memory come from running the tasks, which must be in a steady state after 2 * pp microbatches.
  std::optional<Looping> closed_form;
  // Without it, a search evaluates every point.
  std::optional<LowerBound> lower_bound;

  int last_chunks_stage(int pp, int vpp) const { return stage_of(pp * vpp - 1, pp); }
  int model_chunks(int pp, int vpp) const { return pp * vpp / copies; }
  // A replica's microbatches are a multiple of this: interleaving takes them in rounds of pp.
  int microbatch_multiple(int pp, int vpp) const { return closed_form && vpp > 1 ? pp : copies; }
};

}  // namespace ranksweep::schedules
