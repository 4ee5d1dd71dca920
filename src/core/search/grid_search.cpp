#include "core/search/grid_search.hpp"

#include <optional>
#include <utility>

namespace ranksweep::search {

void GridSearch::enter(const GridPoints& points) {
  bounds_.reset(estimator_.grid_plan(points.grid));
  classes_.clear();
  own_classes_.clear();
  for (const parallel::PipelineOptions& options : points.pipeline_options) {
    const training::PipelineClass& own = own_classes_.emplace_back(bounds_.class_of(options.method(), options));
    const auto known = std::ranges::find(classes_, own.method, &training::PipelineClass::method);
    if (known == classes_.end()) {
      classes_.push_back(own);
    } else {
      known->join(own);
    }
  }
}

training::LeastState GridSearch::least_state(const GridPoints& points, const training::PipelineClass& pipeline) {
  training::LeastState least{kUnbounded, kUnbounded};
  for (const parallel::DataOptions& data : points.data_options) least.join(bounds_.least_state(pipeline, data));
  return least;
}

double GridSearch::least_memory_share(const GridPoints& points) {
  enter(points);
  double least = kUnbounded;
  for (const training::PipelineClass& pipeline : classes_)
    least = std::min(least, bounds_.least_state_share(least_state(points, pipeline)));
  return least;
}

double GridSearch::least_time(const GridPoints& points, double memory_share) {
  enter(points);
  memory_share *= kRoundingMargin;
  const bool overlaps = std::ranges::any_of(points.layer_options, &parallel::LayerOptions::tp_overlap);
  double least = kUnbounded;
  for (const training::PipelineClass& pipeline : classes_) {
    const training::LeastState state = least_state(points, pipeline);
    if (bounds_.least_state_share(state) > memory_share) continue;
    const auto offer = [&](const parallel::LayerOptions& layer) {
      const double seconds = bounds_.least_pass_seconds(pipeline, layer);
      if (seconds < least && bounds_.least_memory_share(pipeline, layer, state) <= memory_share) least = seconds;
      return seconds;
    };
    // Recompute and leaving TP unoverlapped only add time, so a twin without them is tried first. Many share it.
    std::optional<parallel::LayerOptions> tried;
    double twin_seconds = 0;
    for (parallel::LayerOptions layer : points.layer_options) {
      layer.tp_overlap = overlaps && layer.sequence_parallel;
      parallel::LayerOptions twin = layer;
      twin.recompute = parallel::Recompute::none;
      twin.recompute_modules = {};
      twin.offload_modules = {};
      if (std::exchange(tried, twin) != twin) twin_seconds = offer(twin);
      if (twin_seconds < least && layer != twin) offer(layer);
    }
  }
  return least;
}

double GridSearch::least_passes(const training::PipelineClass& pipeline, const parallel::LayerOptions& layer) {
  return bounds_.least_pass_seconds(pipeline, layer) + bounds_.least_send_seconds(pipeline, layer);
}

// The likeliest options go first, so that the limits soon rule out the rest. Balancing is slow, so it comes last.
void GridSearch::order_options(const GridPoints& points) {
  layer_order_.clear();
  for (const parallel::LayerOptions& layer : points.layer_options) {
    double least = kUnbounded;
    for (const training::PipelineClass& pipeline : classes_) least = std::min(least, least_passes(pipeline, layer));
    layer_order_.emplace_back(least, layer_order_.size());
  }
  std::ranges::sort(layer_order_);

  const parallel::LayerOptions& likeliest = points.layer_options[layer_order_.front().second];
  pipeline_order_.clear();
  for (std::size_t index = 0; index < own_classes_.size(); ++index) {
    const bool is_balanced = points.pipeline_options[index].split.kind == parallel::SplitKind::balanced;
    pipeline_order_.emplace_back(is_balanced, least_passes(own_classes_[index], likeliest), index);
  }
  std::ranges::sort(pipeline_order_);
}

// For so few points, ordering the options costs more than it saves, and those that the bounds leave fill a pack.
bool GridSearch::suits_packs(const GridPoints& points) const {
  constexpr std::size_t kMostPoints = 16;  // of a batch
  const auto is_packed = [&](const parallel::PipelineOptions& options) {
    const schedules::Method& method = options.method();
    return options.split.kind == parallel::SplitKind::even && method.closed_form && !method.defers_weight_gradients;
  };
  return has_like_layers_ && points.layer_options.size() > 1 && points.batch_size() <= kMostPoints &&
         std::ranges::all_of(points.pipeline_options, is_packed);
}

void GridSearch::walk_in_packs(const GridPoints& points, double headroom, const std::function<Limits()>& limits,
                               const Take& take) {
  enter(points);
  for (std::size_t pipeline = points.pipeline_options.size(); pipeline-- > 0;) {
    const Limits within = limits();
    const training::PipelineClass& own = own_classes_[pipeline];
    double step_end = kUnbounded;
    for (const parallel::DataOptions& data : points.data_options)
      step_end = std::min(step_end, bounds_.least_step_end(own, data));
    const training::LeastState state = least_state(points, own);
    live_options_.clear();
    live_places_.clear();
    for (std::size_t place = 0; place < points.layer_options.size(); ++place) {
      const parallel::LayerOptions& layer = points.layer_options[place];
      if (least_passes(own, layer) + step_end > within.seconds) continue;
      if (bounds_.least_memory_share(own, layer, state) > within.memory_share * kRoundingMargin) continue;
      live_options_.push_back(layer);
      live_places_.push_back(place);
    }
    if (live_places_.empty()) continue;
    estimates_.resize(live_places_.size() * points.data_options.size());
    estimator_.evaluate({points.grid, points.pipeline_options[pipeline], live_options_, points.data_options}, headroom,
                        estimates_.data());
    const training::Estimate* estimate = estimates_.data();
    for (const std::size_t layer : live_places_) {
      for (std::size_t data = 0; data < points.data_options.size(); ++data, ++estimate) {
        if (estimate->step_time <= within.seconds && estimate->utilization.memory <= within.memory_share)
          take(points.number(pipeline, layer, data), *estimate);
      }
    }
  }
}

void GridSearch::walk(const GridPoints& points, double headroom, const std::function<Limits()>& limits,
                      const Take& take) {
  if (suits_packs(points)) return walk_in_packs(points, headroom, limits, take);
  enter(points);
  order_options(points);
  parallel::Layout layout{points.grid};
  for (const auto& [is_balanced, least_seconds, pipeline] : pipeline_order_) {
    Limits within = limits();
    parallel::part_of<parallel::PipelineOptions>(layout) = points.pipeline_options[pipeline];
    const training::PipelineClass& own = own_classes_[pipeline];
    for (const auto& [with_any_pipeline, layer] : layer_order_) {
      if (with_any_pipeline > within.seconds) break;
      parallel::part_of<parallel::LayerOptions>(layout) = points.layer_options[layer];
      const double passes = least_passes(own, layout);
      if (passes > within.seconds) continue;
      for (std::size_t data = points.data_options.size(); data-- > 0;) {
        parallel::part_of<parallel::DataOptions>(layout) = points.data_options[data];
        if (passes + bounds_.least_step_end(own, layout) > within.seconds) continue;
        const double memory_share = bounds_.least_memory_share(own, layout, bounds_.least_state(own, layout));
        if (memory_share > within.memory_share * kRoundingMargin) continue;
        if (is_balanced && !estimator_.balance_might_reach(layout, 1 - within.memory_share, within.seconds)) continue;
        take(points.number(pipeline, layer, data), estimator_.evaluate(layout, headroom));
        within = limits();
      }
    }
  }
}

}  // namespace ranksweep::search
