#include "core/search/best.hpp"

#include <limits>
#include <utility>

#include "core/search/cells.hpp"
#include "core/training/bounds.hpp"
#include "core/training/estimator.hpp"

namespace ranksweep::search {
namespace {

constexpr double kUnbounded = std::numeric_limits<double>::infinity();
// Bounds and estimates add in different orders, so a bound must be clear of rounding before it rules a point out.
constexpr double kRoundingMargin = 1 + 1e-6;

bool same_grid(const parallel::Layout& one, const parallel::Layout& other) {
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
  double cutoff(const parallel::Layout& grid) const {
    if (const auto twin = twin_of(grid); twin != leaders_.end()) return twin->step_time * kRoundingMargin;
    return cutoff();
  }
  double cutoff() const {
    return std::ssize(leaders_) < goal_.count ? kUnbounded : leaders_.back().step_time * kRoundingMargin;
  }

  void offer(const parallel::Layout& grid, std::int64_t number, const training::Estimate& estimate) {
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
    const parallel::Layout* grid = nullptr;
  };

  static bool beats(const Leader& one, const Leader& other) {
    if (one.point.tokens_per_s != other.point.tokens_per_s) return one.point.tokens_per_s > other.point.tokens_per_s;
    return one.point.number < other.point.number;
  }
  std::vector<Leader>::const_iterator twin_of(const parallel::Layout& grid) const {
    if (!goal_.one_per_grid) return leaders_.end();
    return std::ranges::find_if(leaders_, [&](const Leader& leader) { return same_grid(*leader.grid, grid); });
  }

  SearchGoal goal_;
  std::vector<Leader> leaders_;
};

}  // namespace

class BestSearch::Search {
 public:
  explicit Search(const Space& space) : space_(space), cells_(space.sweep()) {}

  std::vector<RankedPoint> best(std::int64_t setting, const SearchGoal& goal) {
    if (!enter(setting)) return {};
    order_.clear();
    for (const Cell& cell : cells_.all()) {
      if (const double bound = least_time(cell, 1 - goal.headroom); bound < kUnbounded)
        order_.emplace_back(bound, &cell);
    }
    std::ranges::sort(order_);
    Leaders leaders(goal);
    for (const auto& [bound, cell] : order_) {
      if (bound > leaders.cutoff()) break;
      if (bound > leaders.cutoff(cell->grid)) continue;
      const auto limits = [&, at = cell] { return Limits{leaders.cutoff(at->grid), 1 - goal.headroom}; };
      walk(*cell, goal.headroom, limits, [&, at = cell](std::int64_t number, const training::Estimate& estimate) {
        leaders.offer(at->grid, number, estimate);
      });
    }
    return leaders.ranking();
  }

  std::int64_t nearest_miss(std::int64_t setting) {
    if (!enter(setting)) return -1;
    order_.clear();
    for (const Cell& cell : cells_.all()) {
      enter(cell);
      order_.emplace_back(bounds_.least_state_share(most_sharded(cell)), &cell);
    }
    std::ranges::sort(order_);
    std::tuple<double, double, std::int64_t> nearest{kUnbounded, kUnbounded, -1};
    for (const auto& [bound, cell] : order_) {
      if (bound > std::get<0>(nearest)) break;
      const auto limits = [&] { return Limits{kUnbounded, std::get<0>(nearest)}; };
      walk(*cell, 0, limits, [&](std::int64_t number, const training::Estimate& estimate) {
        nearest = std::min(nearest, {estimate.utilization.memory, estimate.step_time, number});
      });
    }
    return std::get<2>(nearest);
  }

 private:
  bool enter(std::int64_t setting) {
    first_point_ = space_.first_point(setting);
    if (space_.first_point(setting + 1) == first_point_) return false;
    cells_.list(setting);
    estimator_.set_setting(space_.sweep().setting(setting));
    return true;
  }

  static int most_sharded(const Cell& cell) { return std::ranges::max(cell.data, {}, &DataOption::zero).zero; }

  void enter(const Cell& cell) {
    estimator_.set_grid(cell.grid);
    bounds_.set_grid(cell.grid);
  }

