#include "core/search/space.hpp"

#include <algorithm>

#include "core/search/setting_points.hpp"

namespace ranksweep::search {

Sweep sweep_of(const parallel::Point& point) {
  Sweep sweep{{point.model}, {point.cluster}, {point.training}};
  for (const parallel::LayoutKey& key : parallel::layout_keys()) sweep.layout[key].values = {key.get(point.layout)};
  return sweep;
}

void Census::add(const Rule* rule, std::int64_t points) {
  if (points == 0) return;
  const auto known = std::ranges::find(illegal, rule, &Broken::rule);
  (known != illegal.end() ? *known : illegal.emplace_back(Broken{rule})).points += points;
}

void Census::put_most_first() {
  std::ranges::sort(illegal, {}, [](const Broken& broken) { return std::pair(-broken.points, broken.rule->name); });
}

std::int64_t Census::illegal_points() const {
  std::int64_t sum = 0;
  for (const Broken& broken : illegal) sum += broken.points;
  return sum;
}

Space::Space(Sweep sweep) : sweep_(std::move(sweep)) {
  SettingPoints points(sweep_);
  first_points_.reserve(static_cast<std::size_t>(sweep_.setting_count()) + 1);
  first_points_.push_back(0);
  for (std::int64_t setting = 0; setting < sweep_.setting_count(); ++setting) {
    points.list(setting, &census_);
    first_points_.push_back(first_points_.back() + points.size());
  }
  census_.put_most_first();
}

Space::Space(Sweep sweep, std::vector<std::int64_t> first_points, Census census)
    : sweep_(std::move(sweep)), census_(std::move(census)), first_points_(std::move(first_points)) {
  census_.put_most_first();
}

std::int64_t Space::setting_of(std::int64_t number) const {
  return std::ranges::upper_bound(first_points_, number) - first_points_.begin() - 1;
}

std::vector<ChosenPoint> Space::choose(const std::vector<std::int64_t>& numbers) const {
  std::vector<ChosenPoint> chosen;
  chosen.reserve(numbers.size());
  SettingPoints points(sweep_);
  for (const std::int64_t number : numbers) {
    const std::int64_t setting = setting_of(number);
    if (chosen.empty() || chosen.back().setting != setting) points.list(setting);
    chosen.push_back({.setting = setting, .number = number, .layout = points.layout_of(number - first_point(setting))});
  }
  return chosen;
}

parallel::Point Space::point(std::int64_t number) const {
  const ChosenPoint chosen = choose({number}).front();
  return sweep_.point(chosen.setting, chosen.layout);
}

std::string Space::why_empty() const {
  RuleExamples examples;
  SettingPoints points(sweep_);
  for (std::int64_t setting = 0; setting < sweep_.setting_count(); ++setting) points.list(setting, nullptr, &examples);

  const std::vector<Census::Broken>& illegal = census_.illegal;
  if (illegal.empty()) return "no point is legal: `auto` has no value here that the stack can launch";
  if (illegal.size() == 1) return "no point is legal: " + examples[illegal[0].rule];
  std::string text = "no point is legal:";
  for (const Census::Broken& broken : illegal)
    text += "\n  " + std::to_string(broken.points) + " removed: " + examples[broken.rule];
  return text;
}

}  // namespace ranksweep::search
