#include "core/search/space.hpp"

#include "core/search/cells.hpp"

namespace ranksweep::search {

Sweep sweep_of(const parallel::Point& point) {
  Sweep sweep{{point.model}, {point.cluster}, {point.training}};
  const auto fix = [](std::string_view /*key*/, std::string_view /*meaning*/, auto& axis, const auto& value) {
    axis.values = {value};
  };
  parallel::visit_layout_keys(fix, sweep.layout, point.layout);
  return sweep;
}

Space::Space(Sweep sweep) : sweep_(std::move(sweep)) {
  Cells cells(sweep_);
  first_points_.reserve(static_cast<std::size_t>(sweep_.setting_count()) + 1);
  first_points_.push_back(0);
  for (std::int64_t setting = 0; setting < sweep_.setting_count(); ++setting) {
    cells.list(setting, &census_);
    first_points_.push_back(first_points_.back() + cells.size());
  }
}

std::int64_t Space::setting_of(std::int64_t number) const {
  return std::ranges::upper_bound(first_points_, number) - first_points_.begin() - 1;
}

parallel::Point Space::point(std::int64_t number) const {
  const std::int64_t setting = setting_of(number);
  Cells cells(sweep_);
  cells.list(setting);
  return sweep_.point(setting, cells.layout_of(number - first_point(setting)));
}

std::string Space::why_empty() const {
  RuleExamples examples;
  Cells cells(sweep_);
  for (std::int64_t setting = 0; setting < sweep_.setting_count(); ++setting) cells.list(setting, nullptr, &examples);
  std::vector<std::size_t> rules;
  for (std::size_t rule = 1; rule < parallel::kRuleCount; ++rule) {
    if (census_.by_rule[rule] > 0) rules.push_back(rule);
  }
  if (rules.empty()) return "no point is legal: `auto` has no value here that the stack can launch";
  if (rules.size() == 1) return "no point is legal: " + examples[rules[0]];
  std::ranges::sort(rules, {}, [this](std::size_t rule) { return std::pair(-census_.by_rule[rule], rule); });
  std::string text = "no point is legal:";
  for (const std::size_t rule : rules)
    text += "\n  " + std::to_string(census_.by_rule[rule]) + " removed: " + examples[rule];
  return text;
}

}  // namespace ranksweep::search
