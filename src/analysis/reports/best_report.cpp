#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "analysis/reports/best.hpp"
#include "analysis/reports/wording.hpp"
#include "core/base/enum_names.hpp"
#include "core/layers/kinds.hpp"
#include "core/parallel/training_keys.hpp"
#include "core/training/estimate.hpp"
#include "io/datasets/grouping.hpp"
#include "io/datasets/source.hpp"
#include "io/tables/cell_text.hpp"
#include "io/tables/where.hpp"
#include "io/text/text.hpp"

namespace ranksweep::reports {
namespace {

// Each row's cells in these columns, as one text.
std::vector<std::string> row_texts(const format::Table& points, const std::vector<std::string>& keys) {
  std::vector<std::string> texts;
  for (const std::vector<format::Value>& row : select_columns(points, keys).rows) {
    std::string& text = texts.emplace_back();
    for (const format::Value& cell : row) text += format::csv_field(cell) + ",";
  }
  return texts;
}

// Whether rows that agree in `known` also agree in `key`.
bool follows_from(const format::Table& points, const std::string& key, const std::vector<std::string>& known) {
  const std::vector<std::string> causes = row_texts(points, known);
  const std::vector<std::string> effects = row_texts(points, {key});
  std::map<std::string, std::string> seen;
  for (std::size_t row = 0; row < causes.size(); ++row) {
    if (seen.try_emplace(causes[row], effects[row]).first->second != effects[row]) return false;
  }
  return true;
}

const std::vector<std::string>& main_setting_keys() {
  static const std::vector<std::string> keys{"model", "cluster", "seq_len", "global_batch", "dtype", "stack"};
  return keys;
}

std::vector<std::string> telling_axes(const format::Table& points) {
  std::vector<std::string> shown;
  for (const std::string& key : main_setting_keys()) {
    if (!follows_from(points, key, {})) shown.push_back(key);
  }
  // Any other setting, only where the names above do not tell it. The first release's come before the layout's keys.
  bool is_before_layout = true;
  for (const format::TableColumn& column : points.columns) {
    const std::string& key = column.key;
    is_before_layout = is_before_layout && find_key(parallel::layout_keys(), key) == nullptr && key != "point";
    const bool is_key =
        find_key(layers::model_keys(), key) != nullptr || find_key(parallel::training_keys(), key) != nullptr;
    // Padding follows from the layout, and so tells no settings apart.
    if (!(is_before_layout || is_key) || key == "setting" || key == "padded_parameters") continue;
    if (!follows_from(points, key, shown)) shown.push_back(key);
  }
  for (const parallel::LayoutKey& key : parallel::layout_keys()) {
    const std::string name(key.name);
    const std::vector<std::string> texts = row_texts(points, {name});
    if (texts[0].empty()) continue;
    const bool is_unusual =
        key.measure != Measure::choice_or_counts && texts[0] != cell_text(key, key.get(parallel::Layout{})) + ",";
    const bool tells = name == "tp" || name == "pp" || name == "dp" || is_unusual || !follows_from(points, name, {});
    if (name == "etp" ? texts != row_texts(points, {"tp"}) : tells) shown.push_back(name);
  }
  return shown;
}

std::string order_text(const std::vector<datasets::Objective>& objectives, bool pareto) {
  std::vector<std::string> parts;
  parts.reserve(objectives.size());
  for (const datasets::Objective& objective : objectives)
    parts.push_back((objective.greatest ? "greatest " : "least ") + objective.column);
  return pareto ? name_list(parts) : text::joined(parts, ", then ");
}

// Whether the query tells the points of one setting apart.
bool chooses_layouts(const store::StoredTable& results, const datasets::BestQuery& query) {
  std::vector<tables::Field> fields;
  for (const Column& column : results.columns()) fields.push_back(datasets::field_of(column));
  std::vector<std::size_t> named = tables::Where(query.where, fields).fields();
  for (const std::string& name : datasets::comma_separated(query.group_by))
    named.push_back(tables::find_field(fields, name).value_or(0));
  const std::size_t first_layout_column = tables::find_field(fields, "padded_parameters").value_or(0);
  return std::ranges::any_of(named, [&](std::size_t field) {
    const std::string& name = fields[field].name;
    return field >= first_layout_column && name != "fits" && find_key(layers::model_keys(), name) == nullptr &&
           find_key(parallel::training_keys(), name) == nullptr;
  });
}

// Adds a column to `table`, unless no point needs it.
bool mark_nearly_full(const format::Table& points, format::Table& table) {
  std::vector<bool> marks;
  for (const std::vector<format::Value>& row : select_columns(points, {"memory_utilization"}).rows) {
    const double share = row.empty() ? 0 : tables::parse_number(format::csv_field(row[0])).value_or(0);
    marks.push_back(share > 1 - training::kUsualHeadroom && share <= 1);
  }
  if (std::ranges::count(marks, true) == 0) return false;
  table.columns.push_back({"memory"});
  for (std::size_t row = 0; row < marks.size(); ++row) table.rows[row].emplace_back(marks[row] ? "nearly full" : "");
  return true;
}

}  // namespace

format::Table best_table(const format::Table& points, const datasets::BestQuery& query) {
  if (points.rows.empty()) return points;
  std::vector<std::string> shown = telling_axes(points);
  shown.insert(shown.begin(), "point");
  shown.insert(shown.end(), {"step_time_s", "tokens_per_s", "mfu", "peak_memory_gib"});
  std::vector<std::string> named = datasets::comma_separated({query.pareto.empty() ? query.by : query.pareto});
  for (const std::string& name : datasets::comma_separated(query.group_by)) named.push_back(name);
  if (query.include_unfit) named.emplace_back("fits");
  named.emplace_back("bottleneck");
  for (const std::string& name : named) {
    for (const format::TableColumn& column : points.columns) {
      const bool is_new = std::ranges::find(shown, column.key) == shown.end();
      if (is_new && tables::same_column(column.key, name.substr(0, name.find(':')))) shown.push_back(column.key);
    }
  }
  format::Table table = select_columns(points, shown);
  const std::vector<format::TableColumn> looks{{"micro_batch", "mb"},
                                               {"sequence_parallel", "sp"},
                                               {"global_batch", "batch"},
                                               {"step_time_s", "step", format::Style::seconds},
                                               {"tokens_per_s", "tokens/s", format::Style::commas},
                                               {"mfu", "MFU", format::Style::percent},
                                               {"peak_memory_gib", "GiB", format::Style::one_decimal},
                                               {"traced_step_time_s", "traced step", format::Style::seconds},
                                               {"compute_events", "compute events", format::Style::commas},
                                               {"message_events", "messages", format::Style::commas},
                                               {"cost", "", format::Style::commas}};
  for (format::TableColumn& column : table.columns) {
    const auto look = std::ranges::find(looks, column.key, &format::TableColumn::key);
    if (look != looks.end()) column = *look;
    if (column.key.ends_with("_utilization")) column.style = format::Style::percent;
    if (column.key.ends_with("parameters")) column.style = format::Style::count;
  }
  return table;
}

std::string common_settings(const format::Table& points) {
  if (points.rows.empty()) return {};
  std::vector<std::string> common;
  const format::Table settings = select_columns(points, main_setting_keys());
  for (std::size_t column = 0; column < settings.columns.size(); ++column) {
    const std::string& key = settings.columns[column].key;
    if (follows_from(settings, key, {})) common.push_back(key + " " + format::display(settings.rows[0][column]));
  }
  return common.empty() ? "" : "In all of them: " + text::joined(common) + ".";
}

Report best_report(const store::ResultFile& file, const datasets::BestQuery& query) {
  const store::StoredTable results = file.table("/results");
  const bool pareto = !query.pareto.empty();
  Report report{pareto ? "Pareto front" : "Best points"};
  report.csv = store::stored_rows(results, datasets::best_rows(file, query, &report.notes));
  const std::string groups =
      query.group_by.empty() ? "" : " for each " + name_list(datasets::comma_separated(query.group_by));
  report.verdict.push_back(fmt::format("{}{}: {} of {}, by {}.", pareto ? "The Pareto front" : "The best", groups,
                                       report.csv.rows.size(), text::counted(results.rows(), "point"),
                                       order_text(datasets::objectives_of(results, query), pareto)));
  if (std::string common = common_settings(report.csv); !common.empty()) report.verdict.push_back(std::move(common));
  format::Table table = best_table(report.csv, query);
  if (mark_nearly_full(report.csv, table)) {
    report.verdict.push_back(
        fmt::format("A point that is nearly full may run out of memory, since only its tensors are counted; --headroom "
                    "{:g}% leaves those out.",
                    100 * training::kUsualHeadroom));
  }
  report.sections.push_back({"", std::move(table)});

  const bool other_order = pareto || query.by != datasets::BestQuery().by;
  if (datasets::kept_best(file) > 0 && (other_order || query.headroom > 0 || chooses_layouts(results, query))) {
    report.notes.emplace_back(
        "the file holds only each setting's fastest points; 'keep: all' would store the others too");
  }
  return report;
}

}  // namespace ranksweep::reports
