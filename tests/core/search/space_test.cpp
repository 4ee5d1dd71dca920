#include <gtest/gtest.h>

#include <numeric>
#include <set>

#include "core/search/best.hpp"
#include "core/search/columns.hpp"
#include "core/training/estimate.hpp"
#include "core/training/points.hpp"

namespace ranksweep::search {
namespace {

// Two settings, with up to two values on every axis.
Sweep random_sweep(test::RandomPoints& random) {
  Sweep sweep{{random.model()}, {random.cluster()}, {random.training(), random.training()}};
  for (int value = 0; value < 2; ++value) {
    const auto add = [](std::string_view /*key*/, std::string_view /*meaning*/, auto& axis, const auto& chosen) {
      if (std::ranges::find(axis.values, chosen) == axis.values.end()) axis.values.push_back(chosen);
    };
    const parallel::Layout layout = value == 0 && random.one_in(2) ? parallel::Layout{} : random.layout();
    parallel::visit_layout_keys(add, sweep.layout, layout);
  }
  sweep.layout.tp.automatic = random.one_in(2);
  sweep.layout.recompute.automatic = random.one_in(2);
  return sweep;
}

std::vector<double> column_of(const Space& space, std::string_view name, std::int64_t first, std::size_t count) {
  const std::vector<ResultColumn> columns = result_columns(space.sweep());
  const auto index = std::ranges::find(columns, name, &ResultColumn::name) - columns.begin();
  RowEvaluator evaluator(space);
  const ResultValues values = evaluator.evaluate(first, count)[index];
  std::vector<double> numbers(count);
  for (std::size_t row = 0; row < count; ++row) numbers[row] = values.number(columns[index].type, row);
  return numbers;
}

std::vector<parallel::Layout> every_combination(const LayoutAxes& axes) {
  std::size_t count = 1;
  parallel::visit_layout_keys([&](auto /*key*/, auto /*meaning*/, const auto& axis) { count *= axis.values.size(); },
                              axes);
  std::vector<parallel::Layout> layouts(count);
  for (std::size_t index = 0; index < count; ++index) {
    std::size_t digits = index;
    const auto choose = [&](auto /*key*/, auto /*meaning*/, const auto& axis, auto& member) {
      member = axis.values[digits % axis.values.size()];
      digits /= axis.values.size();
    };
    parallel::visit_layout_keys(choose, axes, layouts[index]);
  }
  return layouts;
}

TEST(Space, HoldsEachLegalCombinationOnce) {
  test::RandomPoints random(21);
  for (int round = 0; round < 25; ++round) {
    Sweep sweep = random_sweep(random);
    sweep.trainings.resize(1);
    sweep.layout.tp.automatic = sweep.layout.recompute.automatic = false;
    const std::vector<parallel::Layout> combinations = every_combination(sweep.layout);
    std::set<std::string> legal;
    for (parallel::Layout layout : combinations) {
      if (parallel::check_layout(sweep.setting(0), layout) == parallel::Rule::legal)
        legal.insert(test::describe(sweep.point(0, layout)));
    }
    const Space space(sweep);
    ASSERT_EQ(space.size(), std::ssize(legal));
    for (std::int64_t number = 0; number < space.size(); number += 7)
      EXPECT_TRUE(legal.contains(test::describe(space.point(number))));
    const Census& census = space.census();
    EXPECT_EQ(std::accumulate(census.by_rule.begin(), census.by_rule.end(), census.duplicates),
              std::ssize(combinations));
  }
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
      const std::vector<double> shares = column_of(space, "memory_utilization", first, count);
      std::vector<std::pair<double, std::int64_t>> expected;
      for (std::size_t row = 0; row < count; ++row) {
        if (shares[row] <= 1) expected.emplace_back(-speeds[row], first + row);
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
