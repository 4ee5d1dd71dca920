#include <gtest/gtest.h>

#include <set>
#include <utility>

#include "core/search/best.hpp"
#include "core/search/columns.hpp"
#include "core/search/result_rows.hpp"
#include "core/training/estimate.hpp"
#include "core/training/points.hpp"

namespace ranksweep::search {
namespace {

// Two settings, with up to two values on every axis, or with `auto` on a few.
Sweep random_sweep(test::RandomPoints& random, bool with_auto = true) {
  const parallel::Point point = random.next();
  Sweep sweep{{point.model}, {point.cluster}, {point.training, random.training()}};
  for (const parallel::LayoutKey& key : parallel::layout_keys()) {
    Axis& axis = sweep.layout[key];
    axis.values = {key.name == "dp" ? KeyValue{0} : key.get(point.layout)};
    const KeyValue other = random.value_of(key, point.setting());
    if (other != axis.values[0] && random.one_in(2)) axis.values.push_back(other);
    axis.automatic = with_auto && random.one_in(8);
  }
  return sweep;
}

std::vector<double> column_of(const Space& space, std::string_view name, std::int64_t first, std::size_t count) {
  const std::vector<Column> columns = result_columns(space.sweep());
  const auto index = std::ranges::find(columns, name, &Column::name) - columns.begin();
  ResultRows rows(space.sweep());
  const ColumnValues values = rows.evaluate(space, first, count)[index];
  std::vector<double> numbers(count);
  for (std::size_t row = 0; row < count; ++row) numbers[row] = values.number(columns[index].type, row);
  return numbers;
}

std::vector<parallel::Layout> every_combination(const LayoutAxes& axes) {
  std::vector<parallel::Layout> layouts(1);
  for (const parallel::LayoutKey& key : parallel::layout_keys()) {
    for (parallel::Layout& layout : std::exchange(layouts, {})) {
      for (const KeyValue& value : axes[key].values) key.set(layouts.emplace_back(layout), value);
    }
  }
  return layouts;
}

TEST(Space, HoldsEachLegalCombinationOnce) {
  test::RandomPoints random(21);
  for (int round = 0; round < 25; ++round) {
    Sweep sweep = random_sweep(random, false);
    sweep.trainings.resize(1);
    const std::vector<parallel::Layout> combinations = every_combination(sweep.layout);
    std::set<std::string> legal;
    for (parallel::Layout layout : combinations) {
      if (training::check_layout(sweep.setting(0), layout) == nullptr)
        legal.insert(test::describe(sweep.point(0, layout)));
    }
    const Space space(sweep);
    ASSERT_EQ(space.size(), std::ssize(legal));
    for (std::int64_t number = 0; number < space.size(); number += 7)
      EXPECT_TRUE(legal.contains(test::describe(space.point(number))));
    const Census& census = space.census();
    EXPECT_EQ(space.size() + census.illegal_points() + census.duplicates, std::ssize(combinations));
  }
}

TEST(Space, SpansWithAutoOnlyWhatTheStackLaunches) {
  test::RandomPoints random(24);
  std::int64_t points = 0;
  for (int round = 0; round < 12; ++round) {
    const parallel::Point point = random.next();
    Sweep sweep{{point.model}, {point.cluster}, {point.training}};
    for (const parallel::LayoutKey& key : parallel::layout_keys()) sweep.layout[key].automatic = true;
    const Space space(sweep);
    for (std::int64_t number = 0; number < space.size(); number += 1 + space.size() / 20, ++points) {
      const parallel::Point spanned = space.point(number);
      parallel::Layout layout = spanned.layout;
      EXPECT_EQ(training::check_layout(spanned.setting(), layout), nullptr) << test::describe(spanned);
      EXPECT_EQ(layout, spanned.layout) << test::describe(spanned);
      for (const parallel::LayoutKey& key : parallel::layout_keys())
        EXPECT_TRUE(key.is_offered(spanned.setting(), layout)) << key.name << test::describe(spanned);
    }
  }
  EXPECT_GT(points, 100);
}

TEST(Columns, OfTheFirstReleaseKeepTheirPlaces) {
  const std::vector<Column> columns = result_columns(sweep_of(test::reference_job()));
  EXPECT_EQ(columns.front().name, "setting");
  EXPECT_EQ(columns.at(kFirstReleaseColumns - 1).name, "energy_mwh");
  EXPECT_EQ(columns.size(), kFirstReleaseColumns + later_columns().size());
}

TEST(Rows, AreTheSameFromAnyBlockAndFromALoneEstimate) {
  test::RandomPoints random(22);
  for (int round = 0; round < 20; ++round) {
    const Space space(random_sweep(random));
    if (space.size() < 2) continue;
    const std::vector<double> all = column_of(space, "step_time_s", 0, space.size());
    const std::int64_t middle = space.size() / 3;
    EXPECT_EQ(column_of(space, "step_time_s", middle, space.size() - middle),
              std::vector(all.begin() + middle, all.end()));
    EXPECT_EQ(training::estimate_point(space.point(middle)).estimate.step_time, all[middle]);
  }
}

TEST(BestSearch, FindsTheTopOfAllThePoints) {
  test::RandomPoints random(23);
  int searched = 0;
  for (int round = 0; round < 200; ++round) {
    const Space space(random_sweep(random));
    BestSearch search(space);
    for (std::int64_t setting = 0; setting < 2; ++setting) {
      const std::int64_t first = space.first_point(setting);
      const std::size_t count = space.first_point(setting + 1) - first;
      if (count == 0) continue;
      const std::vector<double> speeds = column_of(space, "tokens_per_s", first, count);
      const std::vector<double> fits = column_of(space, "fits", first, count);
      const std::vector<double> shares = column_of(space, "memory_utilization", first, count);
      std::vector<std::pair<double, std::int64_t>> expected;
      for (std::size_t row = 0; row < count; ++row) {
        if (fits[row] != 0) expected.emplace_back(-speeds[row], first + row);
      }
      std::ranges::sort(expected);
      expected.resize(std::min<std::size_t>(expected.size(), 4));
      std::vector<std::pair<double, std::int64_t>> found;
      for (const RankedPoint& point : search.best(setting, {4})) found.emplace_back(-point.tokens_per_s, point.number);
      EXPECT_EQ(found, expected) << "round " << round;
      EXPECT_EQ(shares[search.nearest_miss(setting) - first], std::ranges::min(shares)) << "round " << round;
      ++searched;
    }
  }
  EXPECT_GT(searched, 100);
}

}  // namespace
}  // namespace ranksweep::search
