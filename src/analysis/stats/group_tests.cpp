#include "analysis/stats/group_tests.hpp"

#include <algorithm>
#include <boost/sort/pdqsort/pdqsort.hpp>

#include "analysis/stats/distributions.hpp"
#include "io/datasets/percentiles.hpp"

namespace ranksweep::stats {
namespace {

const char* const kOneGroup = "there is only one dataset";

TestResult f_test(double statistic, double df, double df_within) {
  if (!std::isfinite(statistic)) return {.why_not = "the values are too large to square"};
  return {statistic, f_upper_tail(statistic, df, df_within), df, df_within};
}

// The weighted sum of the means' squared distances from their weighted mean.
template <typename Weight>
double spread_of_means(std::span<const datasets::Moments> groups, Weight weight) {
  datasets::CompensatedSum weights;
  datasets::CompensatedSum sum;
  for (const datasets::Moments& group : groups) {
    weights.add(weight(group));
    sum.add(weight(group) * group.mean_minus(groups[0]));
  }
  datasets::CompensatedSum spread;
  for (const datasets::Moments& group : groups) {
    const double distance = group.mean_minus(groups[0]) - sum.value() / weights.value();
    spread.add(weight(group) * distance * distance);
  }
  return spread.value();
}

// Hands out ranks in ascending order of value, measured from the middle rank.
struct RankSums {
  double total = 0;
  std::vector<double> sums;
  double ranked = 0;
  double untied = 0;  // n^3 less the sum of t^3 over the runs of t equal values, built up so that nothing cancels

  double rank_of_run(double length) {
    const double rank = ranked + (length - total) / 2;
    untied += 3 * ranked * length * (ranked + length);
    ranked += length;
    return rank;
  }
};

// Values that cut the whole into slices of about `most_held`, the last being infinite.
std::vector<double> slice_ends(std::span<const datasets::Series* const> groups, std::size_t total,
                               std::size_t most_held) {
  constexpr std::size_t kSamplesPerSlice = 256;
  std::vector<double> sample;
  if (total > most_held) {
    const std::size_t stride = most_held / kSamplesPerSlice + 1;
    std::size_t at = 0;
    for (const datasets::Series* group : groups) {
      for (; at < group->size(); at += stride) sample.push_back((*group)[at]);
      at -= group->size();
    }
    std::ranges::sort(sample);
  }
  std::vector<double> ends;
  const std::size_t slices = ceil_div(total, most_held);
  for (std::size_t slice = 1; slice < slices; ++slice) ends.push_back(sample[slice * sample.size() / slices]);
  ends.push_back(INFINITY);
  ends.erase(std::unique(ends.begin(), ends.end()), ends.end());
  return ends;
}

// Ranks the values above `low` and up to `high`. Those equal to `high` may be very many, and are only counted.
void rank_slice(std::span<const datasets::Series* const> groups, double low, double high, RankSums& ranks) {
  struct Entry {
    double value;
    std::size_t group;
  };
  std::vector<Entry> entries;
  std::vector<double> at_high(groups.size());
  double all_at_high = 0;
  for (std::size_t group = 0; group < groups.size(); ++group) {
    groups[group]->for_each([&](double value) {
      if (std::min(value - low, high - value) > 0) entries.push_back({value, group});
      if (value == high) ++at_high[group];
    });
    all_at_high += at_high[group];
  }
  boost::sort::pdqsort_branchless(entries.begin(), entries.end(),
                                  [](const Entry& left, const Entry& right) { return left.value < right.value; });
  for (std::size_t first = 0, end = 0; first < entries.size();) {
    while (end < entries.size() && entries[end].value == entries[first].value) ++end;
    const double rank = ranks.rank_of_run(static_cast<double>(end - first));
    for (; first < end; ++first) ranks.sums[entries[first].group] += rank;
  }
  const double rank = ranks.rank_of_run(all_at_high);
  for (std::size_t group = 0; group < groups.size(); ++group) ranks.sums[group] += rank * at_high[group];
}

}  // namespace

TestResult anova_of(std::span<const datasets::Moments> groups) {
  if (groups.size() < 2) return {.why_not = kOneGroup};
  datasets::CompensatedSum within;
  double df_within = 0;
  for (const datasets::Moments& group : groups) {
    within.add(group.squares);
    df_within += static_cast<double>(group.count - 1);
  }
  if (df_within == 0) return {.why_not = "each dataset has only one value"};
  if (within.value() == 0) return {.why_not = "the values do not vary within any dataset"};
  const auto df = static_cast<double>(groups.size() - 1);
  const double between =
      spread_of_means(groups, [](const datasets::Moments& group) { return static_cast<double>(group.count); });
  return f_test((between / df) / (within.value() / df_within), df, df_within);
}

TestResult welch_anova_of(std::span<const datasets::Moments> groups) {
  if (groups.size() < 2) return {.why_not = kOneGroup};
  const auto weight = [](const datasets::Moments& group) {
    return static_cast<double>(group.count) / group.variance();
  };
  double weights = 0;
  for (const datasets::Moments& group : groups) {
    if (group.count < 2) return {.why_not = "a dataset has only one value"};
    if (group.squares == 0) return {.why_not = "the values of a dataset do not vary"};
    weights += weight(group);
  }
  double doubt = 0;
  for (const datasets::Moments& group : groups) {
    doubt += std::pow(1 - weight(group) / weights, 2) / static_cast<double>(group.count - 1);
  }
  const auto count = static_cast<double>(groups.size());
  const double correction = 1 + 2 * (count - 2) / (count * count - 1) * doubt;
  return f_test(spread_of_means(groups, weight) / (count - 1) / correction, count - 1,
                (count * count - 1) / (3 * doubt));
}

TestResult levene_of(std::span<const datasets::Series* const> groups) {
  if (groups.size() < 2) return {.why_not = kOneGroup};
  if (std::ranges::all_of(groups, [](const datasets::Series* group) { return group->size() < 3; })) {
    return {.why_not = "no dataset has three values"};
  }
  std::vector<datasets::Moments> distances;
  for (const datasets::Series* group : groups)
    distances.push_back(datasets::moments_of_distances(*group, datasets::median_of(*group)));
  if (std::ranges::all_of(distances, [](const datasets::Moments& group) { return group.squares == 0; })) {
    return {.why_not = "the distances from the median do not vary within any dataset"};
  }
  return anova_of(distances);
}

TestResult kruskal_of(std::span<const datasets::Series* const> groups, std::size_t most_held) {
  if (groups.size() < 2) return {.why_not = kOneGroup};
  std::size_t total = 0;
  for (const datasets::Series* group : groups) total += group->size();
  if (total == groups.size()) return {.why_not = "each dataset has only one value"};
  RankSums ranks{static_cast<double>(total), std::vector<double>(groups.size())};
  double low = -INFINITY;
  for (const double high : slice_ends(groups, total, most_held)) {
    rank_slice(groups, low, high, ranks);
    low = high;
  }
  if (ranks.untied == 0) return {.why_not = "all the values are equal"};
  double spread = 0;
  for (std::size_t group = 0; group < groups.size(); ++group) {
    spread += ranks.sums[group] * ranks.sums[group] / static_cast<double>(groups[group]->size());
  }
  const double statistic = 12 * (ranks.total - 1) * spread / ranks.untied;
  const auto df = static_cast<double>(groups.size() - 1);
  return {statistic, chi_squared_upper_tail(statistic, df), df};
}

}  // namespace ranksweep::stats
