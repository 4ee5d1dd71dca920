#include "core/search/best.hpp"

#include <limits>
#include <optional>
#include <tuple>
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
  void start(const SearchGoal& goal) {
    goal_ = goal;
    leaders_.clear();
  }

  // A point on this grid that takes longer cannot join.
  double cutoff(const parallel::Grid& grid) const {
    if (const auto twin = twin_of(grid); twin != leaders_.end()) return twin->estimate.step_time * kRoundingMargin;
    return cutoff();
  }
  double cutoff() const {
    return std::ssize(leaders_) < goal_.count ? goal_.most_seconds
                                              : leaders_.back().estimate.step_time * kRoundingMargin;
  }

  void offer(const parallel::Grid& grid, std::int64_t number, const training::Estimate& estimate) {
    if (!estimate.fits || estimate.utilization.memory > 1 - goal_.headroom || estimate.step_time > cutoff()) return;
    const Leader entrant{number, estimate, &grid};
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
    for (const Leader& leader : leaders_) points.push_back({leader.number, leader.estimate.tokens_per_s});
    return points;
  }

  std::int64_t number_at(std::size_t place) const { return leaders_[place].number; }
  const training::Estimate& estimate_at(std::size_t place) const { return leaders_[place].estimate; }

 private:
  struct Leader {
    std::int64_t number = 0;
    training::Estimate estimate;
    const parallel::Grid* grid = nullptr;
  };

  static bool beats(const Leader& one, const Leader& other) {
    if (one.estimate.tokens_per_s != other.estimate.tokens_per_s)
      return one.estimate.tokens_per_s > other.estimate.tokens_per_s;
    return one.number < other.number;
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
    leaders_.start(goal);
    for (const auto& [bound, points] : order_) {
      const parallel::Grid& grid = points->grid;
      if (bound > leaders_.cutoff()) break;
      if (bound > leaders_.cutoff(grid)) continue;
      const auto limits = [&] { return Limits{leaders_.cutoff(grid), 1 - goal.headroom}; };
      walk(*points, goal.headroom, limits,
           [&](std::int64_t number, const training::Estimate& estimate) { leaders_.offer(grid, number, estimate); });
    }
    return leaders_.ranking();
  }

  parallel::Layout layout_at(std::size_t place) const {
    return points_.layout_of(leaders_.number_at(place) - first_point_);
  }
  const Leaders& leaders() const { return leaders_; }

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

  void enter(const GridPoints& points) {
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

  // Sorts the grids by a bound, which may use `bounds_` and `classes_`. It leaves out those that it rules out.
  template <typename Bound>
  void order_grids(Bound bound_of) {
    order_.clear();
    for (const GridPoints& points : points_.grids()) {
      enter(points);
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

  double least_passes(const training::PipelineClass& pipeline, const parallel::LayerOptions& layer) {
    return bounds_.least_pass_seconds(pipeline, layer) + bounds_.least_send_seconds(pipeline, layer);
  }

  // The likeliest options go first, so that the limits soon rule out the rest. Balancing is slow, so it comes last.
  void order_options(const GridPoints& points) {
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

  // Evaluates the grid's points that might keep within `limits()`.
  template <typename GetLimits, typename Take>
  void walk(const GridPoints& points, double headroom, GetLimits limits, Take take) {
    enter(points);
    order_options(points);
    parallel::Layout layout{points.grid};
    Limits within = limits();
    for (const auto& [is_balanced, least_seconds, pipeline] : pipeline_order_) {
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
  Leaders leaders_;
  std::vector<training::PipelineClass> classes_;      // one for each schedule on the grid in hand
  std::vector<training::PipelineClass> own_classes_;  // one for each choice of its pipeline options
  std::int64_t first_point_ = 0;
  std::vector<std::pair<double, const GridPoints*>> order_;
  std::vector<std::pair<double, std::size_t>> layer_order_;
  std::vector<std::tuple<bool, double, std::size_t>> pipeline_order_;
};

BestSearch::BestSearch(const Space& space) : search_(std::make_unique<Search>(space)) {}
BestSearch::~BestSearch() = default;

std::vector<RankedPoint> BestSearch::best(std::int64_t setting, const SearchGoal& goal) {
  return search_->best(setting, goal);
}

parallel::Layout BestSearch::layout_at(std::size_t place) const { return search_->layout_at(place); }

const training::Estimate& BestSearch::estimate_at(std::size_t place) const {
  return search_->leaders().estimate_at(place);
}

std::int64_t BestSearch::nearest_miss(std::int64_t setting) { return search_->nearest_miss(setting); }

}  // namespace ranksweep::search
