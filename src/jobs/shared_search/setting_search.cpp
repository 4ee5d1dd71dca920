#include "jobs/shared_search/setting_search.hpp"

#include <cmath>
#include <future>
#include <thread>

#include "core/search/best.hpp"

namespace ranksweep::shared_search {

SettingSearch::SettingSearch(const search::Space& space, std::int64_t setting, const search::SearchGoal& goal,
                             std::function<void()> now_and_then)
    : setting_(setting),
      first_point_(space.first_point(setting)),
      goal_(goal),
      now_and_then_(std::move(now_and_then)),
      points_(space.sweep()) {
  points_.list(setting);
  leaders_.start(goal);
}

std::size_t SettingSearch::order_grids(search::GridSearch& own) {
  // Neighbouring grids share the costs of their layers.
  constexpr std::size_t kGridsAtOnce = 16;
  const std::span grids = points_.grids();
  for (std::size_t first = 0;
       next_to_bound_ < grids.size() && (first = next_to_bound_.fetch_add(kGridsAtOnce)) < grids.size();) {
    for (const search::GridPoints& points : grids.subspan(first, std::min(kGridsAtOnce, grids.size() - first))) {
      now_and_then_();
      const double bound = own.least_time(points, 1 - goal_.headroom);
      const std::scoped_lock lock(mutex_);
      if (bound < search::kUnbounded) order_.emplace_back(bound, &points);
      if (++bounded_ == grids.size()) std::ranges::sort(order_);
    }
  }
  for (;; std::this_thread::sleep_for(std::chrono::microseconds(200))) {
    now_and_then_();
    const std::scoped_lock lock(mutex_);
    if (bounded_ == grids.size()) return order_.size();
  }
}

void SettingSearch::walk(search::GridSearch& own, const search::GridPoints& points, search::Leaders* finds,
                         std::int64_t& budget) {
  const auto limits = [&] {
    now_and_then_();
    const std::scoped_lock lock(mutex_);
    return search::Limits{budget > 0 ? leaders_.cutoff(points.grid) : 0, 1 - goal_.headroom};
  };
  own.walk(points, goal_.headroom, limits, [&](std::int64_t number, const auto& estimate) {
    --budget;
    if (finds != nullptr) finds->offer(points.grid, first_point_ + number, estimate);
    const std::scoped_lock lock(mutex_);
    leaders_.offer(points.grid, first_point_ + number, estimate);
  });
}

bool SettingSearch::search_grid(search::GridSearch& own, std::size_t place, search::Leaders* finds) {
  const auto [bound, points] = order_[place];
  {
    const std::scoped_lock lock(mutex_);
    if (bound > leaders_.cutoff(points->grid)) return bound <= leaders_.cutoff();
  }
  std::int64_t budget = std::numeric_limits<std::int64_t>::max();
  walk(own, *points, finds, budget);
  return true;
}

void SettingSearch::warm_up(search::GridSearch& own) {
  constexpr std::size_t kGrids = 16;
  constexpr std::int64_t kPointsOfEach = 32;
  if (is_warm_.exchange(true)) return;
  for (std::size_t place = 0; place < std::min(kGrids, order_.size()); ++place) {
    std::int64_t budget = kPointsOfEach;
    walk(own, *order_[place].second, nullptr, budget);
  }
}

search::Leaders SettingSearch::leaders() {
  const std::scoped_lock lock(mutex_);
  return leaders_;
}

search::ChosenPoint SettingSearch::chosen(std::int64_t number) const {
  return {setting_, number, points_.layout_of(number - first_point_)};
}

std::vector<search::RankedPoint> best_points(const search::Space& space, std::int64_t setting,
                                             const search::SearchGoal& goal, const Cores& cores) {
  // Fewer are searched before threads would have filled their caches.
  constexpr std::int64_t kLeastSharedPoints = 20'000;
  if (space.first_point(setting + 1) - space.first_point(setting) < kLeastSharedPoints)
    return search::BestSearch(space, cores.now_and_then).best(setting, goal);
  SettingSearch shared(space, setting, goal, cores.now_and_then);
  std::atomic<std::size_t> next = 0;
  std::atomic<std::size_t> places = 0;
  const auto work = [&] {
    search::GridSearch own;
    own.set_setting(space.sweep().setting(setting));
    places = shared.order_grids(own);
    for (std::size_t place = next++; place < places && shared.search_grid(own, place, nullptr);) place = next++;
  };
  std::vector<std::future<void>> threads(cores.threads);
  for (std::future<void>& thread : threads) thread = std::async(std::launch::async, work);
  cores.watcher(0);
  for (std::future<void>& thread : threads) {
    // The first grids take longest, and the last are ruled out at once.
    while (thread.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready)
      cores.watcher(std::sqrt((static_cast<double>(next) + 1e-6) /
                              static_cast<double>(std::max(places + cores.threads, next + 1))));
    thread.get();
  }
  return shared.leaders().ranking();
}

}  // namespace ranksweep::shared_search
