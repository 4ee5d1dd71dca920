#include "analysis/reports/tenancy.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/reports/wording.hpp"
#include "io/datasets/moments.hpp"
#include "io/datasets/percentiles.hpp"
#include "io/text/errors.hpp"
#include "io/text/text.hpp"

namespace ranksweep::reports {
namespace {

void require_throughput(const datasets::Dataset& dataset, double mean_throughput) {
  if (mean_throughput > 0) return;
  throw text::InputError(
      fmt::format("{}: it has no throughput. A trace's events have none, and other rows need a column of times with a "
                  "unit, such as latency_ms, "
                  "and a batch and a sequence length, which --batch and --seq-len can give",
                  dataset.path));
}

void sum_by_iteration(const std::vector<datasets::Dataset>& tenants, Tenancy& tenancy) {
  std::vector<std::pair<double, double>> rows;
  for (const datasets::Dataset& tenant : tenants) {
    for (std::size_t row = 0; row < tenant.iterations.size(); ++row) {
      rows.emplace_back(tenant.iterations[row], tenant.throughput[row]);
    }
  }
  std::ranges::sort(rows);
  for (std::size_t first = 0, end = 0; first < rows.size(); first = end) {
    double total = 0;
    for (; end < rows.size() && rows[end].first == rows[first].first; ++end) total += rows[end].second;
    tenancy.totals.push_back(total);
    tenancy.iterations.push_back(rows[first].first);
    tenancy.partial_totals += end - first < tenants.size() ? 1 : 0;
    tenancy.repeated_totals += end - first > tenants.size() ? 1 : 0;
  }
  tenancy.summed_rate = datasets::moments_of(tenancy.totals).mean();
}

double wall_time_of(const datasets::Dataset& dataset) { return dataset.wall_s > 0 ? dataset.wall_s : dataset.busy_s; }

std::string tokens_per_s_text(double rate) {
  return format::display(rate, rate < 100 ? format::Style::plain : format::Style::commas) + " tokens/s";
}

// By all tokens over the busy time, since a mean of the rows' rates gives slow rows too little weight. Rows
// that give a rate and no time leave only that mean.
double share_of_solo(const datasets::Dataset& tenant, const Baseline& solo) {
  const double share = (tenant.tokens / tenant.busy_s) / (solo.about.tokens / solo.about.busy_s);
  return std::isnan(share) ? datasets::moments_of(tenant.throughput).mean() / solo.mean_throughput : share;
}

// Says where the share of solo parts from the rates beside it, or from the slowdown that `hogging` gives.
void add_share_notes(const SharedRun& run, const Tenancy& tenancy, datasets::Notes& notes) {
  constexpr double kNoticeableShare = 0.05;
  const auto differ = [](double one, double other) { return std::abs(one / other - 1) > kNoticeableShare; };
  std::vector<std::string> uneven;
  std::vector<std::string> resized;
  for (std::size_t index = 0; index < run.solo.size(); ++index) {
    const datasets::Dataset& tenant = run.tenants[index];
    const Baseline& solo = run.solo[index];
    if (differ(tenancy.shared[index] / solo.mean_throughput, share_of_solo(tenant, solo))) {
      uneven.push_back(tenant.label());
    }
    if (differ(tenant.batch * tenant.seq_len, solo.about.batch * solo.about.seq_len)) resized.push_back(tenant.label());
  }
  if (!uneven.empty()) {
    notes.push_back(fmt::format(
        "for {}, the share of solo is not tokens/s over solo tokens/s: those are means of the rows' rates, which "
        "uneven times raise, and the share goes by all tokens over the busy time",
        name_list(uneven)));
  }
  if (!resized.empty()) {
    notes.push_back(fmt::format(
        "for {}, a row has another number of tokens than the baseline's, so the share of solo, which counts tokens, "
        "will not agree with a slowdown in latency",
        name_list(resized)));
  }
}

datasets::Notes tenancy_notes(const SharedRun& run, const Tenancy& tenancy) {
  constexpr double kNoticeableGap = 1.1;
  datasets::Notes notes;
  if (tenancy.summed_rate > kNoticeableGap * tenancy.wall_rate) {
    notes.push_back(
        fmt::format("summing by iteration overstates the throughput: it gives {:.2f} times the tokens over the "
                    "wall time. The shortest tenant was busy for {} of the longest one's time",
                    tenancy.summed_rate / tenancy.wall_rate,
                    format::display(tenancy.shortest_over_longest, format::Style::percent)));
  }
  if (tenancy.partial_totals > 0) {
    notes.push_back(fmt::format("some tenant has no row for {} of {}, whose sums are lower for it",
                                text::with_commas(static_cast<std::int64_t>(tenancy.partial_totals)),
                                text::counted(tenancy.totals.size(), "iteration")));
  }
  if (tenancy.repeated_totals > 0) {
    notes.emplace_back("a dataset has several rows for one iteration, and all are summed; --group-by splits tenants");
  }
  if (!std::ranges::all_of(run.tenants, &datasets::Dataset::in_time_order)) {
    notes.emplace_back("some rows are not in order of time, so of the sums by iteration only the mean says anything");
  }
  add_share_notes(run, tenancy, notes);
  note_doubtful_baselines(run, notes);
  note_pooled_experiments(run, notes);
  return notes;
}

}  // namespace

Tenancy tenancy_of(const SharedRun& run) {
  Tenancy tenancy;
  double tokens = 0;
  double shortest = INFINITY;
  double longest = 0;
  double began = kUnknown;
  double ended = kUnknown;
  for (const datasets::Dataset& tenant : run.tenants) {
    require_throughput(tenant, tenancy.shared.emplace_back(datasets::moments_of(tenant.throughput).mean()));
    tokens += tenant.tokens;
    tenancy.wall_s = std::fmax(tenancy.wall_s, wall_time_of(tenant));
    shortest = std::fmin(shortest, tenant.busy_s);
    longest = std::fmax(longest, tenant.busy_s);
    began = std::fmin(began, tenant.began_s);
    ended = std::fmax(ended, tenant.ended_s);
  }
  // Simulated jobs have one clock, and may start apart.
  tenancy.wall_s = std::fmax(tenancy.wall_s, ended - began);
  sum_by_iteration(run.tenants, tenancy);
  tenancy.wall_rate = tokens / tenancy.wall_s;
  if (longest > 0) tenancy.shortest_over_longest = shortest / longest;
  if (run.solo.empty()) return tenancy;

  // Recorded wall times include start-up, so they count for the solo runs only where they do for the shared one.
  const bool recorded =
      std::ranges::any_of(run.tenants, [](const datasets::Dataset& tenant) { return tenant.wall_s > 0; });
  double solo_sum = 0;
  double time_in_turn = 0;
  for (std::size_t index = 0; index < run.tenants.size(); ++index) {
    const Baseline& solo = run.solo[index];
    require_throughput(solo.about, solo.mean_throughput);
    solo_sum += solo.mean_throughput;
    time_in_turn +=
        run.tenants[index].tokens / solo.about.tokens * (recorded ? wall_time_of(solo.about) : solo.about.busy_s);
  }
  tenancy.solo_rate = solo_sum / static_cast<double>(run.solo.size());
  tenancy.in_turn_rate = tokens / time_in_turn;
  return tenancy;
}

Report tenancy_report(const SharedRun& run, const Tenancy& tenancy, RowLimit top) {
  const bool has_solo = !run.solo.empty();
  const double improvement = tenancy.summed_rate / tenancy.solo_rate - 1;
  const double wall_improvement = tenancy.wall_rate / tenancy.in_turn_rate - 1;
  Report report{"Throughput of tenants together"};
  report.notes = tenancy_notes(run, tenancy);
  if (!std::isnan(wall_improvement)) {
    report.verdict.push_back(
        fmt::format("Sharing {}: the same work goes {} {} than with the tenants run alone in turn.",
                    wall_improvement > 0 ? "pays" : "does not pay",
                    format::display(std::abs(wall_improvement), format::Style::percent),
                    wall_improvement > 0 ? "faster" : "slower"));
  }
  report.verdict.push_back(fmt::format(
      "Together, {} made {} summed by iteration{}.", text::counted(run.tenants.size(), "tenant"),
      tokens_per_s_text(tenancy.summed_rate),
      tenancy.wall_rate > 0 ? ", and " + tokens_per_s_text(tenancy.wall_rate) + " over the wall time" : ""));

  const datasets::Moments totals = datasets::moments_of(tenancy.totals);
  const std::vector<double> percentiles = datasets::percentiles_of(tenancy.totals, {50, 90, 95, 99});
  const format::Value::Object total{{"count", totals.count}, {"mean", totals.mean()}, {"std", totals.deviation()},
                                    {"min", totals.min},     {"p50", percentiles[0]}, {"p90", percentiles[1]},
                                    {"p95", percentiles[2]}, {"p99", percentiles[3]}, {"max", totals.max}};
  if (has_solo) {
    format::Table comparison{{{"tokens/s"},
                              {"shared", "", format::Style::commas},
                              {"solo", "", format::Style::commas},
                              {"improvement", "", format::Style::signed_percent}}};
    comparison.rows = {{"summed by iteration", tenancy.summed_rate, tenancy.solo_rate, improvement},
                       {"over the wall time", tenancy.wall_rate, tenancy.in_turn_rate, wall_improvement}};
    report.sections.push_back({"", comparison});
  }
  report.sections.push_back({"Total tokens/s, summed by iteration", table_of(total)});

  format::Table table{{{"name", name_heading(run.tenants)},
                       {"count", "count", format::Style::commas},
                       {"busy_s", "busy", format::Style::seconds},
                       {"tokens_per_s", "tokens/s", format::Style::commas},
                       {"baseline", has_solo ? "baseline" : ""},
                       {"solo_tokens_per_s", has_solo ? "solo tokens/s" : "", format::Style::commas},
                       {"share_of_solo", has_solo ? "share of solo" : "", format::Style::percent}}};
  std::vector<double> slowness;
  for (std::size_t index = 0; index < run.tenants.size(); ++index) {
    const datasets::Dataset& tenant = run.tenants[index];
    const double solo = has_solo ? run.solo[index].mean_throughput : kUnknown;
    const double share = has_solo ? share_of_solo(tenant, run.solo[index]) : kUnknown;
    table.rows.push_back({tenant.name, tenant.throughput.size(), tenant.busy_s, tenancy.shared[index],
                          has_solo ? format::Value(run.solo[index].about.name) : format::Value(), solo, share});
    slowness.push_back(1 / (has_solo ? share : tenancy.shared[index]));
  }
  report.sections.push_back(worst_rows("Tenants", headed_columns(table), slowness, top, "that are slowest"));

  report.json = {{"tenants", run.tenants.size()},
                 {"summed_tokens_per_s", tenancy.summed_rate},
                 {"wall_tokens_per_s", tenancy.wall_rate},
                 {"wall_time_s", tenancy.wall_s},
                 {"shortest_over_longest_run", tenancy.shortest_over_longest},
                 {"solo_tokens_per_s", tenancy.solo_rate},
                 {"improvement_pct", 100 * improvement},
                 {"in_turn_tokens_per_s", tenancy.in_turn_rate},
                 {"wall_improvement_pct", 100 * wall_improvement}};
  report.csv = table_of(report.json);
  report.json.emplace_back("total", total);
  report.json.emplace_back("datasets", datasets_json(table, run.tenants));
  return report;
}

}  // namespace ranksweep::reports
