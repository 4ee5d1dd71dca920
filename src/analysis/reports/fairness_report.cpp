#include "analysis/reports/fairness_report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "analysis/reports/wording.hpp"
#include "analysis/stats/fairness.hpp"
#include "io/datasets/moments.hpp"

namespace ranksweep::reports {
namespace {

format::Value::Object fairness_members(const stats::Fairness& fairness) {
  return {{"cv", fairness.cv},
          {"cv_sample", fairness.cv_sample},
          {"rating", fairness.rating.empty() ? format::Value() : format::Value(fairness.rating)},
          {"gini", fairness.gini},
          {"jain", fairness.jain},
          {"max_min_ratio", fairness.max_min_ratio},
          {"max_deviation_pct", fairness.max_deviation_pct},
          {"explanation", fairness.why_not.empty() ? format::Value() : format::Value(fairness.why_not)}};
}

std::string fairness_verdict(const stats::Fairness& fairness, std::string_view of_what) {
  if (fairness.rating.empty()) return fmt::format("Fairness of {} cannot be judged: {}.", of_what, fairness.why_not);
  return fmt::format("Fairness of {} is {}: they vary by {} (CV).", of_what, fairness.rating,
                     format::display(fairness.cv, format::Style::percent));
}

format::Table fairness_figures(const stats::Fairness& means, const stats::Fairness* slowdowns) {
  format::Table table{{{"figure"}, {"of the means"}, {"of the slowdowns"}, {"when all are equal"}}};
  const auto add = [&](const char* name, double stats::Fairness::* figure, int ideal) {
    table.rows.push_back({name, means.*figure, slowdowns != nullptr ? slowdowns->*figure : kUnknown, ideal});
  };
  add("coefficient of variation", &stats::Fairness::cv, 0);
  add("Gini coefficient", &stats::Fairness::gini, 0);
  add("Jain's index", &stats::Fairness::jain, 1);
  add("max / min", &stats::Fairness::max_min_ratio, 1);
  add("max deviation, %", &stats::Fairness::max_deviation_pct, 0);
  return slowdowns != nullptr ? table : select_columns(table, {"figure", "of the means", "when all are equal"});
}

}  // namespace

Report fairness_report(const SharedRun& run, RowLimit top) {
  const std::vector<datasets::Dataset>& tenants = run.tenants;
  const bool has_solo = !run.solo.empty();
  std::vector<double> means;
  std::vector<double> factors;
  std::set<std::string> models;
  datasets::CompensatedSum sum;
  for (std::size_t index = 0; index < tenants.size(); ++index) {
    sum.add(means.emplace_back(datasets::moments_of(tenants[index].values).mean()));
    if (has_solo) factors.push_back(1 + slowdown_of(tenants[index], means.back(), run.solo[index]));
    if (!tenants[index].model.empty()) models.insert(tenants[index].model);
  }
  const stats::Fairness fairness = stats::fairness_of(means);
  const stats::Fairness of_slowdowns = stats::fairness_of(factors);

  format::Table table{{{"name", name_heading(tenants)},
                       {"count", "count", format::Style::commas},
                       {"mean", "mean"},
                       {"deviation", "from the mean", format::Style::signed_percent},
                       {"baseline", has_solo ? "baseline" : ""},
                       {"slowdown", has_solo ? "slowdown" : "", format::Style::signed_percent}}};
  std::vector<double> distances;
  for (std::size_t index = 0; index < tenants.size(); ++index) {
    const double deviation = means[index] * static_cast<double>(means.size()) / sum.value() - 1;
    distances.push_back(std::abs(deviation));
    table.rows.push_back({tenants[index].name, tenants[index].values.size(), means[index], deviation,
                          has_solo ? format::Value(run.solo[index].about.name) : format::Value(),
                          has_solo ? factors[index] - 1 : kUnknown});
  }

  const std::string column = column_title(tenants[0]);
  Report report{"Fairness of " + column, {fairness_verdict(fairness, "the means of " + column)}};
  note_pooled_experiments(run, report.notes);
  const auto [least, most] = std::ranges::minmax_element(means);
  if (*most > *least) {
    report.verdict.push_back(fmt::format("Of {}, the highest is {} at {} and the lowest is {} at {}.",
                                         text::counted(means.size(), "dataset"), tenants[most - means.begin()].label(),
                                         with_unit(*most, tenants[0].unit), tenants[least - means.begin()].label(),
                                         with_unit(*least, tenants[0].unit)));
  }
  if (has_solo) report.verdict.push_back(fairness_verdict(of_slowdowns, "the slowdowns against solo runs"));
  if (!has_solo && models.size() > 1) {
    report.notes.push_back(
        fmt::format("the datasets ran {} different models, whose raw figures differ however fairly "
                    "they share; --baseline judges their slowdowns",
                    models.size()));
  }
  if (!fairness.rating.empty()) {
    const std::string remark = fairness.why_not.empty() ? "" : "Note that " + fairness.why_not + ".";
    report.sections.push_back({"", fairness_figures(fairness, has_solo ? &of_slowdowns : nullptr), remark});
  }
  report.sections.push_back(worst_rows("", headed_columns(table), distances, top, "farthest from the mean"));

  report.json = fairness_members(fairness);
  report.json.insert(report.json.begin(), {"column", tenants[0].column});
  format::Value::Object flat = report.json;
  if (has_solo) {
    for (const auto& [key, value] : fairness_members(of_slowdowns)) flat.emplace_back("slowdown_" + key, value);
  }
  report.csv = table_of(flat);
  report.json.emplace_back("slowdowns", has_solo ? format::Value(fairness_members(of_slowdowns)) : format::Value());
  report.json.emplace_back("datasets", datasets_json(table, tenants));
  return report;
}

}  // namespace ranksweep::reports
