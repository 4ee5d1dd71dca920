// The best points of a setting, found without evaluating those that a bound rules out.
#pragma once

#include <functional>
#include <memory>

#include "core/search/leaders.hpp"

namespace ranksweep::search {

// Each thread needs its own, and should keep it: it caches what settings share.
class BestSearch {
 public:
  // `now_and_then` lets the caller stop a search.
  explicit BestSearch(const Space& space, std::function<void()> now_and_then = [] {});
  BestSearch(const BestSearch&) = delete;
  BestSearch& operator=(const BestSearch&) = delete;
  ~BestSearch();

  // The points that fit, by falling tokens_per_s, with ties going to the lower number. Empty when none fits.
  std::vector<RankedPoint> best(std::int64_t setting, const SearchGoal& goal);

  // The setting's point that needs the least share of memory; -1 when it has no legal point.
  std::int64_t nearest_miss(std::int64_t setting);

  // For `now_and_then`: roughly how much of the search is over, from 0 to 1.
  double share_done() const;

  // These two are about the point at that place in the ranking that `best` last returned.
  parallel::Layout layout_at(std::size_t place) const;
  const training::Estimate& estimate_at(std::size_t place) const;

 private:
  struct Search;
  std::unique_ptr<Search> search_;
};

}  // namespace ranksweep::search
