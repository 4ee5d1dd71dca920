#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/advice/outlook.hpp"
#include "analysis/web/cell_winners.hpp"
#include "analysis/web/page_values.hpp"
#include "analysis/web/sweep_reduction.hpp"
#include "analysis/web/views.hpp"
#include "core/layers/kinds.hpp"
#include "core/parallel/training_keys.hpp"
#include "core/search/columns.hpp"
#include "core/training/estimate.hpp"
#include "io/datasets/best_rows.hpp"
#include "io/spec/import/megatron_args.hpp"
#include "io/spec/spec.hpp"
#include "io/spec/stored_point.hpp"
#include "io/text/errors.hpp"
#include "io/text/text.hpp"

namespace ranksweep::web {
namespace {

// In the order in which the page offers them. Of two that always vary together, it offers the first.
constexpr std::string_view kSettingAxes =
    "model device gpus seq_len global_batch dtype stack flash_attention grad_dtype network gpus_per_node link_domain "
    "oversubscription price cluster tokens gpu_mtbf checkpoint_time restart_time";
constexpr std::string_view kShapeAxes = "parameters layers hidden heads kv_heads ffn vocab experts top_k";

// The `leading` names, and then those of the table's keys that came after the first release.
template <typename Row>
std::vector<std::string> axis_names(std::string_view leading, const std::vector<Row>& table) {
  std::vector<std::string> names = text::split(leading, ' ');
  for (const search::LaterColumn& later : search::later_columns()) {
    if (find_key(table, later.column.name) != nullptr) names.push_back(later.column.name);
  }
  return names;
}

std::vector<std::string> layout_axis_names() {
  std::vector<std::string> names;
  for (const Key& key : parallel::layout_keys()) names.emplace_back(key.name);
  return names;
}

// A column that never varies has one value.
format::Value column_value(const Column& column, const std::vector<double>& values) {
  const bool constant = std::ranges::all_of(
      values, [&](double value) { return value == values[0] || (std::isnan(value) && std::isnan(values[0])); });
  // What can be filtered on keeps enough digits for a limit to choose the points that `best` would.
  const bool is_coarse =
      column.name.starts_with("time_") || column.name.starts_with("memory_") || column.name.ends_with("_utilization");
  format::Value::Array cells;
  for (std::size_t index = 0; index < (constant ? 1 : values.size()); ++index)
    cells.push_back(rounded_value(values[index], is_coarse ? 5 : 10));
  return format::Value::Object{{"name", column.name},
                               {"flag", column.type == ColumnType::boolean},
                               {"labels", array_value(column.categories)},
                               {"values", std::move(cells)}};
}

// Some rows of /results, a column at a time.
class PagePoints {
 public:
  // `rows` ascend. They are held best first, so that the page need not rank them from rounded figures.
  PagePoints(const store::StoredTable& results, const std::vector<std::int64_t>& rows) : results_(results) {
    for (const Column& column : results.columns()) {
      store::ColumnReader reader = results.column(column.name);
      std::vector<double>& values = columns_[column.name];
      values.resize(rows.size());
      for (std::size_t index = 0; index < rows.size(); ++index) reader.read(rows[index], {&values[index], 1});
    }
    std::vector<std::pair<double, std::size_t>> order;
    order.reserve(rows.size());
    for (std::size_t index = 0; index < rows.size(); ++index) {
      order.emplace_back(-point_merit(fits(index), at("tokens_per_s")[index], at("memory_utilization")[index]), index);
    }
    std::ranges::sort(order);
    for (auto& [name, values] : columns_) {
      const std::vector<double> stored = values;
      for (std::size_t index = 0; index < order.size(); ++index) values[index] = stored[order[index].second];
    }
  }

  std::size_t size() const { return at("fits").size(); }
  bool fits(std::size_t index) const { return at("fits")[index] != 0; }

  std::optional<std::string> cell(std::string_view name, std::size_t index) const {
    if (results_.find(name) == nullptr) return std::nullopt;
    const double value = at(name)[index];
    const std::vector<std::string>& names = results_.find(name)->categories;
    return names.empty() ? fmt::format("{}", value) : names[static_cast<std::size_t>(value)];
  }

  format::Value value_of(const Column& column) const { return column_value(column, at(column.name)); }

  const std::vector<double>& at(std::string_view name) const {
    const auto found = columns_.find(name);
    if (found == columns_.end()) throw text::InputError(fmt::format("/results has no column '{}'", name));
    return found->second;
  }

 private:
  const store::StoredTable& results_;
  std::map<std::string, std::vector<double>, std::less<>> columns_;
};

// Numbers texts in the order in which they first come.
class TextNumbers {
 public:
  std::size_t number_of(const std::string& text) {
    const auto [known, is_new] = numbers_.try_emplace(text, texts.size());
    if (is_new) texts.push_back(text);
    return known->second;
  }

