#include "analysis/web/engine/repair.hpp"

#include <functional>

#include "core/parallel/training_keys.hpp"
#include "core/training/legality.hpp"

namespace ranksweep::web {
namespace {

constexpr int kFarthestStep = 1024;
constexpr std::size_t kMostChanges = 5;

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
};

template <typename Row, typename Owner>
void try_key(const Row* key, Owner parallel::Point::* part, const parallel::Point& point, const Accepts& accepts,
             std::vector<Changed>& found) {
  if (key == nullptr) return;
  const KeyValue own = key->get(point.*part);
  const auto first = std::ssize(found);
  parallel::Point changed = point;
  for (const KeyValues& values : values_to_try(*key, own, key->get(Owner{}))) {
    for (const KeyValue& value : values) {
      key->set(changed.*part, value);
      if (!accepts(broken_rule(changed))) continue;
      found.push_back({{key->name, cell_text(*key, value)}, changed, std::abs(value.number - own.number)});
      break;
    }
  }
  std::ranges::stable_sort(found.begin() + first, found.end(), {}, &Changed::distance);
}

std::vector<Changed> changes_for(const Rule& rule, const parallel::Point& point, const Accepts& accepts) {
  std::vector<Changed> found;
  for (const auto& [name, value] : training::rule_figures(rule, point.setting(), point.layout)) {
    try_key(find_key(parallel::layout_keys(), name), &parallel::Point::layout, point, accepts, found);
    try_key(find_key(parallel::training_keys(), name), &parallel::Point::training, point, accepts, found);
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

}  // namespace

std::vector<Repair> repairs_of(const parallel::Point& point) {
  std::vector<const Rule*> met;
  Repair chain;
  for (parallel::Point reached = point; chain.size() < kMostChanges;) {
    const Rule* rule = met.emplace_back(broken_rule(reached));
    if (rule == nullptr) return {chain};
    std::vector<Repair> repairs;
    for (const Changed& last : changes_for(*rule, reached, [](const Rule* broken) { return broken == nullptr; })) {
      repairs.emplace_back(chain).push_back(last.change);
      if (!chain.empty()) break;
    }
    if (!repairs.empty()) return repairs;
    std::vector<Changed> next =
        changes_for(*rule, reached, [&](const Rule* broken) { return std::ranges::count(met, broken) == 0; });
    next = next.empty() ? joint_changes(*rule, reached) : std::vector{next[0]};
    if (next.empty()) break;
    for (const Changed& each : next) chain.push_back(each.change);
    reached = std::move(next.back().point);
  }
  return {};
}

}  // namespace ranksweep::web
