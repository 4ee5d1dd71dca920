// Lower bounds on a point's step time and memory, far cheaper than its estimate. They let a search skip points. Each is
// 0 for a schedule that gives no lower bound.
#pragma once

#include "core/training/grid_plan.hpp"

namespace ranksweep::training {

// What the bounds need of one choice of the pipeline options, or of several with one schedule.
struct PipelineClass {
  const schedules::Method* method = nullptr;
  int most_vpp = 1;
  bool ends_share_stage = true;
  bool is_even = true;           // every stage has as many layers
  double first_stage_holds = 0;  // microbatches, at its peak

  // The bounds then hold for both.
  void join(const PipelineClass& other);
};

// Bytes of weights, gradients and optimizer state on one GPU.
struct LeastState {
  double all_stages = 0;  // summed over a pipeline
  double first_stage = 0;

  void join(const LeastState& other);
};

class Bounds {
 public:
  // The later calls are about this grid.
  void reset(GridPlan& grid);

  PipelineClass class_of(const schedules::Method& method, const parallel::PipelineOptions& options) const;
  const LeastState& least_state(const PipelineClass& pipeline, const parallel::DataOptions& data);

  // For any layer options, without timing a kernel.
  double least_state_share(const LeastState& state) const { return state.all_stages / replica_memory_; }
  double least_memory_share(const PipelineClass& pipeline, const parallel::LayerOptions& layer,
                            const LeastState& state);

  // For any data options.
  double least_pass_seconds(const PipelineClass& pipeline, const parallel::LayerOptions& layer);
  // What the data options add to that.
  double least_step_end(const PipelineClass& pipeline, const parallel::DataOptions& data);

 private:
  struct StateKey {
    bool ends_share_stage = true;
    parallel::DataOptions data;

    bool operator==(const StateKey&) const = default;
  };

  bool has_like_stages(const PipelineClass& pipeline) const { return is_uniform_ && pipeline.is_even; }
  const layers::PieceCosts& pieces(int pool, const PipelineClass& pipeline, const parallel::LayerOptions& layer) {
    return grid_->pieces(pool, pipeline.ends_share_stage).costs({layer, pipeline.method->defers_weight_gradients});
  }
  parallel::Holdings first_stage_holdings(const layers::PieceHoldings& each) const;
  double seconds_with_bubble(const PipelineClass& pipeline, const parallel::LayerOptions& layer);
  double seconds_when_always_busy(const PipelineClass& pipeline, const parallel::LayerOptions& layer);

  GridPlan* grid_ = nullptr;
  model::PieceCounts counts_{};  // in the model
  bool is_uniform_ = false;      // one pool, and one kind of layer
  double microbatches_ = 0;      // of the whole job
  double replica_memory_ = 0;    // of one GPU in each stage, summed over a pipeline
  SmallCache<StateKey, LeastState> states_;
  SmallCache<StateKey, double> step_ends_;
};

}  // namespace ranksweep::training
