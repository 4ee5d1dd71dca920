#include "core/accuracy/range.hpp"

#include <cmath>
#include <map>
#include <tuple>

namespace ranksweep::accuracy {
namespace {

using hardware::KnownRun;

constexpr double kHeldShare = 0.8;
// For each unit of distance from the nearest run.
constexpr double kGrowth = 0.15;
constexpr std::size_t kNamedRuns = 3;
constexpr double kRepeat = 0.45;  // a distance
// A run of one's own cluster bears on jobs within this distance.
constexpr double kOwnReach = 2;
// Against one's own runs, the published range counts as this many.
constexpr double kPublishedWeight = 2;
// Four in five errors of a Laplace distribution lie within ln 5 times their mean size.
constexpr double kWidthOverMean = 1.609;
// Repeats of one job differ by about this.
constexpr double kLeastWidth = 0.02;

double growth(double nearest) { return 1 + kGrowth * nearest; }

bool has_experts(const KnownRun& run) { return run.traits.has(hardware::Trait::experts); }

std::vector<std::string> unmeasured_parts(const KnownRun& job, const std::vector<NearRun>& runs) {
  std::vector<std::string> parts;
  const auto check = [&](const std::string& part, const auto& shares) {
    if (std::ranges::none_of(runs, [&](const NearRun& near) { return shares(*near.run); })) parts.push_back(part);
  };
  check(job.device + " with " + std::string(name_of(job.stack)),
        [&](const KnownRun& run) { return run.device == job.device && run.stack == job.stack; });
  check(std::string(name_of(job.dtype)), [&](const KnownRun& run) { return run.dtype == job.dtype; });
  for (const auto& [trait, words] :
       {std::pair(hardware::Trait::mixed, "a mixed cluster"), {hardware::Trait::hybrid_sharded, "hybrid sharding"}}) {
    if (job.traits.has(trait)) check(words, [wanted = trait](const KnownRun& run) { return run.traits.has(wanted); });
  }
  return parts;
}

struct Weighted {
  double value = 0;
  double weight = 0;
};

// The shortest interval that has the prediction inside it and holds `kHeldShare` of the weight. Misses are skewed,
// since a run can be far slower than the model but never far faster, so equal tails would make it longer.
std::pair<double, double> shortest_interval(std::vector<Weighted> misses) {
  std::ranges::sort(misses, {}, &Weighted::value);
  double wanted = 0;
  for (const Weighted& each : misses) wanted += kHeldShare * each.weight;
  double low = std::min(-kLeastWidth, misses.front().value);
  double high = std::max(kLeastWidth, misses.back().value);
  double held = 0;
  auto end = misses.begin();
  for (const Weighted& first : misses) {
    while (held < wanted && end != misses.end()) held += (end++)->weight;
    if (held < wanted) break;
    const double from = std::min(-kLeastWidth, first.value);
    const double to = std::max(kLeastWidth, std::prev(end)->value);
    if (to - from < high - low) std::tie(low, high) = std::pair(from, to);
    held -= first.weight;
  }
  return {low, high};
}

// Each run's log of measured over predicted, as if it had been just like a run of another source.
std::vector<Weighted> scaled_misses(std::span<const KnownRun> runs, bool of_experts) {
  const std::vector<KnownRun> known = thinned(runs);
  std::map<std::string, int> sizes;
  for (const KnownRun& run : runs) sizes[run.source] += has_experts(run) == of_experts ? 1 : 0;
  std::vector<Weighted> misses;
  for (const KnownRun& run : runs) {
    double nearest = kUnknown;
    for (const KnownRun& other : known) {
      if (other.source != run.source) nearest = std::fmin(nearest, distance(run, other));
    }
    if (has_experts(run) == of_experts && !std::isnan(nearest))
      misses.push_back({-std::log1p(run.held_out_error) / growth(nearest), 1.0 / sizes[run.source]});
  }
  return misses;
}

}  // namespace

Range range_of(const KnownRun& job, const hardware::TrackRecord& published, const hardware::TrackRecord& own) {
  const hardware::TrackRecord& broad = own.widths ? own : published;
  const hardware::RangeWidths widths = broad.widths.value_or(hardware::RangeWidths{});
  Range range;
  double nearest = kUnknown;
  for (const KnownRun& run : broad.runs) {
    range.nearest.push_back({&run, distance(job, run)});
    nearest = std::fmin(nearest, range.nearest.back().distance);
  }
  double weight = 0;
  double weighted_widths = 0;
  for (const KnownRun& run : own.widths ? std::span<const KnownRun>() : own.runs) {
    range.nearest.push_back({&run, distance(job, run)});
    const double bearing = std::max(0.0, 1 - range.nearest.back().distance / kOwnReach);
    weight += bearing * bearing;
    weighted_widths += bearing * bearing *
                       std::max(kLeastWidth, kWidthOverMean * std::abs(std::log1p(run.held_out_error))) *
                       growth(range.nearest.back().distance);
  }
  const double all = kPublishedWeight + weight;
  const double scale = growth(nearest) * kPublishedWeight / all;
  range.own_share = weight / all;
  range.low = std::exp(scale * (has_experts(job) ? widths.experts_low : widths.dense_low) - weighted_widths / all);
  range.high = std::exp(scale * (has_experts(job) ? widths.experts_high : widths.dense_high) + weighted_widths / all);
  range.unmeasured = unmeasured_parts(job, range.nearest);
  const std::size_t named = std::min(kNamedRuns, range.nearest.size());
  for (auto place = range.nearest.begin(); place != range.nearest.begin() + named; ++place) {
    const auto next = std::ranges::min_element(place, range.nearest.end(), {}, &NearRun::distance);
    std::rotate(place, next, next + 1);  // Runs that are equally near keep their order.
  }
  range.nearest.resize(named);
  return range;
}

std::vector<KnownRun> thinned(std::span<const KnownRun> runs) {
  std::vector<KnownRun> kept;
  for (const KnownRun& run : runs) {
    const auto is_repeated = [&](const KnownRun& other) {
      return other.source == run.source && distance(run, other) < kRepeat;
    };
    if (std::ranges::none_of(kept, is_repeated)) kept.push_back(run);
  }
  return kept;
}

std::optional<hardware::RangeWidths> fit_widths(std::span<const KnownRun> runs) {
  std::vector<Weighted> dense = scaled_misses(runs, false);
  std::vector<Weighted> experts = scaled_misses(runs, true);
  if (dense.empty() && experts.empty()) return std::nullopt;
  if (dense.empty()) dense = experts;
  if (experts.empty()) experts = dense;
  hardware::RangeWidths widths;
  std::tie(widths.dense_low, widths.dense_high) = shortest_interval(dense);
  std::tie(widths.experts_low, widths.experts_high) = shortest_interval(experts);
  return widths;
}

}  // namespace ranksweep::accuracy
