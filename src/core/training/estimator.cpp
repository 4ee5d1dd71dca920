#include "core/training/estimator.hpp"

namespace ranksweep::training {
namespace {

// With two copies of the model, a stage's layers are those of two chunks that are far apart, so it cannot move them.
bool needs_balancer(const parallel::PipelineOptions& pipeline) {
  return pipeline.split.kind == parallel::SplitKind::balanced && pipeline.method().copies == 1;
}

}  // namespace

void Estimator::set_setting(const parallel::Setting& setting) {
  cache_.set_setting(setting);
  setting_ = SettingPlan(setting, cache_.pattern());
  has_grid_ = false;
  maps_.clear();
}

GridPlan& Estimator::grid_plan(const parallel::Grid& grid) {
  if (!has_grid_ || grid != grid_.grid()) {
    grid_.reset(grid, !std::exchange(has_grid_, true));
    planned_.reset();
  }
  return grid_;
}

PipelineCut Estimator::cut_of(const parallel::Grid& grid, const parallel::PipelineOptions& pipeline) {
  const MapKey key{&pipeline.method(), grid.pp, pipeline.vpp};
  const schedules::ChunkMap& map =
      maps_.find(key, [&](schedules::ChunkMap& made) { made = schedules::ChunkMap(*key.method, key.pp, key.vpp); });
  GridPlan& plan = grid_plan(grid);
  return {.grid = &plan,
          .links = &plan.links(),
          .method = key.method,
          .map = &map,
          .treated = {pipeline.recompute_layers, pipeline.offload_layers},
          .mtp_chunk = pipeline.pipeline_layout.mtp_layers > 0 ? pipeline.pipeline_layout.mtp_chunk : -1};
}

void Estimator::plan_listed(const parallel::Grid& grid, const parallel::PipelineOptions& pipeline) {
  grid_plan(grid);
  if (planned_ == pipeline) return;
  const PipelineCut cut = cut_of(grid, pipeline);
  parallel::cut_layers(*setting_.model, pipeline, *cut.map, chunk_layers_);
  evaluator_.plan(cut, chunk_layers_);
  planned_ = pipeline;
}

const Estimate& Estimator::evaluate(const parallel::Layout& layout, double headroom) {
  if (needs_balancer(layout)) {
    balancer_.balance(cut_of(layout, layout), layout, layout, 1 - headroom);
    planned_.reset();
  } else {
    plan_listed(layout, layout);
  }
  return evaluator_.evaluate(layout, layout);
}

void Estimator::evaluate(const Batch& batch, double headroom, Estimate* estimates) {
  if (!needs_balancer(batch.pipeline)) {
    plan_listed(batch.grid, batch.pipeline);
    return evaluator_.evaluate(batch.layer_options, batch.data_options, estimates);
  }
  // Each of these points has a split of its own, and so shares no plan.
  for (const parallel::LayerOptions& layer : batch.layer_options) {
    for (const parallel::DataOptions& data : batch.data_options)
      *estimates++ = evaluate({batch.grid, batch.pipeline, layer, data}, headroom);
  }
}

const Estimate& Estimator::evaluate(const parallel::Setting& setting, const parallel::Layout& layout, double headroom) {
  set_setting(setting);
  return evaluate(layout, headroom);
}

bool Estimator::balance_might_reach(const parallel::Layout& layout, double headroom, double seconds) {
  if (!needs_balancer(layout)) return true;
  planned_.reset();
  return balancer_.might_reach(cut_of(layout, layout), layout, layout, 1 - headroom, seconds);
}

DetailedEstimate Estimator::evaluate_in_detail(const parallel::Layout& layout, double headroom) {
  DetailedEstimate detail{.estimate = evaluate(layout, headroom)};
  const PipelinePlan& plan = evaluator_.plan();
  const Passes<double>& passes = evaluator_.passes();
  detail.arrangement = {.chunk_layers = plan.chunk_layers,
                        .pool_order = plan.links->pool_order,
                        .lane_microbatches = passes.lane_microbatches};
  for (std::size_t index = 0; index < plan.groups.size(); ++index) {
    const StageGroup& group = plan.groups[index];
    for (int stage = group.first; stage < group.first + group.count; ++stage) {
      detail.stages.push_back(
          estimate_stage(plan, evaluator_.state(layout), passes, index, stage, detail.estimate.step_time));
      if (group.lane == 0) detail.arrangement.stage_layers.push_back(group.layers);
    }
  }
  return detail;
}

DetailedEstimate estimate_point(const parallel::Point& point, double headroom) {
  Estimator estimator;
  estimator.set_setting(point.setting());
  return estimator.evaluate_in_detail(point.layout, headroom);
}

}  // namespace ranksweep::training
