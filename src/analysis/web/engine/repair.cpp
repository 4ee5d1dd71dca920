#include "analysis/web/engine/repair.hpp"

#include <functional>

#include "core/parallel/training_keys.hpp"
#include "core/training/legality.hpp"

namespace ranksweep::web {
namespace {

constexpr int kFarthestStep = 1024;
constexpr std::size_t kMostChanges = 5;
constexpr int kMostTries = 20;

using Accepts = std::function<bool(const Rule* still_broken)>;

const Rule* broken_rule(const parallel::Point& point) {
  parallel::Layout layout = point.layout;
  return training::check_layout(point.setting(), layout);
}

// Lists of values to try, each from the nearest on: one below and one above a number, and else one.
std::vector<KeyValues> values_to_try(const Key& key, const KeyValue& own, const KeyValue& usual) {
  if (key.measure != Measure::whole) {
    KeyValues values{usual};
    const std::size_t choices = key.measure == Measure::flag          ? 2
                                : key.measure == Measure::choice_list ? 0
                                                                      : key.choices.size();
    for (std::size_t choice = 0; choice < choices; ++choice) values.push_back({static_cast<double>(choice)});
    return {values};
  }
  std::vector<KeyValues> sides(2);
  for (int step = 1; step <= kFarthestStep; ++step) {
    if (own.number - step >= key.least) sides[0].push_back({own.number - step});
    if (own.number + step <= key.most) sides[1].push_back({own.number + step});
  }
  for (int power = 20; power >= 0; --power) {
    if (1 << power < own.number - kFarthestStep) sides[0].push_back({1.0 * (1 << power)});
  }
  return sides;
}

struct Changed {
  KeyChange change;
  parallel::Point point;
  double distance = 0;
  bool is_number = false;
};

template <typename Row, typename Owner>
void try_key(const Row* key, Owner parallel::Point::* part, const parallel::Point& point, const Accepts& accepts,
             std::vector<Changed>& found) {
  const KeyValue own = key->get(point.*part);
  const auto first = std::ssize(found);
  parallel::Point changed = point;
  for (const KeyValues& values : values_to_try(*key, own, key->get(Owner{}))) {
    for (const KeyValue& value : values) {
      key->set(changed.*part, value);
      if (!accepts(broken_rule(changed))) continue;
      found.push_back({{key->name, cell_text(*key, value)},
                       changed,
                       std::abs(value.number - own.number),
                       key->measure == Measure::whole});
      break;
    }
  }
  std::ranges::stable_sort(found.begin() + first, found.end(), {}, &Changed::distance);
}

// The keys that the rule's text or its figures name. A choice such as a balanced split keeps the degrees, so it leads.
std::vector<Changed> changes_for(const Rule& rule, const parallel::Point& point, const Accepts& accepts) {
  std::string words = " " + std::string(rule.text) + " " + std::string(rule.figures) + " ";
  std::ranges::replace(words, ',', ' ');
  if (words.find("pool") != std::string::npos) words += "placement ";
  std::vector<Changed> found;
  for (const bool numbers : {false, true}) {
    const auto try_named = [&](const auto& table, auto part) {
      for (const auto& key : table) {
        if ((key.measure == Measure::whole) == numbers && words.find(" " + std::string(key.name) + " ") != words.npos)
          try_key(&key, part, point, accepts, found);
      }
    };
    try_named(parallel::layout_keys(), &parallel::Point::layout);
    try_named(parallel::training_keys(), &parallel::Point::training);
  }
  return found;
}

// For a rule that several keys break each by itself: they start from their defaults, and come back one at a time.
std::vector<Changed> joint_changes(const Rule& rule, const parallel::Point& point) {
  std::vector<const parallel::LayoutKey*> keys;
  parallel::Point reached = point;
  for (const auto& [name, value] : training::rule_figures(rule, point.setting(), point.layout)) {
    const parallel::LayoutKey* key = find_key(parallel::layout_keys(), name);
    if (key != nullptr) keys.emplace_back(key)->set(reached.layout, key->get(parallel::Layout{}));
  }
  const Rule* left = broken_rule(reached);
  const Accepts is_no_worse = [&](const Rule* broken) { return broken == nullptr || broken == left; };
  std::vector<Changed> changes;
  for (const parallel::LayoutKey* key : left == &rule ? decltype(keys)() : keys) {
    key->set(reached.layout, key->get(point.layout));
    if (is_no_worse(broken_rule(reached))) continue;
    std::vector<Changed> nearest;
    try_key(key, &parallel::Point::layout, reached, is_no_worse, nearest);
    if (nearest.empty()) return {};
    reached = changes.emplace_back(nearest[0]).point;
  }
  if (!changes.empty()) changes.back().point = reached;
  return changes;
}

// Meets one rule after another, and goes back where that leads nowhere. False when it finds no way.
bool extend(Repair& chain, const parallel::Point& point, std::vector<const Rule*> met, int& tries_left) {
  const Rule* rule = met.emplace_back(broken_rule(point));
  if (rule == nullptr) return true;
  if (chain.size() >= kMostChanges || --tries_left < 0) return false;
  const auto is_legal = [](const Rule* broken) { return broken == nullptr; };
  const auto is_new = [&](const Rule* broken) { return std::ranges::count(met, broken) == 0; };
  const auto follow = [&](std::span<const Changed> changes) {
    const std::size_t before = chain.size();
    for (const Changed& each : changes) chain.push_back(each.change);
    if (!changes.empty() && extend(chain, changes.back().point, met, tries_left)) return true;
    chain.resize(before);
    return false;
  };
  // One change that settles all is better than two, unless a choice can keep the degrees as they are.
  std::vector<Changed> options = changes_for(*rule, point, is_new);
  const auto numbers = std::ranges::find(options, true, &Changed::is_number);
  std::vector<Changed> last = changes_for(*rule, point, is_legal);
  options.insert(numbers, last.begin(), last.end());
  return std::ranges::any_of(options, [&](const Changed& each) { return follow({&each, 1}); }) ||
         follow(joint_changes(*rule, point));
}

}  // namespace

std::vector<Repair> repairs_of(const parallel::Point& point) {
  std::vector<Repair> repairs;
  for (const Changed& each : changes_for(*broken_rule(point), point, [](const Rule* rule) { return rule == nullptr; }))
    repairs.push_back({each.change});
  Repair chain;
  int tries_left = kMostTries;
  const bool is_found = extend(chain, point, {}, tries_left);
  if (is_found && (chain.size() > 1 || repairs.empty())) repairs.push_back(chain);
  return repairs;
}

}  // namespace ranksweep::web
