#include "analysis/stats/pair_tests.hpp"

#include <algorithm>
#include <unordered_map>

#include "analysis/stats/distributions.hpp"

namespace ranksweep::stats {
namespace {

// All but the p-values, which cost a hundred times more.
PairTest pair_statistics(std::span<const datasets::Moments> groups, std::size_t first, std::size_t second,
                         bool pooled) {
  const datasets::Moments& a = groups[first];
  const datasets::Moments& b = groups[second];
  const auto count_a = static_cast<double>(a.count);
  const auto count_b = static_cast<double>(b.count);
  PairTest pair{first, second, a.mean_minus(b)};
  double df = count_a + count_b - 2;
  double variance = 0;
  if (pooled) {
    variance = (a.squares + b.squares) / df * (1 / count_a + 1 / count_b);
  } else {
    const double part_a = a.variance() / count_a;
    variance = part_a + b.variance() / count_b;
    const double share = part_a / variance;
    df = 1 / (share * share / (count_a - 1) + (1 - share) * (1 - share) / (count_b - 1));
  }
  if (!(variance > 0) || !std::isfinite(variance)) return pair;
  pair.df = df;
  pair.t = pair.difference / std::sqrt(variance);
  pair.cohens_d = pair.difference / std::sqrt((a.squares / count_a + b.squares / count_b) / 2);
  return pair;
}

// Decides p < `level` from critical values at nearby degrees of freedom, and computes p only when t is between them.
class QuickVerdict {
 public:
  explicit QuickVerdict(double level) : level_(level) {}

  bool significant(const PairTest& pair) {
    const int step = static_cast<int>(std::log2(pair.df) * kStepsPerDoubling);
    if (step != step_) {
      step_ = step;
      surely_ = critical(step) * (1 + kMargin);
      surely_not_ = critical(step + 1) * (1 - kMargin);
    }
    const double size = std::abs(pair.t);
    return size > surely_ || (size > surely_not_ && t_two_tails(size, pair.df) < level_);
  }

 private:
  static constexpr double kStepsPerDoubling = 16;
  static constexpr double kMargin = 1e-9;

  double critical(int step) {
    const auto [entry, is_new] = critical_.try_emplace(step);
    if (is_new) entry->second = t_critical(level_, std::exp2(step / kStepsPerDoubling));
    return entry->second;
  }

  double level_;
  int step_ = -1;
  double surely_ = 0, surely_not_ = 0;
  std::unordered_map<int, double> critical_;
};

bool is_worse_pair(const PairTest& left, const PairTest& right) {
  const auto badness = [](const PairTest& pair) {
    // Two constant groups that differ have no test, but no pair differs more clearly.
    const double untested = pair.difference != 0 ? INFINITY : 0;
    return std::tuple(pair.significant, std::isnan(pair.t) ? untested : std::abs(pair.cohens_d),
                      std::abs(pair.difference), ~pair.a, ~pair.b);
  };
  return badness(left) > badness(right);
}

}  // namespace

PairTests test_pairs(std::span<const datasets::Moments> groups, bool pooled, double alpha, std::size_t most_listed) {
  PairTests tests;
  const std::size_t total = groups.size() * (groups.size() - 1) / 2;
  tests.total = static_cast<std::int64_t>(total);
  QuickVerdict verdict(alpha / static_cast<double>(total));
  std::vector<PairTest>& listed = tests.listed;
  for (std::size_t first = 0; first < groups.size(); ++first) {
    for (std::size_t second = first + 1; second < groups.size(); ++second) {
      PairTest pair = pair_statistics(groups, first, second, pooled);
      pair.significant = !std::isnan(pair.t) && verdict.significant(pair);
      tests.significant += pair.significant ? 1 : 0;
      tests.untestable += std::isnan(pair.t) ? 1 : 0;
      if (listed.size() < most_listed) {
        listed.push_back(pair);
        if (total > most_listed) std::ranges::push_heap(listed, is_worse_pair);
      } else if (!listed.empty() && is_worse_pair(pair, listed.front())) {
        std::ranges::pop_heap(listed, is_worse_pair);
        listed.back() = pair;
        std::ranges::push_heap(listed, is_worse_pair);
      }
    }
  }
  if (total > most_listed) std::ranges::sort_heap(listed, is_worse_pair);
  for (PairTest& pair : listed) {
    if (std::isnan(pair.t)) continue;
    pair.p = t_two_tails(pair.t, pair.df);
    pair.p_adjusted = std::min(1.0, pair.p * static_cast<double>(total));
  }
  return tests;
}

}  // namespace ranksweep::stats
