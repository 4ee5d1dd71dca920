// How evenly something is shared, from one figure for each party.
#pragma once

#include <string>
#include <vector>

#include "core/base/arithmetic.hpp"

namespace ranksweep::stats {

// A figure that is not defined is NaN, and `why_not` says why.
struct Fairness {
  double cv = kUnknown;         // standard deviation over mean, dividing by the count
  double cv_sample = kUnknown;  // dividing by the count less one
  std::string rating;           // excellent, good, moderate or poor; empty without a CV
  double gini = kUnknown;
  double jain = kUnknown;
  double max_min_ratio = kUnknown;
  double max_deviation_pct = kUnknown;
  std::string why_not;
};

Fairness fairness_of(std::vector<double> shares);

}  // namespace ranksweep::stats
