#include "analysis/reports/hogging.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/reports/wording.hpp"
#include "core/base/enum_names.hpp"
#include "io/datasets/moments.hpp"
#include "io/tables/cell_text.hpp"
#include "io/text/errors.hpp"
#include "io/text/text.hpp"

namespace ranksweep::reports {
namespace {

// Below this share of the longest run, the tenants are taken not to have run together throughout.
constexpr double kLeastOverlap = 0.8;

std::vector<TenantSlowdown> judge_slowdowns(const SharedRun& run, const std::vector<double>& means, double threshold) {
  std::vector<TenantSlowdown> tenants;
  datasets::CompensatedSum sum;
  for (std::size_t index = 0; index < means.size(); ++index) {
    tenants.push_back({means[index], slowdown_of(run.tenants[index], means[index], run.solo[index])});
    sum.add(tenants.back().slowdown);
  }
  const double mean = sum.value() / static_cast<double>(means.size());
  const auto share_at = [&](double excess) {
    return excess < -threshold ? Share::hogging : (excess > threshold ? Share::starved : Share::fair);
  };
  for (TenantSlowdown& tenant : tenants) {
    tenant.excess = tenant.slowdown - mean;
    tenant.relative_excess = (1 + tenant.slowdown) / (1 + mean) - 1;
    tenant.verdict = share_at(tenant.excess);
    tenant.relative_verdict = share_at(tenant.relative_excess);
  }
  return tenants;
}

double mean_between(const datasets::Dataset& tenant, double from, double to) {
  datasets::Series inside;
  for (std::size_t row = 0; row < tenant.values.size(); ++row) {
    if (tenant.timestamps[row] >= from && tenant.timestamps[row] <= to) inside.push_back(tenant.values[row]);
  }
  return datasets::moments_of(inside).mean();
}

// Of the first row and those that lie mostly within `seconds`, when they run back to back.
double mean_of_first(const datasets::Dataset& tenant, double seconds) {
  datasets::Series inside;
  double elapsed = 0;
  for (std::size_t row = 0; row < tenant.values.size(); ++row) {
    const double length = tenant.values[row] * *tables::seconds_in(tenant.unit);
    if (row > 0 && elapsed + length / 2 > seconds) break;
    inside.push_back(tenant.values[row]);
    elapsed += length;
  }
  return datasets::moments_of(inside).mean();
}

// Each tenant's mean while all were running; empty when that is nearly the whole run, or cannot be told.
std::vector<double> overlap_means(const std::vector<datasets::Dataset>& tenants, datasets::Notes& notes) {
  const bool stamped =
      std::ranges::none_of(tenants, [](const datasets::Dataset& tenant) { return tenant.timestamps.empty(); });
  std::vector<double> starts;
  std::vector<double> ends;
  for (const datasets::Dataset& tenant : tenants) {
    const datasets::Moments times = datasets::moments_of(tenant.timestamps);
    starts.push_back(stamped ? std::fmin(times.min, tenant.began_s) : 0);
    ends.push_back(stamped ? std::fmax(times.max, tenant.ended_s) : tenant.busy_s);
    if (std::isnan(ends.back())) return {};
  }
  const double from = std::ranges::max(starts);
  const double to = std::ranges::min(ends);
  const auto last = std::ranges::max_element(ends);
  const double share = std::max(0.0, to - from) / (*last - std::ranges::min(starts));
  if (!(share < kLeastOverlap)) return {};

  std::vector<double> means;
  for (const datasets::Dataset& tenant : tenants) {
    const bool can_add_up = tenant.in_time_order && tables::seconds_in(tenant.unit);
    means.push_back(stamped ? mean_between(tenant, from, to) : (can_add_up ? mean_of_first(tenant, to) : kUnknown));
  }
  const bool known = std::ranges::none_of(means, [](double mean) { return std::isnan(mean); });
  notes.push_back(
      fmt::format("the tenants all ran together for only {} of the time, and one that outlives the others, as {} does, "
                  "looks like a hog; {}",
                  format::display(share, format::Style::percent), tenants[last - ends.begin()].label(),
                  !known    ? "the rows' times do not allow a comparison of the overlap"
                  : stamped ? "the overlap is compared too, by the rows' timestamps"
                            : "the overlap is compared too, taking the tenants to have started together"));
  return known ? means : std::vector<double>();
}

// "rank 17 is starved", "a is hogging, and b and c are starved", "all are treated fairly".
std::string finding_of(const SharedRun& run, const std::vector<TenantSlowdown>& tenants,
                       Share TenantSlowdown::* verdict) {
  std::string finding;
  for (const Share share : {Share::hogging, Share::starved}) {
    std::vector<std::string> names;
    for (std::size_t index = 0; index < tenants.size(); ++index) {
      if (tenants[index].*verdict == share) names.push_back(run.tenants[index].label());
    }
    if (names.empty()) continue;
    finding += fmt::format("{}{} {} {}", finding.empty() ? "" : "; ", name_list(names),
                           names.size() == 1 ? "is" : "are", name_of(share));
  }
  return finding.empty() ? "none is hogging or starved" : finding;
}

std::vector<std::string> hogging_verdict(const SharedRun& run, const Hogging& hogging) {
  const std::vector<TenantSlowdown>& tenants = hogging.judged();
  const double mean = tenants[0].mean_slowdown();
  const auto percent = [](double slowdown) { return format::display(slowdown, format::Style::signed_percent); };
  if (tenants.size() == 1)
    return {"There is only one tenant, so none can be hogging. Its slowdown is " + percent(mean) + "."};
  return {fmt::format("Of {}, {}.", text::counted(tenants.size(), "tenant"),
                      finding_of(run, tenants, &TenantSlowdown::relative_verdict)),
          fmt::format("{} mean slowdown is {}, and one from {} to {} counts as fair.",
                      hogging.overlap.empty() ? "Their" : "While all were running, their", percent(mean),
                      percent((1 + mean) * (1 - hogging.threshold) - 1),
                      percent((1 + mean) * (1 + hogging.threshold) - 1))};
}

// Empty where the familiar test agrees.
std::string familiar_test_remark(const Hogging& hogging) {
  std::size_t differing = 0;
  for (std::size_t index = 0; index < hogging.tenants.size(); ++index)
    differing += hogging.tenants[index].verdict != hogging.judged()[index].relative_verdict ? 1 : 0;
  if (differing == 0) return "";
  return fmt::format(
      "The familiar test, which is 'verdict' in JSON and CSV, would class {} otherwise. It allows {} to either side of "
      "the whole run's mean slowdown, however large that is{}.",
      text::counted(differing, "tenant"), hogging.threshold,
      hogging.overlap.empty() ? "" : " and whenever the tenants ended");
}

}  // namespace

Hogging hogging_of(const SharedRun& run, double threshold) {
  if (run.solo.empty()) throw text::InputError("hogging is judged against solo runs; give them with --baseline");
  if (threshold < 0) throw text::InputError(fmt::format("--threshold: {} is negative; 0.15 is usual", threshold));
  std::vector<double> means;
  means.reserve(run.tenants.size());
  for (const datasets::Dataset& tenant : run.tenants) means.push_back(datasets::moments_of(tenant.values).mean());
  Hogging hogging{threshold, judge_slowdowns(run, means, threshold)};
  hogging.overlap = judge_slowdowns(run, overlap_means(run.tenants, hogging.notes), threshold);
  return hogging;
}

Report hogging_report(const SharedRun& run, const Hogging& hogging, RowLimit top) {
  const bool overlap = !hogging.overlap.empty();
  format::Table table{{{"name", name_heading(run.tenants)},
                       {"baseline", "baseline"},
                       {"solo_mean", "solo"},
                       {"shared_mean", "shared"},
                       {"slowdown", "slowdown", format::Style::signed_percent},
                       {"excess"},
                       {"verdict"},
                       {"relative_excess"},
                       {"relative_verdict"},
                       {"overlap_slowdown", overlap ? "overlap slowdown" : "", format::Style::signed_percent},
                       {"overlap_verdict"},
                       {"overlap_relative_verdict"},
                       {"final_verdict", "verdict"}}};
  std::vector<double> distances;
  for (std::size_t index = 0; index < run.tenants.size(); ++index) {
    const TenantSlowdown& tenant = hogging.tenants[index];
    std::vector<format::Value>& row = table.rows.emplace_back(std::vector<format::Value>{
        run.tenants[index].name, run.solo[index].about.name, run.solo[index].mean, tenant.shared_mean, tenant.slowdown,
        tenant.excess, name_of(tenant.verdict), tenant.relative_excess, name_of(tenant.relative_verdict)});
    if (overlap) {
      const TenantSlowdown& early = hogging.overlap[index];
      row.insert(row.end(), {early.slowdown, name_of(early.verdict), name_of(early.relative_verdict)});
    }
    row.resize(table.columns.size());
    row.back() = name_of(hogging.judged()[index].relative_verdict);
    distances.push_back(std::abs(hogging.judged()[index].excess));
  }
  Report report{"Hogging and starvation", hogging_verdict(run, hogging)};
  report.sections.push_back(worst_rows("Means of " + column_title(run.tenants[0]), headed_columns(table), distances,
                                       top, "farthest from the mean slowdown"));
  std::string& remark = report.sections[0].remark;
  remark = text::trimmed(remark + " " + familiar_test_remark(hogging));
  report.notes = hogging.notes;
  note_doubtful_baselines(run, report.notes);
  note_pooled_experiments(run, report.notes);
  report.json = {{"column", run.tenants[0].column},
                 {"threshold", hogging.threshold},
                 {"mean_slowdown", hogging.tenants[0].mean_slowdown()},
                 {"datasets", datasets_json(table, run.tenants)}};
  report.csv = table;
  return report;
}

}  // namespace ranksweep::reports
