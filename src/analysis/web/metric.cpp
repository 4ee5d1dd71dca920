#include "analysis/web/metric.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "analysis/web/page_values.hpp"
#include "io/datasets/moments.hpp"
#include "io/datasets/percentiles.hpp"

namespace ranksweep::web {
namespace {

// Where most values lie. Charts keep to that when a few far values would squeeze it into a corner.
struct ValueRange {
  double min = 0, p1 = 0, p99 = 0, max = 0;

  bool has_tails() const { return p99 > p1 && max - min > 4 * (p99 - p1); }
  double low() const { return has_tails() ? p1 : min; }
  double high() const { return has_tails() ? p99 : max; }
};

format::Value histogram_value(const datasets::Series& values, const ValueRange& range, std::size_t bins) {
  const format::Value counts = range.min == range.max
                                   ? format::Value(format::Value::Array{values.size()})
                                   : array_value(datasets::histogram_of(values, range.low(), range.high(), bins));
  return format::Value::Object{
      {"low", range.low()}, {"high", range.high()}, {"counts", counts}, {"has_tails", range.has_tails()}};
}

// A Gaussian kernel with Scott's bandwidth, over finely binned values. Null when they do not vary.
format::Value density_value(const datasets::Series& values, const datasets::Moments& moments, const ValueRange& shown) {
  constexpr std::size_t kFineBins = 8192, kCurvePoints = 200;
  if (!(moments.max > moments.min)) return {};
  const auto count = static_cast<double>(moments.count);
  const double range = moments.max - moments.min;
  // A narrower kernel could fall between the curve's points, or between the bins.
  const double bandwidth = std::max(
      {moments.deviation() * std::pow(count, -0.2), (shown.high() - shown.low()) / kCurvePoints, range / kFineBins});
  const std::vector<std::int64_t> counts = datasets::histogram_of(values, moments.min, moments.max, kFineBins);
  const double low = std::max(shown.low() - 3 * bandwidth, moments.min < 0 ? -HUGE_VAL : 0.0);
  const double high = shown.high() + 3 * bandwidth;
  format::Value::Array curve;
  for (std::size_t point = 0; point < kCurvePoints; ++point) {
    const double offset = (low - moments.min) + (high - low) * point / (kCurvePoints - 1);
    double sum = 0;
    for (std::size_t bin = 0; bin < kFineBins; ++bin) {
      if (counts[bin] == 0) continue;
      const double distance = (offset - range * (bin + 0.5) / kFineBins) / bandwidth;
      sum += counts[bin] * std::exp(-0.5 * distance * distance);
    }
    curve.push_back(rounded_value(sum / (count * bandwidth * std::sqrt(2 * std::numbers::pi)), 4));
  }
  return format::Value::Object{{"low", low}, {"high", high}, {"curve", curve}};
}

// Tukey's whiskers. Outliers that would share a pixel are shown once.
void add_box(const datasets::Series& values, const datasets::Moments& moments, const std::vector<double>& quartiles,
             format::Value::Object& into) {
  constexpr std::size_t kOutlierPlaces = 400;
  const double reach = 1.5 * (quartiles[2] - quartiles[0]);
  double low = quartiles[0], high = quartiles[2];
  std::int64_t beyond = 0;
  std::vector<double> places(kOutlierPlaces + 1, kUnknown);
  values.for_each([&](double value) {
    if (value >= quartiles[0] - reach && value <= quartiles[2] + reach) {
      low = std::min(low, value);
      high = std::max(high, value);
      return;
    }
    ++beyond;
    const double share =
        (value / 2 - moments.min / 2) / (moments.max / 2 - moments.min / 2);  // Halves cannot overflow.
    places[static_cast<std::size_t>(kOutlierPlaces * std::fmin(share, 1))] = value;
  });
  std::erase_if(places, [](double place) { return std::isnan(place); });
  into.emplace_back("quartiles", array_value(quartiles));
  into.emplace_back("whiskers", format::Value::Array{low, high});
  into.emplace_back("outliers", array_value(places));
  into.emplace_back("outlier_count", beyond);
}

}  // namespace

format::Value metric_value(const std::string& column, const std::string& unit, const std::vector<NamedSeries>& series,
                           std::size_t bins) {
  std::vector<datasets::Moments> moments;
  std::vector<std::vector<double>> all_percentiles;
  ValueRange shared{HUGE_VAL, HUGE_VAL, -HUGE_VAL, -HUGE_VAL};
  for (const NamedSeries& each : series) {
    const datasets::Moments& own = moments.emplace_back(datasets::moments_of(*each.values));
    const auto& percentiles =
        all_percentiles.emplace_back(datasets::percentiles_of(*each.values, {25, 50, 75, 90, 95, 99, 1}));
    shared = {std::min(shared.min, own.min), std::min(shared.p1, percentiles[6]), std::max(shared.p99, percentiles[5]),
              std::max(shared.max, own.max)};
  }

  format::Value::Array datasets;
  for (std::size_t index = 0; index < series.size(); ++index) {
    const datasets::Series& values = *series[index].values;
    const datasets::Moments& own = moments[index];
    const std::vector<double>& percentiles = all_percentiles[index];
    const ValueRange range{own.min, percentiles[6], percentiles[5], own.max};
    format::Value::Object dataset{{"name", series[index].name},
                                  {"count", own.count},
                                  {"mean", own.mean()},
                                  {"std", own.deviation()},
                                  {"min", own.min},
                                  {"max", own.max},
                                  {"p50", percentiles[1]},
                                  {"p90", percentiles[3]},
                                  {"p95", percentiles[4]},
                                  {"p99", percentiles[5]},
                                  {"histogram", histogram_value(values, range, bins)},
                                  {"shared_histogram", histogram_value(values, shared, bins)},
                                  {"density", density_value(values, own, range)}};
    add_box(values, own, {percentiles.begin(), percentiles.begin() + 3}, dataset);
    datasets.emplace_back(std::move(dataset));
  }
  return format::Value::Object{{"column", column}, {"unit", unit}, {"datasets", std::move(datasets)}};
}

format::Value line_value(const datasets::Series& values, const std::function<double(std::size_t)>& number_of) {
  constexpr std::size_t kMostStretches = 500;
  const std::size_t stretch = 1 + values.size() / kMostStretches;
  format::Value::Array runs;
  const auto add = [&](std::size_t index) {
    runs.insert(runs.end(), {rounded_value(number_of(index)), rounded_value(values[index])});
  };
  add(0);
  for (std::size_t start = 1; start < values.size(); start += stretch) {
    std::size_t least = start, most = start;
    for (std::size_t index = start; index < std::min(values.size(), start + stretch); ++index) {
      if (values[index] < values[least]) least = index;
      if (values[index] > values[most]) most = index;
    }
    add(std::min(least, most));
    if (least != most) add(std::max(least, most));
  }
  return runs;
}

}  // namespace ranksweep::web
