// Estimates the points of a setting in three steps. It plans what points share: the setting, the grid and the
// pipeline, each cached on the == of its keys. It evaluates a batch of points that share a plan, with pure formulas.
// The caller then emits the estimates.
#pragma once

#include "core/training/balancer.hpp"

namespace ranksweep::training {

// The points of one grid and one pipeline: every pair of the two lists, with the data options varying faster.
struct Batch {
  const parallel::Grid& grid;
  const parallel::PipelineOptions& pipeline;
  std::span<const parallel::LayerOptions> layer_options;
  std::span<const parallel::DataOptions> data_options;

  std::size_t size() const { return layer_options.size() * data_options.size(); }
};

// Points may come in any order, and a result never depends on what was estimated before. Each must be normalised and
// legal. A balanced split tries to leave `headroom`, a share of usable memory, free.
class Estimator {
 public:
  explicit Estimator(std::size_t pack_width) : evaluator_(pack_width) {}
  Estimator() : Estimator(Packs::widths().back()) {}
  Estimator(const Estimator&) = delete;
  Estimator& operator=(const Estimator&) = delete;

  // The later points are of this setting, which must not change meanwhile.
  void set_setting(const parallel::Setting& setting);

  // `estimates` has room for the batch.
  void evaluate(const Batch& batch, double headroom, Estimate* estimates);
  const Estimate& evaluate(const parallel::Layout& layout, double headroom);
  const Estimate& evaluate(const parallel::Setting& setting, const parallel::Layout& layout, double headroom);
  DetailedEstimate evaluate_in_detail(const parallel::Layout& layout, double headroom);

  // False only if the point, with a balanced split, is sure to take longer than `seconds` or to lack the headroom.
  bool balance_might_reach(const parallel::Layout& layout, double headroom, double seconds);

  const SettingPlan& setting() const { return setting_; }
  GridPlan& grid_plan(const parallel::Grid& grid);
  // It has the plan and the passes of the point that was last evaluated alone.
  PipelineEvaluator& evaluator() { return evaluator_; }

 private:
  struct MapKey {
    const schedules::Method* method = nullptr;
    int pp = 1;
    int vpp = 1;

    bool operator==(const MapKey&) const = default;
  };

  // With the pools in the cluster's own order.
  PipelineCut cut_of(const parallel::Grid& grid, const parallel::PipelineOptions& pipeline);
  // For a split that needs no search.
  void plan_listed(const parallel::Grid& grid, const parallel::PipelineOptions& pipeline);

  PieceCache cache_;
  SettingPlan setting_;
  bool has_grid_ = false;
  GridPlan grid_{setting_, cache_};
  SmallCache<MapKey, schedules::ChunkMap> maps_;
  std::optional<parallel::PipelineOptions> planned_;  // what the evaluator's plan is for, on this grid
  PipelineEvaluator evaluator_;
  Balancer balancer_{evaluator_};
  std::vector<int> chunk_layers_;
};

}  // namespace ranksweep::training
