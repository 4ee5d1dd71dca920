#include "core/search/best.hpp"

#include <limits>
#include <utility>

#include "core/search/setting_points.hpp"
#include "core/training/bounds.hpp"
#include "core/training/estimator.hpp"

namespace ranksweep::search {
namespace {

constexpr double kUnbounded = std::numeric_limits<double>::infinity();
// Bounds and estimates add in different orders, so a bound must be clear of rounding before it rules a point out.
constexpr double kRoundingMargin = 1 + 1e-6;

bool same_grid(const parallel::Grid& one, const parallel::Grid& other) {
  return one.tp == other.tp && one.pp == other.pp && one.cp == other.cp && one.ep == other.ep &&
         one.placement == other.placement;
}

struct Limits {
  double seconds = kUnbounded;
  double memory_share = 1;
};

// The best points so far.
class Leaders {
 public:
  explicit Leaders(const SearchGoal& goal) : goal_(goal) {}

  // A point on this grid that takes longer cannot join.
  double cutoff(const parallel::Grid& grid) const {
    if (const auto twin = twin_of(grid); twin != leaders_.end()) return twin->step_time * kRoundingMargin;
    return cutoff();
  }
  double cutoff() const {
    return std::ssize(leaders_) < goal_.count ? kUnbounded : leaders_.back().step_time * kRoundingMargin;
  }

  void offer(const parallel::Grid& grid, std::int64_t number, const training::Estimate& estimate) {
    if (estimate.utilization.memory > 1 - goal_.headroom || estimate.step_time > cutoff()) return;
    const Leader entrant{{number, estimate.tokens_per_s}, estimate.step_time, &grid};
    if (const auto twin = twin_of(grid); twin != leaders_.end()) {
      if (!beats(entrant, *twin)) return;
      leaders_.erase(twin);
    }
    leaders_.insert(std::ranges::upper_bound(leaders_, entrant, beats), entrant);
    if (std::ssize(leaders_) > goal_.count) leaders_.pop_back();
  }

  std::vector<RankedPoint> ranking() const {
    std::vector<RankedPoint> points;
    points.reserve(leaders_.size());
    for (const Leader& leader : leaders_) points.push_back(leader.point);
    return points;
  }

 private:
  struct Leader {
    RankedPoint point;
    double step_time = 0;
    const parallel::Grid* grid = nullptr;
  };

  static bool beats(const Leader& one, const Leader& other) {
    if (one.point.tokens_per_s != other.point.tokens_per_s) return one.point.tokens_per_s > other.point.tokens_per_s;
    return one.point.number < other.point.number;
  }
  std::vector<Leader>::const_iterator twin_of(const parallel::Grid& grid) const {
    if (!goal_.one_per_grid) return leaders_.end();
    return std::ranges::find_if(leaders_, [&](const Leader& leader) { return same_grid(*leader.grid, grid); });
  }

  SearchGoal goal_;
  std::vector<Leader> leaders_;
};

}  // namespace

class BestSearch::Search {
 public:
  explicit Search(const Space& space) : space_(space), points_(space.sweep()) {}

  std::vector<RankedPoint> best(std::int64_t setting, const SearchGoal& goal) {
    if (!enter(setting)) return {};
    order_grids([&](const GridPoints& points) { return least_time(points, 1 - goal.headroom); });
    Leaders leaders(goal);
    for (const auto& [bound, points] : order_) {
      const parallel::Grid& grid = points->grid;
      if (bound > leaders.cutoff()) break;
      if (bound > leaders.cutoff(grid)) continue;
      const auto limits = [&] { return Limits{leaders.cutoff(grid), 1 - goal.headroom}; };
      walk(*points, goal.headroom, limits,
           [&](std::int64_t number, const training::Estimate& estimate) { leaders.offer(grid, number, estimate); });
    }
    return leaders.ranking();
  }

  std::int64_t nearest_miss(std::int64_t setting) {
    if (!enter(setting)) return -1;
    order_grids([&](const GridPoints& points) {
      double least = kUnbounded;
      for (const training::PipelineClass& pipeline : classes_)
        least = std::min(least, bounds_.least_state_share(least_state(points, pipeline)));
      return least;
    });
    std::tuple<double, double, std::int64_t> nearest{kUnbounded, kUnbounded, -1};
    for (const auto& [bound, points] : order_) {
      if (bound > std::get<0>(nearest)) break;
      const auto limits = [&] { return Limits{kUnbounded, std::get<0>(nearest)}; };
      walk(*points, 0, limits, [&](std::int64_t number, const training::Estimate& estimate) {
        nearest = std::min(nearest, {estimate.utilization.memory, estimate.step_time, number});
      });
    }
    return std::get<2>(nearest);
  }

 private:
  // False when the setting has no points.
  bool enter(std::int64_t setting) {
    first_point_ = space_.first_point(setting);
    if (space_.first_point(setting + 1) == first_point_) return false;
    points_.list(setting);
    estimator_.set_setting(space_.sweep().setting(setting));
    return true;
  }

