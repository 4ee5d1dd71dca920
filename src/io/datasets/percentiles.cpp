#include "io/datasets/percentiles.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

#include "core/base/arithmetic.hpp"

namespace ranksweep::datasets {
namespace {

using Key = std::uint64_t;
constexpr Key kSignBit = Key{1} << 63U;

// Keys are in the order of their values.
Key key_of(double value) {
  const Key bits = std::bit_cast<Key>(value);
  return (bits & kSignBit) != 0 ? ~bits : bits | kSignBit;
}
double value_of(Key key) { return std::bit_cast<double>((key & kSignBit) != 0 ? key ^ kSignBit : ~key); }

using ValuesByRank = std::map<std::size_t, double>;

// The values whose keys are from `low` to `high`: `count` of them, above `below` others.
struct KeyRange {
  Key low = 0, high = 0;
  std::size_t below = 0, count = 0;
};

void pick_ranks(std::vector<double>& values, std::size_t below, ValuesByRank& wanted) {
  auto first = values.begin();
  for (auto entry = wanted.lower_bound(below); entry != wanted.lower_bound(below + values.size()); ++entry) {
    const auto nth = values.begin() + static_cast<std::ptrdiff_t>(entry->first - below);
    std::nth_element(first, nth, values.end());
    entry->second = *nth;
    first = nth + 1;
  }
}

// Counts the range into buckets, then copies only the buckets that hold a wanted rank. One too full is split again.
void select_ranks(const Series& values, const KeyRange& range, ValuesByRank& wanted) {
  constexpr std::size_t kMostCopied = std::size_t{1} << 20U;
  if (range.low == range.high) {
    for (auto& [rank, value] : wanted) {
      if (rank - range.below < range.count) value = value_of(range.low);
    }
    return;
  }
  const int bucket_bits = range.count > 100'000 ? 15 : 10;
  const Key span = range.high - range.low;
  const int shift = std::max(0, static_cast<int>(std::bit_width(span)) - bucket_bits);
  std::vector<std::size_t> counts((span >> shift) + 1);
  values.for_each([&counts, low = range.low, span, shift](double value) {
    if (const Key above = key_of(value) - low; above <= span) ++counts[above >> shift];
  });

  std::vector<int> slot_of(counts.size(), -1);
  std::vector<std::pair<std::size_t, std::vector<double>>> copies;
  std::size_t below = range.below;
  for (std::size_t bucket = 0; bucket < counts.size(); below += counts[bucket++]) {
    if (counts[bucket] == 0 || wanted.lower_bound(below) == wanted.lower_bound(below + counts[bucket])) continue;
    if (counts[bucket] > kMostCopied || shift == 0) {
      const Key low = range.low + (Key{bucket} << shift);
      select_ranks(values, {low, low + std::min(range.high - low, (Key{1} << shift) - 1), below, counts[bucket]},
                   wanted);
    } else {
      slot_of[bucket] = static_cast<int>(copies.size());
      copies.emplace_back(below, std::vector<double>()).second.reserve(counts[bucket]);
    }
  }
  if (copies.empty()) return;
  values.for_each([&, low = range.low, span, shift](double value) {
    const Key above = key_of(value) - low;
    if (above <= span && slot_of[above >> shift] >= 0) copies[slot_of[above >> shift]].second.push_back(value);
  });
  for (auto& [first_rank, copy] : copies) pick_ranks(copy, first_rank, wanted);
}

void find_ranks(const Series& values, ValuesByRank& wanted) {
  constexpr std::size_t kFewValues = 2048;
  if (values.size() <= kFewValues) {
    std::vector<double> copy;
    copy.reserve(values.size());
    values.for_each([&](double value) { copy.push_back(value); });
    pick_ranks(copy, 0, wanted);
    return;
  }
  Key low = UINT64_MAX;
  Key high = 0;
  values.for_each([&](double value) {
    low = std::min(low, key_of(value));
    high = std::max(high, key_of(value));
  });
  select_ranks(values, {low, high, 0, values.size()}, wanted);
}

}  // namespace

std::vector<double> percentiles_of(const Series& values, const std::vector<double>& percents) {
  std::vector<double> results(percents.size(), kUnknown);
  if (values.empty()) return results;
  const auto position = [&](double percent) { return percent / 100 * static_cast<double>(values.size() - 1); };
  ValuesByRank wanted;
  for (const double percent : percents) {
    wanted.try_emplace(static_cast<std::size_t>(std::floor(position(percent))));
    wanted.try_emplace(static_cast<std::size_t>(std::ceil(position(percent))));
  }
  find_ranks(values, wanted);
  for (std::size_t index = 0; index < percents.size(); ++index) {
    const double at = position(percents[index]);
    results[index] = std::lerp(wanted.at(static_cast<std::size_t>(std::floor(at))),
                               wanted.at(static_cast<std::size_t>(std::ceil(at))), at - std::floor(at));
  }
  return results;
}

double median_of(const Series& values) { return percentiles_of(values, {50})[0]; }

std::vector<std::int64_t> histogram_of(const Series& values, double low, double high, std::size_t bins) {
  std::vector<std::int64_t> counts(bins);
  const double scale = high > low ? static_cast<double>(bins) / (high - low) : 0;
  const double last = static_cast<double>(bins) - 1;
  values.for_each([&](double value) {
    const double bin = (value - low) * scale;
    ++counts[bin > 0 ? static_cast<std::size_t>(std::min(bin, last)) : 0];
  });
  return counts;
}

}  // namespace ranksweep::datasets
