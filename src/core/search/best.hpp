// The best points of a setting, found without evaluating those that a bound rules out.
#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <vector>

#include "core/search/space.hpp"
#include "core/training/estimate.hpp"

namespace ranksweep::search {

struct RankedPoint {
  std::int64_t number = 0;
  double tokens_per_s = 0;
};

struct SearchGoal {
  int count = 1;
  double headroom = 0;        // the share of usable memory that must stay free
  bool one_per_grid = false;  // keep only the best point of each tp, pp, cp, ep and placement
  double most_seconds = std::numeric_limits<double>::infinity();  // of a step; a near limit makes the search quick
};

// Each thread needs its own, and should keep it: it caches what settings share.
class BestSearch {
 public:
  explicit BestSearch(const Space& space);
  BestSearch(const BestSearch&) = delete;
  BestSearch& operator=(const BestSearch&) = delete;
  ~BestSearch();

  // The points that fit, by falling tokens_per_s, with ties going to the lower number. Empty when none fits.
  std::vector<RankedPoint> best(std::int64_t setting, const SearchGoal& goal);

  // The setting's point that needs the least share of memory; -1 when it has no legal point.
  std::int64_t nearest_miss(std::int64_t setting);

  // These two are about the point at that place in the ranking that `best` last returned.
  parallel::Layout layout_at(std::size_t place) const;
  const training::Estimate& estimate_at(std::size_t place) const;

 private:
  class Search;
  std::unique_ptr<Search> search_;
};

}  // namespace ranksweep::search
