#include <fmt/core.h>

#include <algorithm>

#include "analysis/reports/distribution.hpp"
#include "analysis/reports/fairness_report.hpp"
#include "analysis/reports/hogging.hpp"
#include "analysis/reports/significance.hpp"
#include "analysis/reports/tenancy.hpp"
#include "analysis/web/metric.hpp"
#include "analysis/web/page_values.hpp"
#include "analysis/web/views.hpp"
#include "core/base/enum_names.hpp"
#include "io/text/errors.hpp"
#include "io/text/text.hpp"

namespace ranksweep::web {
namespace {

constexpr std::size_t kMostCharted = 40;
constexpr std::size_t kMostPaired = 2000;  // beyond it, the pairs would take longer than the rest of the page
using Charted = std::vector<std::size_t>;  // positions among the datasets, ascending

// All of them, or those with the lowest and the highest means.
Charted charted_datasets(const std::vector<datasets::Dataset>& datasets) {
  std::vector<std::pair<double, std::size_t>> by_mean;
  by_mean.reserve(datasets.size());
  for (const datasets::Dataset& dataset : datasets)
    by_mean.emplace_back(datasets::moments_of(dataset.values).mean(), by_mean.size());
  std::ranges::sort(by_mean);
  if (by_mean.size() > kMostCharted)
    by_mean.erase(by_mean.begin() + kMostCharted / 2, by_mean.end() - kMostCharted / 2);
  Charted charted;
  for (const auto& [mean, position] : by_mean) charted.push_back(position);
  std::ranges::sort(charted);
  return charted;
}

std::string charted_remark(std::size_t datasets) {
  if (datasets <= kMostCharted) return "";
  return fmt::format(
      "Of {} datasets, the charts show the {} with the lowest means and the {} with the highest. "
      "Verdicts and tests use them all{}.",
      text::with_commas(static_cast<std::int64_t>(datasets)), kMostCharted / 2, kMostCharted / 2,
      datasets > kMostPaired ? ", but only the charted pairs are tested; 'ranksweep-report significance' tests the rest"
                             : "");
}

std::vector<NamedSeries> series_of(const std::vector<datasets::Dataset>& datasets, const Charted& charted,
                                   datasets::Series datasets::Dataset::* member) {
  std::vector<NamedSeries> series;
  for (const std::size_t position : charted) {
    const datasets::Dataset& dataset = datasets[position];
    if (!(dataset.*member).empty()) series.push_back({dataset.label(), &(dataset.*member)});
  }
  return series;
}

format::Value values_metric(const std::vector<datasets::Dataset>& datasets, const Charted& charted, std::size_t bins) {
  return metric_value(datasets[0].column, datasets[0].unit, series_of(datasets, charted, &datasets::Dataset::values),
                      bins);
}

// Bonferroni's correction is for every pair, also those that are not charted.
format::Value pairs_value(const reports::Significance& tests, const Charted& charted) {
  std::vector<datasets::Moments> groups;
  for (const std::size_t position : charted) groups.push_back(tests.groups[position]);
  const auto count = static_cast<double>(tests.groups.size());
  format::Value::Array pairs;
  for (const stats::PairTest& pair : stats::test_pairs(groups, tests.equal_variances, tests.alpha, SIZE_MAX).listed) {
    const double adjusted = std::min(pair.p * (count * (count - 1) / 2), 1.0);
    pairs.emplace_back(
        format::Value::Object{{"a", pair.a}, {"b", pair.b}, {"p_adjusted", adjusted}, {"cohens_d", pair.cohens_d}});
  }
  return pairs;
}

// The tenants' total for each iteration, beside what their baselines made alone.
format::Value throughput_value(const reports::SharedRun& run, const Charted& charted, std::size_t bins) {
  const auto lacks_it = [](const datasets::Dataset& tenant) { return tenant.throughput.empty(); };
  if (std::ranges::any_of(run.tenants, lacks_it)) return {};
  const reports::Tenancy tenancy = reports::tenancy_of(run);
  std::vector<NamedSeries> series{{"Shared, in total", &tenancy.totals}};
  format::Value::Array tenants;
  for (const std::size_t position : charted) {
    const reports::Baseline& solo = run.solo[position];
    tenants.emplace_back(format::Value::Object{{"shared", tenancy.shared[position]}, {"solo", solo.mean_throughput}});
    if (std::ranges::count(series, solo.throughput.get(), &NamedSeries::values) == 0)
      series.push_back({"Solo: " + solo.about.label(), solo.throughput.get()});
  }
  return format::Value::Object{{"report", report_value(reports::tenancy_report(run, tenancy))},
                               {"metric", metric_value("throughput", "tokens/s", series, bins)},
                               {"tenants", tenants},
                               {"summed", tenancy.summed_rate},
                               {"solo", tenancy.solo_rate},
                               {"wall", tenancy.wall_rate},
                               {"in_turn", tenancy.in_turn_rate}};
}

format::Value sharing_value(const reports::SharedRun& run, const Charted& charted, const HtmlOptions& options) {
  const reports::Hogging hogging = reports::hogging_of(run, options.threshold);
  format::Value::Array tenants;
  for (const std::size_t position : charted) {
    const reports::TenantSlowdown& judged = hogging.judged()[position];
    tenants.emplace_back(format::Value::Object{{"shared", hogging.tenants[position].shared_mean},
                                               {"solo", run.solo[position].mean},
                                               {"slowdown", judged.slowdown},
                                               {"verdict", name_of(judged.relative_verdict)}});
  }
  return format::Value::Object{{"tenants", tenants},
                               {"mean_slowdown", hogging.judged()[0].mean_slowdown()},
                               {"in_overlap", !hogging.overlap.empty()},
                               {"threshold", options.threshold},
                               {"hogging", report_value(reports::hogging_report(run, hogging))},
                               {"throughput", throughput_value(run, charted, options.bins)}};
}

format::Value fairness_view(const reports::SharedRun& run, const HtmlOptions& options) {
  const Charted charted = charted_datasets(run.tenants);
  const reports::Significance tests = run.tenants.size() > kMostPaired
                                          ? reports::overall_significance_of(run.tenants, options.alpha)
                                          : reports::significance_of(run.tenants, options.alpha);
  return format::Value::Object{{"view", "fairness"},
                               {"metric", values_metric(run.tenants, charted, 1)},
                               {"reduction", charted_remark(run.tenants.size())},
                               {"fairness", report_value(reports::fairness_report(run))},
                               {"significance", report_value(reports::significance_report(run.tenants, tests))},
                               {"alpha", tests.alpha},
                               {"pairs", pairs_value(tests, charted)},
                               {"sharing", run.solo.empty() ? format::Value() : sharing_value(run, charted, options)}};
}

format::Value per_core_view(const std::vector<std::string>& inputs, const datasets::InputOptions& input,
                            const reports::PerCoreOptions& options, datasets::Notes& notes) {
  const std::vector<reports::TrainingRun> runs = reports::load_training_runs(inputs, input, options, notes);
  format::Value::Array figures;
  for (const reports::TrainingRun& run : runs) {
    figures.emplace_back(
        format::Value::Object{{"name", run.name},
                              {"device", run.catalogue_device.empty() ? run.device : run.catalogue_device},
                              {"cores", run.cores},
                              {"step_time_s", run.step_time_s},
                              {"median_step_time_s", run.median_step_time_s},
                              {"min_step_time_s", run.min_step_time_s},
                              {"max_step_time_s", run.max_step_time_s},
                              {"steps_per_s", run.steps_per_s()},
                              {"tokens_per_s", run.tokens_per_s()},
                              {"steps_per_s_per_core", run.steps_per_s_per_core()},
                              {"tokens_per_s_per_core", run.tokens_per_s_per_core()},
                              {"average_memory_gib", run.average_memory_gib},
                              {"peak_memory_gib", run.peak_memory_gib}});
  }
  return format::Value::Object{
      {"view", "per_core"}, {"runs", figures}, {"report", report_value(reports::per_core_report(runs, options))}};
}

// As the per-core figures do, so that the distributions below them agree.
void drop_first_step(datasets::Dataset& dataset) {
  for (datasets::Series* series : {&dataset.values, &dataset.throughput}) {
    if (!dataset.in_time_order || series->size() < 2) continue;
    datasets::Series rest;
    for (std::size_t index = 1; index < series->size(); ++index) rest.push_back((*series)[index]);
    *series = std::move(rest);
  }
}

bool holds_step_times(const datasets::Dataset& dataset) { return dataset.column.starts_with("step_time"); }

// Each dataset's step times in order, as runs of step and time. `skipped` steps were left out when they were read.
format::Value steps_value(const std::vector<datasets::Dataset>& datasets, std::int64_t skipped) {
  format::Value::Array lines;
  for (const std::size_t position : charted_datasets(datasets)) {
    const datasets::Dataset& dataset = datasets[position];
    if (!dataset.in_time_order || !holds_step_times(dataset) || dataset.values.size() < 2) continue;
    // Rows without a number of their own have their place, from 0.
    const bool is_numbered =
        dataset.iterations.size() == dataset.values.size() && dataset.iterations[0] > static_cast<double>(skipped);
    const auto step_of = [&](std::size_t index) {
      return is_numbered ? dataset.iterations[index] : 1.0 + skipped + index;
    };
    lines.emplace_back(
        format::Value::Object{{"name", dataset.label()}, {"steps", line_value(dataset.values, step_of)}});
  }
  return lines;
}

bool suits_per_core(const std::vector<datasets::Dataset>& datasets, const HtmlOptions& options) {
  if (options.show != "auto") return options.show == "per-core";
  const reports::PerCoreOptions& given = options.per_core;
  if (!given.devices.empty() || !given.cores.empty() || !given.gpus.empty() || !given.prices.empty()) return true;
  return options.baselines.inputs.empty() && std::ranges::all_of(datasets, [](const datasets::Dataset& dataset) {
           return dataset.group.empty() && dataset.gpus > 0 && holds_step_times(dataset);
         });
}

}  // namespace

format::Value::Array measured_views(const std::vector<std::string>& inputs, const HtmlOptions& options,
                                    datasets::Notes& notes) {
  std::vector<std::string> columns = text::split(options.input.column, ',');
  datasets::InputOptions input = options.input;
  input.column = text::trimmed(columns[0]);
  const bool warmup_given = input.warmup != kUsualWarmup;
  if (!warmup_given) input.warmup = 0;
  reports::SharedRun run = reports::load_shared_run(inputs, input, options.baselines, notes);

  const bool is_per_core = suits_per_core(run.tenants, options);
  const format::Value step_lines = steps_value(run.tenants, input.warmup);
  format::Value::Array views;
  if (is_per_core) {
    datasets::InputOptions steps = input;
    if (!warmup_given) steps.warmup = 1;
    views.push_back(per_core_view(inputs, steps, options.per_core, notes));
    if (!warmup_given) std::ranges::for_each(run.tenants, drop_first_step);
  } else if (options.show == "fairness" || (options.show == "auto" && (run.tenants.size() > 1 || !run.solo.empty()))) {
    views.push_back(fairness_view(run, options));
  }

  const format::Value summary = report_value(reports::distribution_report(run.tenants, {.bins = 0}));
  const Charted charted = charted_datasets(run.tenants);
  format::Value::Array metrics{values_metric(run.tenants, charted, options.bins)};
  const std::vector<NamedSeries> rates = series_of(run.tenants, charted, &datasets::Dataset::throughput);
  if (!rates.empty() && !run.tenants[0].is_rate && columns.size() == 1) {
    metrics.push_back(metric_value("throughput", "tokens/s", rates, options.bins));
  }
  const std::string reduction = charted_remark(run.tenants.size());
  for (std::size_t index = 1; index < columns.size(); ++index) {
    run = {};
    input.column = text::trimmed(columns[index]);
    run.tenants = datasets::load_datasets(inputs, input, notes);
    metrics.push_back(values_metric(run.tenants, charted_datasets(run.tenants), options.bins));
  }
  const bool leads = views.empty();
  views.emplace_back(format::Value::Object{{"view", "distributions"},
                                           {"metrics", metrics},
                                           {"report", summary},
                                           {"reduction", reduction},
                                           {"leads", leads},
                                           {"steps", step_lines},
                                           {"warmup", is_per_core && !warmup_given ? 1 : 0}});
  return views;
}

}  // namespace ranksweep::web
