#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "cost/estimate.hpp"
#include "pages/cell_winners.hpp"
#include "pages/page_values.hpp"
#include "pages/sweep_reduction.hpp"
#include "pages/views.hpp"
#include "spec/megatron_args.hpp"
#include "spec/spec.hpp"
#include "spec/stored_point.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace ranksweep {
namespace {

// In the order in which the page offers them. Of two that always vary together, it offers the first.
constexpr std::string_view kSettingAxes =
    "model device gpus seq_len global_batch dtype stack flash_attention grad_dtype network gpus_per_node link_domain "
    "oversubscription price cluster tokens gpu_mtbf checkpoint_time restart_time";
constexpr std::string_view kShapeAxes = "parameters layers hidden heads kv_heads ffn vocab experts top_k";

std::vector<std::string> layout_axis_names() {
  std::vector<std::string> names;
  visit_layout_keys([&](const char* key, const char* /*meaning*/) { names.emplace_back(key); });
  return names;
}

// Some rows of /results, a column at a time.
class PagePoints {
 public:
  // `rows` ascend. They are held best first, so that the page need not rank them from rounded figures.
  PagePoints(const StoredTable& results, const std::vector<std::int64_t>& rows) : results_(results) {
    for (const StoredColumn& column : results.columns()) {
      ColumnReader reader = results.column(column.name);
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

  std::string cell(std::string_view name, std::size_t index) const {
    const double value = at(name)[index];
    const std::vector<std::string>& names = results_.find(name)->categories;
    return names.empty() ? fmt::format("{}", value) : names[static_cast<std::size_t>(value)];
  }

  // A column that never varies has one value.
  Value column_value(const StoredColumn& column) const {
    const std::vector<double>& values = at(column.name);
    const bool constant = std::ranges::all_of(
        values, [&](double value) { return value == values[0] || (std::isnan(value) && std::isnan(values[0])); });
    Value::Array cells;
    for (std::size_t index = 0; index < (constant ? 1 : values.size()); ++index) {
      cells.push_back(rounded_value(values[index], column.name == "tokens_per_s" ? 10 : 5));
    }
    return Value::Object{{"name", column.name},
                         {"flag", column.type == StoredType::boolean},
                         {"labels", array_value(column.categories)},
                         {"values", std::move(cells)}};
  }

 private:
  const std::vector<double>& at(std::string_view name) const {
    const auto found = columns_.find(name);
    if (found == columns_.end()) throw InputError(fmt::format("/results has no column '{}'", name));
    return found->second;
  }

  const StoredTable& results_;
  std::map<std::string, std::vector<double>, std::less<>> columns_;
};

// Points share most of their arguments, so each line is held once.
Value launch_arguments_value(const ResultFile& file, const PagePoints& points) {
  const std::optional<std::string> spec = file.text("spec");
  if (!spec) throw InputError("it holds no spec");
  const Sweep sweep = load_spec_text(*spec, "its spec").sweep;
  std::map<std::string, std::size_t> numbers;
  Value::Array lines, each_point;
  for (std::size_t index = 0; index < points.size() && points.fits(index); ++index) {
    const Point point = stored_point(sweep, [&](std::string_view column) { return points.cell(column, index); });
    Value::Array used;
    for (const std::string& line : split(trimmed(megatron_arguments(point, estimate_point(point).arrangement)), '\n')) {
      const auto [known, is_new] = numbers.try_emplace(line, lines.size());
      if (is_new) lines.emplace_back(line);
      used.emplace_back(known->second);
    }
    each_point.emplace_back(std::move(used));
  }
  return Value::Object{{"lines", std::move(lines)}, {"points", std::move(each_point)}};
}

}  // namespace

Value::Object sweep_view(const ResultFile& file, const HtmlOptions& options, Notes& notes) {
  const StoredTable results = file.table("/results");
  const std::map<std::string, std::vector<std::string>> axis_groups{
      {"setting", split(kSettingAxes, ' ')}, {"shape", split(kShapeAxes, ' ')}, {"layout", layout_axis_names()}};
  std::vector<std::string> axes;
  Value::Object axes_value;
  for (auto [group, names] : axis_groups) {
    std::erase_if(names, [&](const std::string& name) { return results.find(name) == nullptr; });
    axes.insert(axes.end(), names.begin(), names.end());
    axes_value.emplace_back(group, array_value(names));
  }

  const KeptPoints kept = reduce_sweep(file, options.input.where, axes, options.max_points);
  const PagePoints points(results, kept.rows);
  Value::Array columns;
  for (const StoredColumn& column : results.columns()) columns.push_back(points.column_value(column));
  Value launch;
  try {
    launch = launch_arguments_value(file, points);
  } catch (const InputError& error) {
    notes.push_back(fmt::format("{}: the page has no launch arguments: {}", file.path(), error.what()));
  }

  Value::Object view{{"view", "sweep"},           {"points", kept.points}, {"fitting", kept.fitting},
                     {"settings", kept.settings}, {"held", points.size()}, {"reduction", kept.how},
                     {"axes", axes_value}};
  view.emplace_back("columns", std::move(columns));
  view.emplace_back("launch", std::move(launch));
  return view;
}

}  // namespace ranksweep
