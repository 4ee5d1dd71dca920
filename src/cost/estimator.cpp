#include "cost/estimator.hpp"

#include <numeric>

namespace ranksweep {

void Estimator::set_pipeline(const Layout& layout) {
  grid_.link(layout);
  if (layout.split.kind == SplitKind::balanced) return;
  if (!std::ranges::is_sorted(grid_.pool_order)) {
    std::vector<int> listed(grid_.pool_order.size());
    std::iota(listed.begin(), listed.end(), 0);
    grid_.set_pool_order(layout, listed);
  }
  cut_layers(*grid_.setting.model, layout, chunk_layers_);
  stages_.cut(layout, chunk_layers_);
}

const Estimate& Estimator::evaluate(const Layout& layout, double headroom) {
  if (layout.split.kind == SplitKind::balanced) balancer_.balance(layout, 1 - headroom, chunk_layers_);
  return stages_.evaluate(layout);
}

const Estimate& Estimator::evaluate(const Setting& setting, const Layout& layout, double headroom) {
  set_setting(setting);
  set_grid(layout);
  set_pipeline(layout);
  return evaluate(layout, headroom);
}

DetailedEstimate Estimator::detail_of_last(const Layout& layout) {
  DetailedEstimate detail{stages_.evaluate(layout), {chunk_layers_, grid_.pool_order, stages_.lane_microbatches()}, {}};
  for (const StageSet::Member& member : stages_.members()) {
    for (int stage = member.group.first; stage < member.group.first + member.group.count; ++stage) {
      detail.stages.push_back(stages_.stage_estimate(layout, member, stage));
    }
  }
  return detail;
}

// Every GPU is busy all the time, with nothing but the pieces' own work.
double Estimator::least_step_time(const Layout& layout) {
  const Model& model = *grid_.setting.model;
  const std::vector<Pool>& pools = grid_.setting.cluster->pools;
  PieceMix counts = {1, 1.0 * (model.layers - model.expert_layers()), 1.0 * model.expert_layers(), 1};
  if (pools.size() > 1 && grid_.lanes == 1) {
    // Pools may take the pieces that suit them, so only the pieces of one kind are sure to be shared by speed.
    counts = {0, model.has_experts() ? 0 : counts[1], counts[2], 0};
  }
  double microbatches_per_s = 0;
  for (std::size_t pool = 0; pool < pools.size(); ++pool) {
    const PieceCosts& pieces = grid_.pieces(static_cast<int>(pool), layout).costs(layout);
    double seconds = 0;
    for (std::size_t piece = 0; piece < pieces.size(); ++piece) {
      seconds += counts[piece] * std::accumulate(pieces[piece].device.begin(), pieces[piece].device.end(), 0.0);
    }
    microbatches_per_s += pools[pool].gpus / (seconds * layout.tp * layout.cp);
  }
  return grid_.straggler_stretch * grid_.setting.training->global_batch / (layout.micro_batch * microbatches_per_s);
}

// The state is spread evenly, and the only activations are half of one microbatch's layer inputs, which even the
// last stage of an interleaved pipeline holds.
double Estimator::least_memory_share(const Layout& layout, int zero) const {
  const Model& model = *grid_.setting.model;
  const Training& training = *grid_.setting.training;
  const PieceMix counts = {1, 1.0 * (model.layers - model.expert_layers()), 1.0 * model.expert_layers(), 1};
  ParameterCounts all;
  for (std::size_t piece = 0; piece < counts.size(); ++piece) {
    all.dense += counts[piece] * grid_.parameters()[piece].dense;
    all.expert += counts[piece] * grid_.parameters()[piece].expert;
  }
  const double element = stored_bytes(training.dtype);
  const double shard = all.dense / (layout.dp * layout.cp) + all.expert / layout.expert_dp();
  const auto held = [&](int sharded_from) { return zero >= sharded_from ? shard : all.total(); };
  const double state =
      element * held(3) + stored_bytes(training.grad_dtype) * held(2) + optimizer_bytes(training) * held(1);
  const double inputs =
      element * model.layers * model.hidden * layout.micro_batch * training.seq_len / (layout.cp * layout.tp);
  double usable = 0;
  for (const Pool& pool : grid_.setting.cluster->pools) usable += pool.device.usable_memory * pool.gpus;
  return (state + inputs / 2) * layout.tp * layout.cp * layout.dp / usable;
}

DetailedEstimate estimate_point(const Point& point, double headroom) {
  Estimator estimator;
  estimator.evaluate(point.setting(), point.layout, headroom);
  return estimator.detail_of_last(point.layout);
}

}  // namespace ranksweep
