#include "core/search/best.hpp"

#include "core/search/grid_search.hpp"

namespace ranksweep::search {

struct BestSearch::Search {
  struct Bounded {
    double least_of_family = 0;
    std::size_t family = 0;
    double bound = 0;
    const GridPoints* points = nullptr;

    auto operator<=>(const Bounded&) const = default;
  };

  static constexpr double kShareOfBounds = 0.1;

  static double share_before(const auto& item, const auto& items) {
    return static_cast<double>(&item - items.data()) / static_cast<double>(items.size());
  }

  // The grids beyond the cutoff will not be walked.
  void reach(const Bounded& grid, double cutoff) {
    const auto end =
        std::ranges::upper_bound(order, std::max(cutoff, grid.least_of_family), {}, &Bounded::least_of_family);
    share_done = std::lerp(kShareOfBounds, 1, share_before(grid, std::span(order.begin(), end)));
  }

  // False when the setting has no points.
  bool enter(std::int64_t setting) {
    first_point = space.first_point(setting);
    if (space.first_point(setting + 1) == first_point) return false;
    points.list(setting);
    grids.set_setting(space.sweep().setting(setting));
    return true;
  }

  // Sorts the grids by a bound, and leaves out those that it rules out. Those that differ only in their microbatch stay
  // together, since they share their states.
  template <typename Bound>
  void order_grids(Bound bound_of) {
    order.clear();
    parallel::Grid family;
    std::size_t first = 0;
    for (const GridPoints& own : points.grids()) {
      share_done = kShareOfBounds * share_before(own, points.grids());
      now_and_then();
      const double bound = bound_of(own);
      if (bound == kUnbounded) continue;
      family.micro_batch = own.grid.micro_batch;
      if (std::exchange(family, own.grid) != own.grid) first = order.size();
      order.push_back({bound, first, bound, &own});
      const double least = std::min(bound, order[first].least_of_family);
      for (Bounded& sibling : std::span(order).subspan(first)) sibling.least_of_family = least;
    }
    std::ranges::sort(order);
  }

  const Space& space;
  std::function<void()> now_and_then;
  SettingPoints points{space.sweep()};
  GridSearch grids;
  Leaders leaders;
  std::int64_t first_point = 0;
  std::vector<Bounded> order;
  double share_done = 0;
};

BestSearch::BestSearch(const Space& space, std::function<void()> now_and_then)
    : search_(new Search{space, std::move(now_and_then)}) {}
BestSearch::~BestSearch() = default;

std::vector<RankedPoint> BestSearch::best(std::int64_t setting, const SearchGoal& goal) {
  Search& search = *search_;
  if (!search.enter(setting)) return {};
  search.order_grids([&](const GridPoints& points) { return search.grids.least_time(points, 1 - goal.headroom); });
  search.leaders.start(goal);
  for (const Search::Bounded& next : search.order) {
    const auto& [least_of_family, family, bound, points] = next;
    const parallel::Grid& grid = points->grid;
    if (least_of_family > search.leaders.cutoff()) break;
    if (bound > search.leaders.cutoff(grid)) continue;
    search.reach(next, search.leaders.cutoff());
    const auto limits = [&] {
      search.now_and_then();
      return Limits{search.leaders.cutoff(grid), 1 - goal.headroom};
    };
    search.grids.walk(*points, goal.headroom, limits, [&](std::int64_t number, const training::Estimate& estimate) {
      search.leaders.offer(grid, search.first_point + number, estimate);
    });
  }
  return search.leaders.ranking();
}

double BestSearch::share_done() const { return search_->share_done; }

parallel::Layout BestSearch::layout_at(std::size_t place) const {
  return search_->points.layout_of(search_->leaders.leaders()[place].number - search_->first_point);
}

const training::Estimate& BestSearch::estimate_at(std::size_t place) const {
  return search_->leaders.leaders()[place].estimate;
}

std::int64_t BestSearch::nearest_miss(std::int64_t setting) {
  Search& search = *search_;
  if (!search.enter(setting)) return -1;
  search.order_grids([&](const GridPoints& points) { return search.grids.least_memory_share(points); });
  std::tuple<double, double, std::int64_t> nearest{kUnbounded, kUnbounded, -1};
  const auto limits = [&] {
    search.now_and_then();
    return Limits{kUnbounded, std::get<0>(nearest)};
  };
  for (const Search::Bounded& next : search.order) {
    if (next.bound > std::get<0>(nearest)) continue;
    search.reach(next, std::get<0>(nearest));
    search.grids.walk(*next.points, 0, limits, [&](std::int64_t number, const training::Estimate& estimate) {
      nearest = std::min(nearest, {estimate.utilization.memory, estimate.step_time, search.first_point + number});
    });
  }
  return std::get<2>(nearest);
}

}  // namespace ranksweep::search