  std::vector<std::string> texts;

 private:
  std::map<std::string, std::size_t> numbers_;
};

// What `estimate` says of each point that fits, and the file does not hold. Adds its range and its reserved memory to
// `columns`, and returns its launch arguments. Points share most of their lines, so each is held once.
format::Value add_advice(const store::ResultFile& file, const PagePoints& points, format::Value::Array& columns) {
  const std::optional<std::string> spec = file.text("spec");
  if (!spec) throw text::InputError("it holds no spec");
  const search::Sweep sweep = spec::load_spec_text(*spec, "its spec").sweep;
  TextNumbers lines, unmeasured;
  format::Value::Array each_point;
  std::vector<double> lows, highs, reserves, verdicts, gaps;
  for (std::size_t index = 0; index < points.size() && points.fits(index); ++index) {
    const search::ChosenPoint chosen =
        spec::stored_point(sweep, [&](std::string_view column) { return points.cell(column, index); }, file.path());
    const parallel::Point point = sweep.point(chosen.setting, chosen.layout);
    const training::DetailedEstimate detail = training::estimate_point(point);
    format::Value::Array used;
    for (const std::string& line :
         text::split(text::trimmed(spec::megatron_arguments(point, detail.arrangement)), '\n'))
      used.emplace_back(lines.number_of(line));
    each_point.emplace_back(std::move(used));
    const advice::Outlook outlook(point, detail, sweep.own_record);
    lows.push_back(outlook.range.low * points.at("step_time_s")[index]);
    highs.push_back(outlook.range.high * points.at("step_time_s")[index]);
    reserves.push_back(outlook.reserve.total() / kGiB);
    verdicts.push_back(index_of(outlook.reserve.verdict));
    gaps.push_back(unmeasured.number_of(text::joined(outlook.range.unmeasured, " or ")));
  }
  const auto add = [&](const Column& column, std::vector<double>& values) {
    values.resize(points.size(), kUnknown);
    columns.push_back(column_value(column, values));
  };
  add({"step_time_low_s"}, lows);
  add({"step_time_high_s"}, highs);
  add({"reserved_memory_gib"}, reserves);
  add(column_of<accuracy::MemoryVerdict>("memory_verdict", ""), verdicts);
  add({.name = "unmeasured", .categories = unmeasured.texts}, gaps);
  return format::Value::Object{{"lines", array_value(lines.texts)}, {"points", std::move(each_point)}};
}

format::Value attribute_count(const store::ResultFile& file, const std::string& name) {
  const auto found = file.attribute(name);
  return found && std::holds_alternative<std::int64_t>(*found) ? std::get<std::int64_t>(*found) : format::Value();
}

}  // namespace

format::Value::Object sweep_view(const store::ResultFile& file, const HtmlOptions& options, datasets::Notes& notes) {
  const store::StoredTable results = file.table("/results");
  const std::map<std::string, std::vector<std::string>> axis_groups{
      {"setting", axis_names(kSettingAxes, parallel::training_keys())},
      {"shape", axis_names(kShapeAxes, layers::model_keys())},
      {"layout", layout_axis_names()}};
  std::vector<std::string> axes;
  format::Value::Object axes_value;
  for (auto [group, names] : axis_groups) {
    std::erase_if(names, [&](const std::string& name) { return results.find(name) == nullptr; });
    axes.insert(axes.end(), names.begin(), names.end());
    axes_value.emplace_back(group, array_value(names));
  }

  const KeptPoints kept = reduce_sweep(file, options.input.where, axes, options.max_points);
  const PagePoints points(results, kept.rows);
  format::Value::Array columns;
  for (const Column& column : results.columns()) columns.push_back(points.value_of(column));
  format::Value launch;
  try {
    launch = add_advice(file, points, columns);
  } catch (const text::InputError& error) {
    notes.push_back(
        fmt::format("{}: the page has no launch arguments, ranges or memory verdicts: {}", file.path(), error.what()));
  }

  format::Value::Object view{{"view", "sweep"},           {"points", kept.points}, {"fitting", kept.fitting},
                             {"settings", kept.settings}, {"held", points.size()}, {"reduction", kept.how},
                             {"axes", axes_value}};
  view.insert(view.end(), {{"path", file.path()},
                           {"where", options.input.where},
                           {"keep_best", datasets::kept_best(file)},
                           {"legal_points", attribute_count(file, "legal_points")},
                           {"all_settings", attribute_count(file, "settings")},
                           {"has_fronts", kept.has_fronts},
                           {"has_each_model", kept.has_each_model},
                           {"top_of_model", kept.top_of_model},
                           {"top_of_setting", kept.top_of_setting},
                           {"cell_axes", array_value(kept.cell_axes)}});
  view.emplace_back("columns", std::move(columns));
  view.emplace_back("launch", std::move(launch));
  return view;
}

}  // namespace ranksweep::web
