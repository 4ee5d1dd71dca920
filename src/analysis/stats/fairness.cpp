#include "analysis/stats/fairness.hpp"

#include <algorithm>

#include "io/datasets/moments.hpp"

namespace ranksweep::stats {

Fairness fairness_of(std::vector<double> shares) {
  if (shares.size() < 2) return {.why_not = "there is only one dataset, and fairness compares two or more"};
  if (!std::ranges::all_of(shares, [](double share) { return share >= 0 && std::isfinite(share); })) {
    return {.why_not = "a mean is negative or too large, and these figures compare shares of a whole"};
  }
  std::ranges::sort(shares);
  if (shares.back() == 0) return {.why_not = "every mean is zero, so nothing is shared"};

  const auto count = static_cast<double>(shares.size());
  datasets::Series series;
  datasets::CompensatedSum weighted;
  for (const double share : shares) {
    series.push_back(share);
    // The weights add up to zero, so the smallest share may be taken off each, and equal shares give exactly 0.
    weighted.add((2 * static_cast<double>(series.size()) - count - 1) * (share - shares.front()));
  }
  const datasets::Moments moments = datasets::moments_of(series);
  const double mean = moments.mean();
  Fairness result;
  result.cv = std::sqrt(moments.squares / count) / mean;
  result.cv_sample = moments.deviation() / mean;
  result.rating = result.cv < 0.05 ? "excellent" : result.cv < 0.10 ? "good" : result.cv < 0.20 ? "moderate" : "poor";
  result.gini = weighted.value() / (count * count * mean);
  result.jain = 1 / (1 + result.cv * result.cv);
  result.max_deviation_pct = 100 * std::max(moments.max - mean, mean - moments.min) / mean;
  if (moments.min > 0) {
    result.max_min_ratio = moments.max / moments.min;
  } else {
    result.why_not = "the smallest mean is zero, so there is no ratio of the largest to it";
  }
  return result;
}

}  // namespace ranksweep::stats