  // Of the cell's points that might keep within `memory_share`.
  double least_time(const Cell& cell, double memory_share) {
    enter(cell);
    const int zero = most_sharded(cell);
    memory_share *= kRoundingMargin;
    if (bounds_.least_state_share(zero) > memory_share) return kUnbounded;
    // The bounds of an even split hold for all its pipeline options when taken at the right vpp.
    parallel::Layout layout = cell.grid;
    int most_chunks = 1;
    bool defers = false;
    for (const PipelineOption& option : cell.pipelines) {
      if (option.split != 0 || option.ends_as_layers) layout.split.kind = parallel::SplitKind::balanced;
      most_chunks = std::max(most_chunks, option.vpp);
      defers = defers || parallel::defers_weight_gradients(option.schedule);
    }
    const bool overlaps = std::ranges::any_of(cell.layers, &LayerOption::tp_overlap);
    const auto fastest = [&](parallel::Schedule schedule) {
      layout.schedule = schedule;
      double least = kUnbounded;
      for (const LayerOption& option : cell.layers) {
        Cells::apply(option, layout);
        // Recompute, ZeRO 2 and 3, and leaving TP unoverlapped only add time, so the plainest twin is tried first.
        layout.tp_overlap = overlaps && option.sequence_parallel;
        for (const parallel::Recompute recompute : {parallel::Recompute::none, option.recompute}) {
          std::tie(layout.recompute, layout.vpp, layout.zero) = std::tuple(recompute, most_chunks, 0);
          const double seconds = bounds_.least_step_time(layout);
          if (seconds >= least) break;
          layout.vpp = 1;
          if (bounds_.least_memory_share(layout, zero) <= memory_share) least = seconds;
        }
      }
      return least;
    };
    return std::min(fastest(parallel::Schedule::one_f_one_b), defers ? fastest(parallel::Schedule::zb_1p) : kUnbounded);
  }

  // Evaluates the cell's points that might keep within `limits()`.
  template <typename GetLimits, typename Take>
  void walk(const Cell& cell, double headroom, GetLimits limits, Take take) {
    enter(cell);
    parallel::Layout layout = cell.grid;
    Limits within = limits();
    // The likeliest options go first, so that the limits soon rule out the rest.
    layer_order_.clear();
    for (const LayerOption& layer : cell.layers) {
      Cells::apply(layer, layout);
      layer_order_.emplace_back(bounds_.least_step_time(layout), layer_order_.size());
    }
    std::ranges::sort(layer_order_);
    for (std::size_t pipeline = 0; pipeline < cell.pipelines.size(); ++pipeline) {
      cells_.apply(cell.pipelines[pipeline], layout);
      bool is_cut = false;
      for (const auto& [rank, layer] : layer_order_) {
        Cells::apply(cell.layers[layer], layout);
        layout.zero = 0;
        const double passes = bounds_.least_step_time(layout);
        if (passes > within.seconds) continue;
        for (std::size_t data = cell.data.size(); data-- > 0;) {
          layout.zero = 0;
          if (bounds_.least_memory_share(layout, cell.data[data].zero) > within.memory_share * kRoundingMargin)
            continue;
          Cells::apply(cell.data[data], layout);
          if (passes + bounds_.least_step_end(layout) > within.seconds) continue;
          if (!std::exchange(is_cut, true)) estimator_.set_pipeline(layout);
          const bool is_balanced = layout.split.kind == parallel::SplitKind::balanced;
          if (is_balanced && !estimator_.balance_might_reach(layout, 1 - within.memory_share, within.seconds)) continue;
          take(first_point_ + cell.number(pipeline, layer, data), estimator_.evaluate(layout, headroom));
          within = limits();
        }
      }
    }
  }

  const Space& space_;
  Cells cells_;
  training::Estimator estimator_;
  training::Bounds bounds_{estimator_.grid()};
  std::int64_t first_point_ = 0;
  std::vector<std::pair<double, const Cell*>> order_;
  std::vector<std::pair<double, std::size_t>> layer_order_;
};

BestSearch::BestSearch(const Space& space) : search_(std::make_unique<Search>(space)) {}
BestSearch::~BestSearch() = default;

std::vector<RankedPoint> BestSearch::best(std::int64_t setting, const SearchGoal& goal) {
  return search_->best(setting, goal);
}

std::int64_t BestSearch::nearest_miss(std::int64_t setting) { return search_->nearest_miss(setting); }

}  // namespace ranksweep::search