  // Sorts the grids by a bound, which may use `bounds_` and `classes_`. It leaves out those that it rules out.
  template <typename Bound>
  void order_grids(Bound bound_of) {
    order_.clear();
    for (const GridPoints& points : points_.grids()) {
      bounds_.reset(estimator_.grid_plan(points.grid));
      classes_.clear();
      for (const parallel::PipelineOptions& options : points.pipeline_options) {
        const training::PipelineClass own = bounds_.class_of(options.method(), options);
        const auto known = std::ranges::find(classes_, own.method, &training::PipelineClass::method);
        if (known == classes_.end()) {
          classes_.push_back(own);
        } else {
          known->join(own);
        }
      }
      if (const double bound = bound_of(points); bound < kUnbounded) order_.emplace_back(bound, &points);
    }
    std::ranges::sort(order_);
  }

  training::LeastState least_state(const GridPoints& points, const training::PipelineClass& pipeline) {
    training::LeastState least{kUnbounded, kUnbounded};
    for (const parallel::DataOptions& data : points.data_options) least.join(bounds_.least_state(pipeline, data));
    return least;
  }

  // Of the grid's points that might keep within `memory_share`.
  double least_time(const GridPoints& points, double memory_share) {
    memory_share *= kRoundingMargin;
    const bool overlaps = std::ranges::any_of(points.layer_options, &parallel::LayerOptions::tp_overlap);
    double least = kUnbounded;
    for (const training::PipelineClass& pipeline : classes_) {
      const training::LeastState state = least_state(points, pipeline);
      if (bounds_.least_state_share(state) > memory_share) continue;
      for (parallel::LayerOptions layer : points.layer_options) {
        // Recompute and leaving TP unoverlapped only add time, so a twin without them is tried first. Many share it.
        layer.tp_overlap = overlaps && layer.sequence_parallel;
        for (const parallel::Recompute recompute : {parallel::Recompute::none, layer.recompute}) {
          layer.recompute = recompute;
          const double seconds = bounds_.least_pass_seconds(pipeline, layer);
          if (seconds >= least) break;
          if (bounds_.least_memory_share(pipeline, layer, state) <= memory_share) least = seconds;
        }
      }
    }
    return least;
  }

  // The likeliest options go first, so that the limits soon rule out the rest.
  void order_layer_options(const GridPoints& points) {
    const parallel::PipelineOptions& first = points.pipeline_options.front();
    const training::PipelineClass pipeline = bounds_.class_of(first.method(), first);
    layer_order_.clear();
    for (const parallel::LayerOptions& layer : points.layer_options)
      layer_order_.emplace_back(bounds_.least_pass_seconds(pipeline, layer), layer_order_.size());
    std::ranges::sort(layer_order_);
  }

  // Evaluates the grid's points that might keep within `limits()`.
  template <typename GetLimits, typename Take>
  void walk(const GridPoints& points, double headroom, GetLimits limits, Take take) {
    bounds_.reset(estimator_.grid_plan(points.grid));
    order_layer_options(points);
    parallel::Layout layout{points.grid};
    Limits within = limits();
    for (std::size_t pipeline = 0; pipeline < points.pipeline_options.size(); ++pipeline) {
      parallel::part_of<parallel::PipelineOptions>(layout) = points.pipeline_options[pipeline];
      const training::PipelineClass own = bounds_.class_of(layout.method(), layout);
      const bool is_balanced = layout.split.kind == parallel::SplitKind::balanced;
      for (const auto& [rank, layer] : layer_order_) {
        parallel::part_of<parallel::LayerOptions>(layout) = points.layer_options[layer];
        const double passes = bounds_.least_pass_seconds(own, layout);
        if (passes > within.seconds) continue;
        for (std::size_t data = points.data_options.size(); data-- > 0;) {
          parallel::part_of<parallel::DataOptions>(layout) = points.data_options[data];
          if (passes + bounds_.least_step_end(own, layout) > within.seconds) continue;
          const double memory_share = bounds_.least_memory_share(own, layout, bounds_.least_state(own, layout));
          if (memory_share > within.memory_share * kRoundingMargin) continue;
          if (is_balanced && !estimator_.balance_might_reach(layout, 1 - within.memory_share, within.seconds)) continue;
          take(first_point_ + points.number(pipeline, layer, data), estimator_.evaluate(layout, headroom));
          within = limits();
        }
      }
    }
  }

  const Space& space_;
  SettingPoints points_;
  training::Estimator estimator_;
  training::Bounds bounds_;
  std::vector<training::PipelineClass> classes_;  // one for each schedule on the grid in hand
  std::int64_t first_point_ = 0;
  std::vector<std::pair<double, const GridPoints*>> order_;
  std::vector<std::pair<double, std::size_t>> layer_order_;
};

BestSearch::BestSearch(const Space& space) : search_(std::make_unique<Search>(space)) {}
BestSearch::~BestSearch() = default;

std::vector<RankedPoint> BestSearch::best(std::int64_t setting, const SearchGoal& goal) {
  return search_->best(setting, goal);
}

std::int64_t BestSearch::nearest_miss(std::int64_t setting) { return search_->nearest_miss(setting); }

}  // namespace ranksweep::search
