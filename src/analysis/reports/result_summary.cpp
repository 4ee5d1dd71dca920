#include "analysis/reports/result_summary.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "analysis/reports/best.hpp"
#include "analysis/reports/column_profile.hpp"
#include "analysis/reports/fabric_summary.hpp"
#include "analysis/reports/wording.hpp"
#include "core/base/enum_names.hpp"
#include "io/store/trace_summary.hpp"
#include "io/text/text.hpp"

namespace ranksweep::reports {
namespace {

format::Value attribute_value(const store::AttributeValue& attribute) {
  return std::visit([](const auto& value) { return format::Value(value); }, attribute);
}

std::int64_t fitting_points(const SourceProfile& profile) {
  const ColumnProfile* const fits = profile.find("fits");
  if (fits == nullptr) return profile.rows;
  const auto yes =
      std::ranges::find_if(fits->values, [](const auto& entry) { return format::csv_field(entry.first) == "true"; });
  return yes == fits->values.end() ? 0 : yes->second;
}

// Counts with their shares, greatest first.
ReportSection counts_section(std::string title, const char* heading,
                             std::vector<std::pair<format::Value, std::int64_t>> counts) {
  constexpr int kBarWidth = 30;
  std::ranges::sort(counts, {},
                    [](const auto& entry) { return std::pair(-entry.second, format::display(entry.first)); });
  double total = 0;
  for (const auto& [name, count] : counts) total += static_cast<double>(count);
  ReportSection section{
      std::move(title),
      {{{heading}, {"points", "", format::Style::commas}, {"share", "", format::Style::percent}, {"bar", " "}}}};
  for (const auto& [name, count] : counts) {
    const double share = static_cast<double>(count) / total;
    section.table.rows.push_back({name, count, share, format::bar(share, kBarWidth)});
  }
  return section;
}

format::Value::Object counts_json(const std::vector<std::pair<format::Value, std::int64_t>>& counts) {
  format::Value::Object members;
  for (const auto& [name, count] : counts) members.emplace_back(format::display(name), count);
  return members;
}

// The columns before `point` describe it, and those from there on are its results.
void add_axes_and_figures(const SourceProfile& profile, Report& report) {
  format::Table axes{{{"axis"}, {"values"}}};
  format::Table figures{{{"figure"}, {"values"}}};
  bool is_axis = true;
  for (const ColumnProfile& column : profile.columns) {
    const std::string& name = column.field.name;
    is_axis = is_axis && name != "point";
    const bool varies =
        column.values.size() > 1 || column.min < column.max || (column.values.empty() && column.missing < profile.rows);
    const datasets::Aliases derived{"setting", "active_parameters", "padded_parameters"};
    const datasets::Aliases main{"step_time_s", "tokens_per_s", "mfu", "peak_memory_gib", "train_days", "cost"};
    if (is_axis && std::ranges::find(derived, name) == derived.end() &&
        (varies || name == "model" || name == "cluster")) {
      axes.rows.push_back({name, column.values_text()});
    } else if (std::ranges::find(main, name) != main.end() && column.missing < profile.rows) {
      figures.rows.push_back({name, column.values_text()});
    }
  }
  report.sections.push_back({"What varies", axes});
  report.sections.push_back(
      {"Results", figures, fmt::format("--format csv lists all {} columns.", profile.columns.size())});
}

void add_illegal_points(const store::ResultFile& file, Report& report) {
  constexpr std::string_view kPrefix = "illegal_";
  std::vector<std::pair<format::Value, std::int64_t>> by_rule;
  for (const auto& [name, attribute] : file.attributes()) {
    const auto* const count = std::get_if<std::int64_t>(&attribute);
    if (count != nullptr && name.starts_with(kPrefix) && name != "illegal_points")
      by_rule.emplace_back(name.substr(kPrefix.size()), *count);
  }
  report.json.emplace_back("illegal", counts_json(by_rule));
  if (!by_rule.empty())
    report.sections.push_back(counts_section("Illegal points, which are not stored", "rule", by_rule));
}

void add_sweep(const store::ResultFile& file, const SourceProfile& profile, const std::string& where, RowLimit top,
               Report& report) {
  constexpr std::int64_t kUsuallyBest = 5;
  const std::int64_t fitting = fitting_points(profile);
  const std::int64_t stored = file.table("/results").rows();
  report.verdict.push_back(
      fmt::format("{} is a sweep of {}{}, of which {} in memory.", file.path(), text::counted(stored, "point"),
                  where.empty() ? "" : fmt::format(". --where keeps {}", text::with_commas(profile.rows)),
                  text::with_commas(fitting) + (fitting == 1 ? " fits" : " fit")));
  const format::Value kept = attribute_value(file.attribute("keep_best").value_or(std::int64_t{0}));
  if (format::display(kept) != "0") {
    report.verdict.push_back(
        fmt::format("It keeps the best {} of each model, cluster and training setting.", format::display(kept)));
  }
  report.json.insert(report.json.end(), {{"points", profile.rows}, {"fitting_points", fitting}});
  if (profile.rows > 0) add_axes_and_figures(profile, report);
  if (const ColumnProfile* const bottleneck = profile.find("bottleneck"); bottleneck != nullptr && profile.rows > 0) {
    report.sections.push_back(counts_section("Bottlenecks", "bottleneck", bottleneck->values));
    report.json.emplace_back("bottlenecks", counts_json(bottleneck->values));
  }
  add_illegal_points(file, report);
  const datasets::BestQuery query{.top = top.value_or(kUsuallyBest), .where = where};
  const bool ranked = fitting > 0 && profile.find(query.by) != nullptr;
  const format::Table best = store::stored_rows(
      file.table("/results"), ranked ? datasets::best_rows(file, query) : std::vector<std::int64_t>());
  if (ranked) report.sections.push_back({"Best points", best_table(best, query), common_settings(best)});
  report.json.emplace_back("best", format::to_value(best));
}

// Those of the keys whose cells are not all alike.
std::vector<std::string> varying_keys(const format::Table& points, std::vector<std::string> keys) {
  std::erase_if(keys, [&](const std::string& key) {
    const format::Table cells = select_columns(points, {key});
    const auto differs = [&](const std::vector<format::Value>& row) {
      return format::display(row[0]) != format::display(cells.rows[0][0]);
    };
    return cells.columns.empty() || std::ranges::none_of(cells.rows, differs);
  });
  return keys;
}

format::Table traces_table(const format::Table& points, bool has_fabric) {
  std::vector<std::string> keys{"jitter", "expert_skew"};
  if (has_fabric) keys.insert(keys.end(), store::scenario_keys().begin(), store::scenario_keys().end());
  std::string named = "trace,seed";
  for (const std::string& key : varying_keys(points, keys)) named += "," + key;
  format::Table table = best_table(points, {.by = named + ",steps,traced_step_time_s,compute_events,message_events"});
  for (format::TableColumn& column : table.columns) {
    if (column.key == "step_time_s") column = {column.key, "estimated step", column.style};
  }
  return table;
}

// A job's layout is the same in every scenario, so its name stands for it.
format::Table job_traces_table(const format::Table& points) {
  std::vector<std::string> keys = store::scenario_keys();
  keys.insert(keys.end(), {"cluster", "steps", "jitter", "expert_skew", "seed"});
  keys = varying_keys(points, keys);
  keys.insert(keys.begin(), {"trace", "scenario", "job"});
  keys.insert(keys.end(), {"traced_step_time_s", "solo_step_time_s", "sharing_slowdown"});
  format::Table table = select_columns(points, keys);
  table.columns.resize(keys.size() - 3);
  table.columns.insert(table.columns.end(), {{"traced_step_time_s", "step", format::Style::seconds},
                                             {"solo_step_time_s", "solo step", format::Style::seconds},
                                             {"sharing_slowdown", "slowdown", format::Style::signed_percent}});
  return table;
}

void add_traces(const store::ResultFile& file, const datasets::InputOptions& options, RowLimit top, Report& report) {
  constexpr std::int64_t kUsuallySlowest = 5;
  if (!options.where.empty()) throw text::InputError("--where picks a sweep's points; choose a trace with --trace");
  const std::int64_t traces = store::count_traces(file);
  report.verdict.push_back(fmt::format("{} holds {}.", file.path(), text::counted(traces, "trace")));
  std::vector<std::int64_t> rows(traces);
  std::iota(rows.begin(), rows.end(), 0);
  const format::Table points = store::stored_rows(file.table("/results"), rows);
  report.json.emplace_back("traces", format::to_value(points));
  if (traces == 0) return;
  const bool has_jobs = store::has_fabric(file) && !varying_keys(points, {"job"}).empty();
  format::Table listed = has_jobs ? job_traces_table(points) : traces_table(points, store::has_fabric(file));
  listed.rows.resize(rows_to_list(listed.rows.size(), top));
  // The jobs of a lone scenario have a table of their own.
  if (!has_jobs || !varying_keys(points, {"scenario"}).empty())
    report.sections.push_back({"Traces", listed, common_settings(points)});

  const store::TraceSummary summary = store::summarise_trace(file, options.trace.value_or(0));
  if (traces > 1) report.verdict.push_back(fmt::format("This is trace {}; --trace chooses another.", summary.trace));
  if (store::has_fabric(file)) {
    const Report fabric = fabric_report(store::StoredScenario(file, summary.trace), top);
    report.verdict.insert(report.verdict.end(), fabric.verdict.begin(), fabric.verdict.end());
    report.sections.insert(report.sections.end(), fabric.sections.begin(), fabric.sections.end());
    report.json.insert(report.json.end(), fabric.json.begin(), fabric.json.end());
  }
  for (const std::string& sentence : store::trace_verdict(summary)) report.verdict.push_back(sentence);
  report.sections.push_back({"Time by pipeline stage", store::stage_times_table(summary)});
  report.sections.push_back({"Traffic by group", store::group_traffic_table(summary)});
  report.sections.push_back({"Slowest ranks", store::slowest_ranks_table(summary, top.value_or(kUsuallySlowest))});
  for (auto& member : store::trace_summary_json(summary)) report.json.push_back(std::move(member));
  report.csv = store::rank_times_table(summary);

  format::Table tables{{{"table"}, {"rows", "", format::Style::commas}, {"columns"}}};
  format::Value::Array objects;
  for (const std::string& name : file.members(fmt::format("/traces/{}", summary.trace))) {
    const std::string path = fmt::format("/traces/{}/{}", summary.trace, name);
    if (!file.has_table(path)) continue;
    const store::StoredTable table = file.table(path);
    std::vector<std::string> names;
    for (const Column& column : table.columns()) names.push_back(column.name);
    tables.rows.push_back({name, table.rows(), text::joined(names, " ")});
    objects.emplace_back(format::Value::Object{
        {"name", name}, {"rows", table.rows()}, {"columns", format::Value::Array(names.begin(), names.end())}});
  }
  report.sections.push_back({"Tables", tables});
  report.json.emplace_back("tables", objects);
}

}  // namespace

Report result_file_summary(const store::ResultFile& file, const datasets::InputOptions& options, RowLimit top) {
  Report report{"Summary of " + file.path()};
  format::Value::Object attributes;
  for (const auto& [name, attribute] : file.attributes()) attributes.emplace_back(name, attribute_value(attribute));
  report.json = {{"path", file.path()}, {"kind", name_of(file.kind())}, {"attributes", attributes}};
  if (file.kind() == store::FileKind::trace) {
    add_traces(file, options, top, report);
    return report;
  }
  const SourceProfile profile = profile_source(*datasets::open_stored_source(file), options.where);
  add_sweep(file, profile, options.where, top, report);
  report.csv = columns_table(profile);
  report.json.emplace_back("columns", columns_json(profile));
  return report;
}

}  // namespace ranksweep::reports
