// Evaluates the points that share a pipeline's plan, and remembers the states and the passes that they share.
#pragma once

#include <span>
#include <utility>

#include "core/training/packs.hpp"

namespace ranksweep::training {

class PipelineEvaluator {
 public:
  explicit PipelineEvaluator(std::size_t pack_width) : packs_(Packs::of_width(pack_width)) {}
  PipelineEvaluator(const PipelineEvaluator&) = delete;
  PipelineEvaluator& operator=(const PipelineEvaluator&) = delete;

  // Forgets the last plan.
  void plan(const PipelineCut& cut, const std::vector<int>& chunk_layers);
  // The same for a balancer's trial, which is remembered: neighbouring points try much the same splits.
  void plan_trial(const PipelineCut& cut, const std::vector<int>& chunk_layers);

  const Estimate& evaluate(const parallel::LayerOptions& layer, const parallel::DataOptions& data);
  // Every pair of the two, with the data options varying faster.
  void evaluate(std::span<const parallel::LayerOptions> layer_options,
                std::span<const parallel::DataOptions> data_options, Estimate* estimates);

  const PipelinePlan& plan() const { return own_->plan; }
  const StatePlan& state(const parallel::DataOptions& data) {
    StatePlan& found = started_state(plan(), data);
    if (std::exchange(found.plan, plans_) != plans_) plan_state(plan(), found);
    return found;
  }
  // For any plan of the cut's grid and map. It lasts until either changes.
  StatePlan& started_state(const PipelineCut& cut, const parallel::DataOptions& data);
  // Of the point that was last evaluated alone.
  const Passes<double>& passes() const { return own_->passes; }

 private:
  void evaluate_alone(const parallel::LayerOptions& layer, const parallel::DataOptions& data, Estimate& estimate);
  // False when these points must be evaluated alone.
  bool evaluate_pack(std::span<const parallel::LayerOptions> layer_options,
                     std::span<const parallel::DataOptions> data_options, Estimate* estimates);
  void pack_points(PieceCache::Entry& entry, Packs::Options options);
  void take_pieces(const StatePlan& state, const parallel::LayerOptions& layer);
  void take_mean_pieces(const StatePlan& state, const parallel::LayerOptions& layer);

  // The data options reach the passes only through this traffic.
  struct PassesKey {
    parallel::LayerOptions layer;
    parallel::StateTraffic traffic;

    bool operator==(const PassesKey&) const = default;
  };

  struct Planned {
    PipelinePlan plan;
    std::optional<PassesKey> timed;  // what `passes` is for
    Passes<double> passes;
    std::vector<layers::PieceCosts> mean_pieces;  // of each group, where the plan has such
  };

  struct TrialKey {
    std::uint64_t hash = 0;  // of the layers; it comes first to end most comparisons
    PipelineCut cut;
    std::vector<int> chunk_layers;

    bool operator==(const TrialKey&) const = default;
  };

  // What the packs' points are.
  struct Packed {
    std::uint64_t grid = 0;
    const PieceCache::Entry* entry = nullptr;
    std::vector<parallel::LayerOptions> options;
  };

  // What the grids of a family share for one map of chunks.
  struct OfMap {
    SmallCache<parallel::DataOptions, StatePlan> states;
    Planned listed;
  };

  void enter(const PipelineCut& cut);

  std::uint64_t family_ = 0;
  std::uint64_t grid_ = 0;
  const schedules::ChunkMap* map_ = nullptr;
  std::uint64_t plans_ = 0;  // counts them
  SmallCache<TrialKey, Planned> trials_;
  TrialKey trial_key_;
  Planned* own_ = nullptr;
  SmallCache<const schedules::ChunkMap*, OfMap> maps_;
  OfMap* of_map_ = nullptr;
  std::unique_ptr<Packs> packs_;
  Packed packed_;
  std::vector<const layers::PieceCosts*> packed_pieces_;
  TaskWorkspace workspace_;
  Estimate estimate_;
};

}  // namespace ranksweep::training
