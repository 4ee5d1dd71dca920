#include "space/best.hpp"

#include <limits>

#include "cost/estimator.hpp"
#include "space/cells.hpp"

namespace ranksweep {
namespace {

constexpr double kUnbounded = std::numeric_limits<double>::infinity();
// Bounds and estimates add in different orders, so a bound must be clear of rounding before it rules a point out.
constexpr double kRoundingMargin = 1 + 1e-6;

bool same_grid(const Layout& one, const Layout& other) {
  return one.tp == other.tp && one.pp == other.pp && one.cp == other.cp && one.ep == other.ep &&
         one.placement == other.placement;
}

// The best points so far.
class Leaders {
 public:
  explicit Leaders(const SearchGoal& goal) : goal_(goal) {}

  // A point on this grid that takes longer cannot join.
  double cutoff(const Layout& grid) const {
    if (const auto twin = twin_of(grid); twin != leaders_.end()) return twin->step_time * kRoundingMargin;
    return cutoff();
  }
  double cutoff() const {
    return std::ssize(leaders_) < goal_.count ? kUnbounded : leaders_.back().step_time * kRoundingMargin;
  }

  void offer(const Layout& grid, std::int64_t number, const Estimate& estimate) {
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
    const Layout* grid = nullptr;
  };

  static bool beats(const Leader& one, const Leader& other) {
    if (one.point.tokens_per_s != other.point.tokens_per_s) return one.point.tokens_per_s > other.point.tokens_per_s;
    return one.point.number < other.point.number;
  }
  std::vector<Leader>::const_iterator twin_of(const Layout& grid) const {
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
      estimator_.set_grid(cell.grid);
      if (estimator_.least_memory_share(cell.grid, most_sharded(cell)) <= 1 - goal.headroom)
        order_.emplace_back(least_time(cell), &cell);
    }
    std::ranges::sort(order_);
    Leaders leaders(goal);
    for (const auto& [bound, cell] : order_) {
      if (bound > leaders.cutoff()) break;
      if (bound <= leaders.cutoff(cell->grid)) search(*cell, goal.headroom, leaders);
    }
    return leaders.ranking();
  }

  std::int64_t nearest_miss(std::int64_t setting) {
    if (!enter(setting)) return -1;
    order_.clear();
    for (const Cell& cell : cells_.all()) {
      estimator_.set_grid(cell.grid);
      order_.emplace_back(estimator_.least_memory_share(cell.grid, most_sharded(cell)), &cell);
    }
    std::ranges::sort(order_);
    std::tuple<double, double, std::int64_t> nearest{kUnbounded, kUnbounded, -1};
    for (const auto& [bound, cell] : order_) {
      if (bound > std::get<0>(nearest)) break;
      const auto worth_a_look = [&](const Layout& layout, std::size_t /*option*/) {
        return layout.split.kind != SplitKind::balanced ||
               estimator_.balance_might_reach(layout, 1 - std::get<0>(nearest), kUnbounded);
      };
      walk(*cell, 0, worth_a_look, [&](std::int64_t number, const Estimate& estimate) {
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

  // Recompute, ZeRO 2 and 3, and leaving TP unoverlapped only add time, so their plainer twins bound them.
  double least_time(const Cell& cell) {
    Layout layout = cell.grid;
    const bool defers = std::ranges::any_of(cell.pipelines, defers_weight_gradients, &PipelineOption::schedule);
    const bool overlaps = std::ranges::any_of(cell.layers, &LayerOption::tp_overlap);
    double least = kUnbounded;
    for (const LayerOption& option : cell.layers) {
      if (option.recompute != cell.layers[0].recompute || (overlaps && option.sequence_parallel && !option.tp_overlap))
        continue;
      Cells::apply(option, layout);
      layout.recompute = Recompute::none;
      for (const Schedule schedule : {Schedule::one_f_one_b, Schedule::zb_1p}) {
        layout.schedule = schedule;
        least = std::min(least, estimator_.least_step_time(layout));
        if (!defers) break;
      }
    }
    return least;
  }

  // Evaluates the cell's points for which `worth_a_look(layout, index of its layer and data options)` holds.
  template <typename Filter, typename Take>
  void walk(const Cell& cell, double headroom, Filter worth_a_look, Take take) {
    Layout layout = cell.grid;
    estimator_.set_grid(layout);
    std::int64_t number = first_point_ + cell.first;
    for (const PipelineOption& pipeline : cell.pipelines) {
      cells_.apply(pipeline, layout);
      estimator_.set_pipeline(layout);
      std::size_t option = 0;
      for (const LayerOption& layer : cell.layers) {
        Cells::apply(layer, layout);
        for (const DataOption& data : cell.data) {
          Cells::apply(data, layout);
          if (worth_a_look(layout, option++)) take(number, estimator_.evaluate(layout, headroom));
          ++number;
        }
      }
    }
  }

  void search(const Cell& cell, double headroom, Leaders& leaders) {
    const auto worth_a_look = [&](const Layout& layout, std::size_t /*option*/) {
      const double cutoff = leaders.cutoff(cell.grid);
      if (estimator_.least_step_time(layout) > cutoff) return false;
      return layout.split.kind != SplitKind::balanced || estimator_.balance_might_reach(layout, headroom, cutoff);
    };
    walk(cell, headroom, worth_a_look,
         [&](std::int64_t number, const Estimate& estimate) { leaders.offer(cell.grid, number, estimate); });
  }

  const Space& space_;
  Cells cells_;
  Estimator estimator_;
  std::int64_t first_point_ = 0;
  std::vector<std::pair<double, const Cell*>> order_;
};

BestSearch::BestSearch(const Space& space) : search_(std::make_unique<Search>(space)) {}
BestSearch::~BestSearch() = default;

std::vector<RankedPoint> BestSearch::best(std::int64_t setting, const SearchGoal& goal) {
  return search_->best(setting, goal);
}

std::int64_t BestSearch::nearest_miss(std::int64_t setting) { return search_->nearest_miss(setting); }

}  // namespace ranksweep
