// Lower bounds on a point's step time and memory, far cheaper than its estimate. They let a search skip points. Each is
// 0 for a schedule that gives no lower bound.
#pragma once

#include "core/training/pipeline_plan.hpp"

namespace ranksweep::training {

// What the bounds need of one choice of the pipeline options, or of several with one schedule.
struct PipelineClass {
  const schedules::Method* method = nullptr;
  double least_chunk_share = 1;  // of a stage: 1 / vpp
  double exposed_sends = 0;      // of the last stage, for each microbatch
  bool ends_share_stage = true;
  bool is_even = true;           // every stage has as many layers
  bool keeps_layers = true;      // none is recomputed or offloaded whole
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
  // What the pipeline's sends add to that. It is dearer, since it places the stages.
  double least_send_seconds(const PipelineClass& pipeline, const parallel::LayerOptions& layer);
  // What the data options add.
  double least_step_end(const PipelineClass& pipeline, const parallel::DataOptions& data);

 private:
  struct Held {
    parallel::Holdings all_stages;
    parallel::Holdings first_stage;  // the embedding, and a mean stage's layers
    double embedding = 0;
  };
  struct StateKey {
    bool ends_share_stage = true;
    parallel::DataOptions data;

    bool operator==(const StateKey&) const = default;
  };

  bool has_like_stages(const PipelineClass& pipeline) const { return is_uniform_ && pipeline.is_even; }
  PieceCache::Entry& entry(int pool, bool ends_share_stage) {
    PieceCache::Entry*& known = entries_[pool][ends_share_stage ? 1 : 0];
    if (known == nullptr) known = &grid_->pieces(pool, ends_share_stage);
    return *known;
  }
  const layers::PieceCosts& pieces(int pool, const PipelineClass& pipeline, const parallel::LayerOptions& layer) {
    const parallel::LayerOptions least = pipeline.keeps_layers ? layer : without_modules(layer);
    return entry(pool, pipeline.ends_share_stage).costs(steady_options(least, *pipeline.method, grid_->grid()));
  }
  const Held& held(bool ends_share_stage);
  double seconds_with_bubble(const PipelineClass& pipeline, const parallel::LayerOptions& layer);
  double seconds_when_always_busy(const PipelineClass& pipeline, const parallel::LayerOptions& layer);

  GridPlan* grid_ = nullptr;
  std::uint64_t family_ = 0;
  model::PieceCounts counts_{};  // in the model
  bool is_uniform_ = false;      // one pool, and one kind of layer
  double microbatches_ = 0;      // of the whole job
  double replica_memory_ = 0;    // of one GPU in each stage, summed over a pipeline
  double replica_microbatches_ = 0;
  double stage_layers_ = 0;  // on average
  std::array<std::array<PieceCache::Entry*, 2>, hardware::kMostPools> entries_{};
  std::array<std::optional<Held>, 2> held_;  // both by whether the ends share a stage
  const StageLinks* links_ = nullptr;
  SmallCache<StateKey, LeastState> states_;
  SmallCache<StateKey, double> step_ends_;
};

}  // namespace ranksweep::training
