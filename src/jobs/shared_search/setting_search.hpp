// One setting's best points, sought by several threads that rule points out with each other's finds.
#pragma once

#include <atomic>
#include <mutex>

#include "core/search/grid_search.hpp"

namespace ranksweep::shared_search {

// Each thread brings a GridSearch of its own, which must be set to this setting.
class SettingSearch {
 public:
  // `now_and_then` is called often and by every thread. It may throw only if it then does so for all of them.
  SettingSearch(const search::Space& space, std::int64_t setting, const search::SearchGoal& goal,
                std::function<void()> now_and_then);

  // Helps to sort the grids by their bounds, and returns how many may hold a leader. Call it before the others.
  std::size_t order_grids(search::GridSearch& own);
  // Searches the grid at that place of the order, and also offers its points to `finds` if there are any. False when
  // neither it nor a later grid can hold a leader.
  bool search_grid(search::GridSearch& own, std::size_t place, search::Leaders* finds);
  // Looks briefly at the first grids, once, for a process that is given only later ones.
  void warm_up(search::GridSearch& own);

  search::Leaders leaders();
  search::ChosenPoint chosen(std::int64_t number) const;

 private:
  void walk(search::GridSearch& own, const search::GridPoints& points, search::Leaders* finds, std::int64_t& budget);

  std::int64_t setting_;
  std::int64_t first_point_;
  search::SearchGoal goal_;
  std::function<void()> now_and_then_;
  search::SettingPoints points_;
  std::atomic<std::size_t> next_to_bound_ = 0;
  std::atomic<bool> is_warm_ = false;
  std::mutex mutex_;  // for the rest; `order_` is constant once it is sorted
  std::size_t bounded_ = 0;
  std::vector<std::pair<double, const search::GridPoints*>> order_;
  search::Leaders leaders_;
};

// It gets the share of a search that is done, from the calling thread: 0 first, and then some times a second.
using Watcher = std::function<void(double)>;

struct Cores {
  int threads = 1;
  Watcher watcher = [](double /*share*/) {};
  std::function<void()> now_and_then = [] {};  // any thread calls it, and it may throw
};

// What BestSearch::best gives.
std::vector<search::RankedPoint> best_points(const search::Space& space, std::int64_t setting,
                                             const search::SearchGoal& goal, const Cores& cores);

}  // namespace ranksweep::shared_search
