// Evaluates the points that share a pipeline's plan, and remembers the states and the passes that they share.
#pragma once

#include <span>

#include "core/training/step_time.hpp"

namespace ranksweep::training {

class PipelineEvaluator {
 public:
  // Call it when the grid's plan is reset.
  void forget_grid() { states_.clear(); }
  // Forgets the last plan.
  void plan(const PipelineCut& cut, const std::vector<int>& chunk_layers);

  const Estimate& evaluate(const parallel::LayerOptions& layer, const parallel::DataOptions& data);
  // Every pair of the two, with the data options varying faster.
  void evaluate(std::span<const parallel::LayerOptions> layer_options,
                std::span<const parallel::DataOptions> data_options, Estimate* estimates);

  const PipelinePlan& plan() const { return plan_; }
  const StatePlan& state(const parallel::DataOptions& data) {
    StatePlan& found = states_.find(data, [&](StatePlan& made) { start_state(plan_, data, made); });
    if (!found.is_current) plan_state(plan_, found);
    return found;
  }
  // Of the point that was last evaluated alone.
  const Passes<double>& passes() const { return passes_; }

 private:
  void evaluate_alone(const parallel::LayerOptions& layer, const parallel::DataOptions& data, Estimate& estimate);
  // False when these points must be evaluated alone.
  bool evaluate_pack(std::span<const parallel::LayerOptions> layer_options,
                     std::span<const parallel::DataOptions> data_options, Estimate* estimates);
  template <typename Number>
  void take_pieces(const StatePlan& state, const PerPoint<Number, const parallel::LayerOptions*>& options,
                   Passes<Number>& passes) const;

  void take_mean_pieces(const StatePlan& state, const parallel::LayerOptions& layer);

  // The data options reach the passes only through this traffic.
  struct PassesKey {
    parallel::LayerOptions layer;
    parallel::StateTraffic traffic;

    bool operator==(const PassesKey&) const = default;
  };

  PipelinePlan plan_;
  SmallCache<parallel::DataOptions, StatePlan> states_;
  std::optional<PassesKey> timed_;  // what `passes_` is for
  Passes<double> passes_;
  std::vector<layers::PieceCosts> mean_pieces_;  // of each group, where the plan has such
  Passes<Pack> packed_passes_;
  TaskWorkspace workspace_;
  Estimate estimate_;
};

}  // namespace ranksweep::training
