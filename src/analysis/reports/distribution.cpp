#include "analysis/reports/distribution.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "analysis/reports/wording.hpp"
#include "io/datasets/moments.hpp"
#include "io/datasets/percentiles.hpp"
#include "io/text/errors.hpp"

namespace ranksweep::reports {
namespace {

constexpr std::int64_t kMostBins = 1000;

std::string percentile_key(double percent) { return fmt::format("p{}", percent); }

std::vector<format::TableColumn> summary_columns(const std::vector<double>& percents) {
  std::vector<format::TableColumn> columns{{"count", "", format::Style::commas}, {"mean"}, {"std"}, {"min"}};
  for (const double percent : percents) columns.push_back({percentile_key(percent)});
  columns.push_back({"max"});
  return columns;
}

std::vector<format::Value> summary_cells(const datasets::Series& values, const datasets::Moments& moments,
                                         const std::vector<double>& percents) {
  std::vector<format::Value> cells{moments.count, moments.mean(), moments.deviation(), moments.min};
  for (const double percentile : datasets::percentiles_of(values, percents)) cells.emplace_back(percentile);
  cells.emplace_back(moments.max);
  return cells;
}

std::string sparkline(const std::vector<std::int64_t>& counts) {
  constexpr std::array kLevels{"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  const std::int64_t most = std::ranges::max(counts);
  std::string line;
  for (const std::int64_t count : counts) line += count == 0 ? "·" : kLevels[(8 * count - 1) / most];
  return line;
}

ReportSection histogram_section(const std::vector<std::int64_t>& counts, const datasets::Moments& moments) {
  constexpr int kBarWidth = 40;
  ReportSection section{"Histogram", {{{"from"}, {"to"}, {"count", "", format::Style::commas}, {"bar", " "}}}};
  const double width = (moments.max - moments.min) / static_cast<double>(counts.size());
  const auto most = static_cast<double>(std::ranges::max(counts));
  // Enough decimals to tell neighbouring edges apart.
  const int decimals = static_cast<int>(std::clamp(1 - std::floor(std::log10(width)), 0.0, 17.0));
  const auto edge = [&](std::size_t bin) {
    return fmt::format("{:.{}f}", moments.min + width * static_cast<double>(bin), decimals);
  };
  for (std::size_t bin = 0; bin < counts.size(); ++bin) {
    const double share = std::max(static_cast<double>(counts[bin]) / most, counts[bin] > 0 ? 1.0 / 8 / kBarWidth : 0);
    section.table.rows.push_back({edge(bin), edge(bin + 1), counts[bin], format::bar(share, kBarWidth)});
  }
  return section;
}

std::vector<double> all_percents(const DistributionOptions& options) {
  if (options.bins > kMostBins) throw text::InputError(fmt::format("--bins: give at most {}", kMostBins));
  std::set<double> percents{50, 90, 95, 99};
  for (const double percent : options.percents) {
    if (!(percent >= 0 && percent <= 100))
      throw text::InputError(fmt::format("--percentiles: {} is not from 0 to 100", percent));
    percents.insert(percent);
  }
  return {percents.begin(), percents.end()};
}

}  // namespace

Report distribution_report(const std::vector<datasets::Dataset>& datasets, const DistributionOptions& options) {
  const std::vector<double> percents = all_percents(options);
  format::Table table{summary_columns(percents)};
  table.columns.insert(table.columns.begin(), {"name", name_heading(datasets)});
  table.columns.insert(
      table.columns.end(),
      {{"missing"}, {"lag1"}, {"tokens_per_s", "mean tokens/s", format::Style::commas}, {"column"}, {"unit"}});
  Report report{"Statistics of " + column_title(datasets[0])};
  std::vector<datasets::Moments> all_moments;
  std::vector<std::vector<std::int64_t>> histograms;
  format::Value::Array throughputs;
  std::vector<std::string> single;
  datasets::Series means;
  for (const datasets::Dataset& dataset : datasets) {
    const datasets::Moments& moments = all_moments.emplace_back(datasets::moments_of(dataset.values));
    const datasets::Moments rate = datasets::moments_of(dataset.throughput);
    std::vector<format::Value>& row = table.rows.emplace_back(summary_cells(dataset.values, moments, percents));
    row.insert(row.begin(), dataset.name);
    row.insert(row.end(), {dataset.missing, dataset.in_time_order ? moments.lag1 : kUnknown, rate.mean(),
                           dataset.column, dataset.unit});
    const format::Table rates{summary_columns(percents), {summary_cells(dataset.throughput, rate, percents)}};
    throughputs.push_back(rate.count > 0 ? std::get<format::Value::Array>(format::to_value(rates).data)[0]
                                         : format::Value());
    const bool drawn = options.bins > 0 && moments.max > moments.min && std::isfinite(moments.max - moments.min);
    histograms.push_back(drawn ? datasets::histogram_of(dataset.values, moments.min, moments.max, options.bins)
                               : std::vector<std::int64_t>());
    if (moments.count == 1) single.push_back(dataset.label());
    if (!std::isfinite(moments.squares))
      report.notes.push_back(dataset.label() + ": the values are too large to square");
    if (std::isfinite(moments.mean())) means.push_back(moments.mean());
  }
  if (!single.empty()) report.notes.push_back("one value has no standard deviation: " + name_list(single));

  format::Value::Array objects = datasets_json(table, datasets);
  for (std::size_t row = 0; row < objects.size(); ++row) {
    auto& members = std::get<format::Value::Object>(objects[row].data);
    members.emplace_back("throughput", throughputs[row]);
    members.emplace_back("histogram", format::Value::Array(histograms[row].begin(), histograms[row].end()));
  }
  report.json = {{"column", datasets[0].column}, {"unit", datasets[0].unit}, {"datasets", objects}};
  report.csv = table;

  std::vector<std::string> shown{"name", "count", "mean", "std", "min"};
  for (const double percent : options.percents) shown.push_back(percentile_key(percent));
  shown.emplace_back("max");
  if (std::ranges::any_of(datasets, &datasets::Dataset::missing)) shown.emplace_back("missing");
  if (std::ranges::any_of(datasets,
                          [](const datasets::Dataset& one) { return !one.throughput.empty() && !one.is_rate; })) {
    shown.emplace_back("tokens_per_s");
  }
  table = select_columns(table, shown);
  const bool sparklines = datasets.size() > 1 && options.bins > 0;
  if (sparklines) table.columns.push_back({"histogram", "from min to max"});
  const double usual_mean = datasets::median_of(means);
  std::vector<double> distances;
  for (std::size_t row = 0; row < datasets.size(); ++row) {
    if (sparklines) table.rows[row].emplace_back(histograms[row].empty() ? "" : sparkline(histograms[row]));
    distances.push_back(std::abs(all_moments[row].mean() - usual_mean));
  }
  report.sections.push_back(
      worst_rows(column_title(datasets[0]), table, distances, options.top, "whose means are farthest from the usual"));
  if (!sparklines && !histograms[0].empty())
    report.sections.push_back(histogram_section(histograms[0], all_moments[0]));
  return report;
}

}  // namespace ranksweep::reports
