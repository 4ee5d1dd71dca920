#include "jobs/shared_search/setting_search.hpp"

#include <gtest/gtest.h>

#include "core/search/best.hpp"
#include "core/training/points.hpp"

namespace ranksweep::shared_search {
namespace {

std::vector<std::int64_t> numbers_of(const std::vector<search::RankedPoint>& points) {
  std::vector<std::int64_t> numbers(points.size());
  std::ranges::transform(points, numbers.begin(), &search::RankedPoint::number);
  return numbers;
}

TEST(SettingSearch, ThreadsFindWhatOneSearchFinds) {
  test::RandomPoints random(3);
  int large = 0;
  while (large < 4) {
    const parallel::Point point = random.next();
    search::Sweep sweep{{point.model}, {point.cluster}, {point.training}};
    for (const parallel::LayoutKey& key : parallel::layout_keys()) sweep.layout[key].automatic = true;
    const search::Space space(sweep);
    if (space.size() < 20'000 || space.size() > 300'000) continue;
    const search::SearchGoal goal{.count = 7, .one_per_grid = ++large % 2 == 0};
    EXPECT_EQ(numbers_of(best_points(space, 0, goal, {.threads = 3})),
              numbers_of(search::BestSearch(space).best(0, goal)));
  }
}

}  // namespace
}  // namespace ranksweep::shared_search
