#include "analysis/reports/significance.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/reports/wording.hpp"
#include "io/text/errors.hpp"
#include "io/text/text.hpp"

namespace ranksweep::reports {
namespace {

struct NamedTest {
  const char* key;
  const char* title;
  stats::TestResult Significance::* result;
};
constexpr std::array kNamedTests{NamedTest{"levene", "Levene (variances)", &Significance::levene},
                                 NamedTest{"anova", "ANOVA", &Significance::anova},
                                 NamedTest{"welch_anova", "Welch's ANOVA", &Significance::welch_anova},
                                 NamedTest{"kruskal", "Kruskal-Wallis", &Significance::kruskal}};

std::string p_text(double p) { return p < 1e-300 ? "p < 1e-300" : fmt::format("p = {:.2g}", p); }

std::string overall_verdict(const Significance& result) {
  const stats::TestResult& overall = result.overall();
  const bool constant =
      std::ranges::all_of(result.groups, [](const datasets::Moments& one) { return one.squares == 0; });
  if (std::isnan(overall.p)) return fmt::format("No test is possible: {}.", overall.why_not);
  const std::string evidence =
      fmt::format("{} at alpha {} ({}, {})", overall.p < result.alpha ? "is significant" : "is not significant",
                  result.alpha, result.equal_variances ? "ANOVA" : "Kruskal-Wallis", p_text(overall.p));
  return fmt::format("The difference among the {} {}.{}", text::counted(result.groups.size(), "dataset"), evidence,
                     constant ? " The values do not vary within any dataset, so the other tests cannot be made." : "");
}

std::vector<std::string> significance_verdict(const std::vector<datasets::Dataset>& datasets,
                                              const Significance& result) {
  std::vector<std::string> verdict{overall_verdict(result)};
  if (std::isnan(result.overall().p)) return verdict;
  const double welch = result.welch_anova.p;
  if (!std::isnan(welch) && (welch < result.alpha) != (result.overall().p < result.alpha)) {
    verdict.push_back(
        fmt::format("Welch's ANOVA, which compares means whatever the variances, disagrees: it finds {} ({}).",
                    welch < result.alpha ? "that the means differ" : "no difference in the means", p_text(welch)));
  }
  if (const double ranks = result.kruskal.p;
      result.equal_variances && ranks < result.alpha && !(result.anova.p < result.alpha)) {
    verdict.push_back(fmt::format(
        "Kruskal-Wallis, which compares ranks and so suits skewed values, does find one ({}).", p_text(ranks)));
  }
  const stats::PairTests& pairs = result.pairs;
  if (pairs.untestable < pairs.total) {
    verdict.push_back(fmt::format("{} of {} {} after Bonferroni's correction.", text::with_commas(pairs.significant),
                                  text::counted(pairs.total, "pair"), pairs.significant == 1 ? "differs" : "differ"));
  }
  const stats::PairTest* largest = nullptr;
  for (const stats::PairTest& pair : pairs.listed) {
    if (pair.significant && (largest == nullptr || std::abs(pair.cohens_d) > std::abs(largest->cohens_d)))
      largest = &pair;
  }
  if (largest != nullptr) {
    const double size = std::abs(largest->cohens_d);
    verdict.push_back(fmt::format("The clearest gap is {} (Cohen's d {:.2f}): {} is {} {} {}.",
                                  size < 0.2   ? "negligible"
                                  : size < 0.5 ? "small"
                                  : size < 0.8 ? "medium"
                                               : "large",
                                  size, datasets[largest->a].label(),
                                  with_unit(std::abs(largest->difference), datasets[0].unit),
                                  largest->difference > 0 ? "above" : "below", datasets[largest->b].label()));
  }
  return verdict;
}

format::Table pairs_table(const std::vector<datasets::Dataset>& datasets, const stats::PairTests& pairs) {
  format::Table table{{{"a", "a"},
                       {"b", "b"},
                       {"difference", "a - b"},
                       {"t", "t"},
                       {"df"},
                       {"p", "p"},
                       {"p_adjusted", "adjusted p"},
                       {"cohens_d", "Cohen's d", format::Style::two_decimals},
                       {"significant", "significant"}}};
  for (const stats::PairTest& pair : pairs.listed) {
    table.rows.push_back({datasets[pair.a].name, datasets[pair.b].name, pair.difference, pair.t, pair.df, pair.p,
                          pair.p_adjusted, pair.cohens_d, pair.significant});
  }
  return table;
}

ReportSection pairs_section(const format::Table& table, const Significance& result, RowLimit top) {
  const stats::PairTests& pairs = result.pairs;
  std::vector<double> badness;
  badness.reserve(pairs.listed.size());
  for (const stats::PairTest& pair : pairs.listed) {
    badness.push_back(std::atan(std::abs(pair.cohens_d)) + (pair.significant ? 2 : 0));
  }
  const char* const kind =
      result.equal_variances ? "Pairs, by t tests with pooled variance" : "Pairs, by Welch's t tests";
  ReportSection section = worst_rows(kind, headed_columns(table), badness, top, "");
  if (std::ssize(section.table.rows) < pairs.total) {
    section.remark =
        fmt::format("These are the {} of {} with the largest effect, significant ones first. --top lists more.",
                    section.table.rows.size(), text::with_commas(pairs.total));
  }
  return section;
}

// Adds a warning when neighbours are so alike that the tests overrate their evidence.
format::Table group_table(const std::vector<datasets::Dataset>& datasets, const Significance& result,
                          datasets::Notes& notes) {
  constexpr double kStrongCorrelation = 0.5;
  format::Table table{{{"name"}, {"count"}, {"mean"}, {"std"}, {"lag1"}, {"effective_count"}}};
  std::vector<std::string> correlated;
  for (std::size_t index = 0; index < datasets.size(); ++index) {
    const datasets::Moments& group = result.groups[index];
    const bool ordered = datasets[index].in_time_order;
    table.rows.push_back({datasets[index].name, group.count, group.mean(), group.deviation(),
                          ordered ? group.lag1 : kUnknown, ordered ? group.effective_count() : kUnknown});
    if (!ordered || !(group.lag1 > kStrongCorrelation)) continue;
    correlated.push_back(fmt::format("{} ({:.2f}; effective sample size {:.0f} of {})", datasets[index].label(),
                                     group.lag1, group.effective_count(), group.count));
  }
  if (!correlated.empty()) {
    notes.push_back("the p-values are too small, since the lag-1 autocorrelation is above 0.5 in " +
                    name_list(correlated));
  }
  return table;
}

}  // namespace

Significance overall_significance_of(const std::vector<datasets::Dataset>& datasets, double alpha) {
  if (!(alpha > 0 && alpha < 1)) {
    throw text::InputError(fmt::format("--alpha: {} is not between 0 and 1; 0.05 is usual", alpha));
  }
  Significance result{alpha};
  std::vector<const datasets::Series*> series;
  for (const datasets::Dataset& dataset : datasets) {
    series.push_back(&dataset.values);
    result.groups.push_back(datasets::moments_of(dataset.values));
  }
  result.levene = stats::levene_of(series);
  result.anova = stats::anova_of(result.groups);
  result.welch_anova = stats::welch_anova_of(result.groups);
  result.kruskal = stats::kruskal_of(series);
  result.equal_variances = result.levene.p > alpha;
  return result;
}

Significance significance_of(const std::vector<datasets::Dataset>& datasets, double alpha, RowLimit top) {
  constexpr std::size_t kUsuallyListed = 1000;
  constexpr std::size_t kMostListed = 2'000'000;
  constexpr std::size_t kMostCompared = 50'000;
  if (datasets.size() > kMostCompared) {
    throw text::InputError(
        fmt::format("{} are more than the limit of {} for tests of every pair; group more coarsely, or use --where",
                    text::counted(datasets.size(), "dataset"), text::with_commas(kMostCompared)));
  }
  Significance result = overall_significance_of(datasets, alpha);
  const std::size_t listed =
      !top ? kUsuallyListed : (*top == 0 ? kMostListed : std::min<std::size_t>(*top, kMostListed));
  result.pairs = stats::test_pairs(result.groups, result.equal_variances, alpha, listed);
  return result;
}

Report significance_report(const std::vector<datasets::Dataset>& datasets, const Significance& result, RowLimit top) {
  Report report{"Significance of differences in " + column_title(datasets[0]), significance_verdict(datasets, result)};
  const double overall_p = result.overall().p;
  report.json = {
      {"column", datasets[0].column},
      {"alpha", result.alpha},
      {"verdict", text::joined(report.verdict, " ")},
      {"significant", std::isnan(overall_p) ? format::Value() : format::Value(overall_p < result.alpha)},
      {"equal_variances", std::isnan(result.levene.p) ? format::Value() : format::Value(result.equal_variances)},
      {"overall_test", result.equal_variances ? "anova" : "kruskal"}};
  format::Table tests{{{"test"}, {"statistic"}, {"p"}, {"finding"}}};
  for (const NamedTest& named : kNamedTests) {
    const stats::TestResult& test = result.*named.result;
    const bool made = test.why_not.empty();
    report.json.emplace_back(
        named.key, format::Value::Object{{"statistic", test.statistic},
                                         {"p", test.p},
                                         {"df", test.df},
                                         {"df_within", test.df_within},
                                         {"explanation", made ? format::Value() : format::Value(test.why_not)}});
    const std::string finding = test.p < result.alpha ? "they differ" : "no difference found";
    tests.rows.push_back({named.title, test.statistic, test.p, made ? finding : "not possible: " + test.why_not});
  }
  report.csv = pairs_table(datasets, result.pairs);
  if (datasets.size() > 1) report.sections = {{"", tests}};
  if (result.pairs.total > 0) report.sections.push_back(pairs_section(report.csv, result, top));
  if (result.pairs.untestable > 0) {
    report.notes.push_back(
        fmt::format("no t test is possible for {}, since it needs two values in each dataset and "
                    "some variance",
                    text::counted(result.pairs.untestable, "pair")));
  }
  report.json.insert(report.json.end(),
                     {{"pair_test", result.equal_variances ? "pooled" : "welch"},
                      {"pair_count", result.pairs.total},
                      {"significant_pairs", result.pairs.significant},
                      {"pairs", format::to_value(report.csv)},
                      {"datasets", datasets_json(group_table(datasets, result, report.notes), datasets)}});
  return report;
}

}  // namespace ranksweep::reports
