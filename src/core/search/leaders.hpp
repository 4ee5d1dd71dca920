// The best points of a setting so far.
#pragma once

#include <limits>

#include "core/search/setting_points.hpp"
#include "core/training/estimate.hpp"

namespace ranksweep::search {

// Bounds and estimates add in different orders, so a bound must be clear of rounding before it rules a point out.
inline constexpr double kRoundingMargin = 1 + 1e-6;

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

class Leaders {
 public:
  struct Leader {
    std::int64_t number = 0;
    training::Estimate estimate;
    const parallel::Grid* grid = nullptr;
  };

  void start(const SearchGoal& goal) {
    goal_ = goal;
    leaders_.clear();
  }

  // A point that takes longer cannot join: on any grid, and on this one.
  double cutoff() const {
    return std::ssize(leaders_) < goal_.count ? goal_.most_seconds
                                              : leaders_.back().estimate.step_time * kRoundingMargin;
  }
  double cutoff(const parallel::Grid& grid) const;

  // The grid must outlive this. A point may be offered twice.
  void offer(const parallel::Grid& grid, std::int64_t number, const training::Estimate& estimate);

  // By falling tokens_per_s, with ties going to the lower number.
  const std::vector<Leader>& leaders() const { return leaders_; }
  std::vector<RankedPoint> ranking() const;

 private:
  std::vector<Leader>::const_iterator twin_of(const parallel::Grid& grid) const;

  SearchGoal goal_;
  std::vector<Leader> leaders_;
};

}  // namespace ranksweep::search
