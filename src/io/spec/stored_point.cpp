#include "io/spec/stored_point.hpp"

#include <fmt/core.h>

#include "core/training/legality.hpp"
#include "io/spec/layout_section.hpp"

namespace ranksweep::spec {
namespace {

KeyValue stored_value(const Node& row, const parallel::LayoutKey& key, const search::Axis& axis, const CellText& cell) {
  if (key.name == "split" && !cell("pipeline_layout").value_or("").empty()) return key.get(parallel::Layout{});
  const std::optional<std::string> text = cell(key.name);
  if (!text) {
    if (axis.values.size() > 1)
      row.fail(fmt::format("the spec gives '{}' several values, but it has no column", key.name));
    return axis.values.empty() ? key.get(parallel::Layout{}) : axis.values.front();
  }
  // A list's cell is not as a spec writes it, but it names one of the spec's own.
  for (const KeyValue& listed : axis.values) {
    if (!listed.items.empty() && cell_text(key, listed) == *text) return listed;
  }
  const KeyValue value = read_key_axis({Node::Kind::scalar, std::string(key.name), *text, {}, row.origin}, key).front();
  const bool is_foreign = key.measure == Measure::choice_or_counts && !value.items.empty();
  if (is_foreign) row.fail(fmt::format("its {} is not among those of the file's spec", key.name));
  return value;
}

}  // namespace

search::ChosenPoint stored_point(const search::Sweep& sweep, const CellText& cell, const std::string& file) {
  Node row{.origin = origin_of_flag("a row of " + file)};
  const auto whole = [&](std::string_view column, double most) {
    const std::optional<std::string> text = cell(column);
    if (!text) row.fail(fmt::format("there is no column '{}'", column));
    return static_cast<std::int64_t>(read_value(row.set(column, *text), {column, Measure::whole, 0, most}));
  };
  constexpr double kMostPoints = 0x1p62;
  search::ChosenPoint point{.setting = whole("setting", static_cast<double>(sweep.setting_count() - 1)),
                            .number = whole("point", kMostPoints)};
  for (const parallel::LayoutKey& key : parallel::layout_keys())
    key.set(point.layout, stored_value(row, key, sweep.layout[key], cell));

  const parallel::Setting setting = sweep.setting(point.setting);
  if (const Rule* broken = training::check_layout(setting, point.layout)) {
    row.fail(
        fmt::format("it does not suit the file's spec: {}", training::explain_rule(*broken, setting, point.layout)));
  }
  return point;
}

}  // namespace ranksweep::spec
