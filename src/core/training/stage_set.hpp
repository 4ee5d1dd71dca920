// The stages of one cut of the layers, and the step that they make together.
#pragma once

#include <vector>

#include "core/training/pipeline_refiner.hpp"
#include "core/training/stage_group.hpp"

namespace ranksweep::training {

class StageSet {
 public:
  struct Member {
    StageGroup group;
    StageTime time;
    const PieceCosts* pieces = nullptr;
    std::size_t first_state = 0;
    PassMemory memory;  // of its first stage, which holds the most microbatches
    double start = 0;   // of its first pass
    double end = 0;     // of its last
  };

  explicit StageSet(GridCosts& grid) : grid_(grid) {}

  // The grid must be linked. `precise` is as in PipelineRefiner.
  void cut(const parallel::Layout& layout, const std::vector<int>& chunk_layers, bool precise = true);
  // The layout's grid and pipeline options must be those of the cut.
  const Estimate& evaluate(const parallel::Layout& layout);

  // These describe the last evaluation.
  const std::vector<Member>& members() const { return members_; }
  const StageState& state_of(const Member& member, const parallel::Layout& layout) const {
    return states_[member.first_state + data_option(layout)];
  }
  const std::vector<int>& lane_microbatches() const { return lane_microbatches_; }
  StageEstimate stage_estimate(const parallel::Layout& layout, const Member& member, int stage) const;

 private:
  static constexpr std::size_t kDataOptions = 8;
  static std::size_t data_option(const parallel::Layout& layout) {
    return 2 * layout.zero + (layout.dp_overlap ? 1 : 0);
  }

  void time_passes(const parallel::Layout& layout);
  bool needs_refining(const parallel::Layout& layout) const;
  void refine(const parallel::Layout& layout, int lane);
  void time_step(const parallel::Layout& layout);
  void judge(const parallel::Layout& layout);
  // Seconds at the peak rate, for all but memory.
  Utilization work_of(const parallel::Layout& layout, const Member& member) const;

  GridCosts& grid_;
  std::vector<Member> members_;
  std::vector<StageState> states_;
  unsigned known_states_ = 0;  // a bit for each data option
  std::vector<StageClock> clocks_;
  std::vector<int> lane_microbatches_;
  std::vector<PieceMix> chunk_mixes_;
  bool has_like_chunks_ = true;
  bool precise_ = true;
  std::vector<ChunkSeconds> chunk_seconds_;
  PipelineRefiner refiner_;
  Estimate estimate_;
};

}  // namespace ranksweep::training
