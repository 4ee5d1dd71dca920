#include "core/training/estimator.hpp"

#include <numeric>

namespace ranksweep::training {

void Estimator::set_pipeline(const parallel::Layout& layout) {
  grid_.link(layout);
  if (layout.split.kind == parallel::SplitKind::balanced) return;
  if (!std::ranges::is_sorted(grid_.pool_order)) {
    std::vector<int> listed(grid_.pool_order.size());
    std::iota(listed.begin(), listed.end(), 0);
    grid_.set_pool_order(layout, listed);
  }
  parallel::cut_layers(*grid_.setting.model, layout, chunk_layers_);
  stages_.cut(layout, chunk_layers_);
}

const Estimate& Estimator::evaluate(const parallel::Layout& layout, double headroom) {
  if (layout.split.kind == parallel::SplitKind::balanced) balancer_.balance(layout, 1 - headroom, chunk_layers_);
  return stages_.evaluate(layout);
}

const Estimate& Estimator::evaluate(const parallel::Setting& setting, const parallel::Layout& layout, double headroom) {
  set_setting(setting);
  set_grid(layout);
  set_pipeline(layout);
  return evaluate(layout, headroom);
}

DetailedEstimate Estimator::detail_of_last(const parallel::Layout& layout) {
  DetailedEstimate detail{stages_.evaluate(layout), {chunk_layers_, grid_.pool_order, stages_.lane_microbatches()}, {}};
  for (const StageSet::Member& member : stages_.members()) {
    for (int stage = member.group.first; stage < member.group.first + member.group.count; ++stage) {
      detail.stages.push_back(stages_.stage_estimate(layout, member, stage));
    }
  }
  return detail;
}

DetailedEstimate estimate_point(const parallel::Point& point, double headroom) {
  Estimator estimator;
  estimator.evaluate(point.setting(), point.layout, headroom);
  return estimator.detail_of_last(point.layout);
}

}  // namespace ranksweep::training
