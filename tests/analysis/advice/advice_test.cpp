// Plans against trying every point, and advice against taking it.
#include <fmt/core.h>

#include <algorithm>

#include "analysis/advice/estimate_text.hpp"
#include "analysis/advice/plan_text.hpp"
#include "analysis/advice/relief.hpp"
#include "helpers.hpp"
#include "io/spec/spec.hpp"

namespace ranksweep::advice {
namespace {

using Settings = std::vector<std::string>;

search::Space space_of(const Settings& settings) {
  constexpr const char* kSpec = R"(
model: llama-3-8b
cluster: 8 x h100-sxm
training: {seq_len: 4096, global_batch: 16}
layout: {tp: [1, 2, 4], pp: [1, 2], recompute: [none, full], zero: 1}
)";
  return search::Space(spec::load_spec_text(kSpec, "spec.yaml", {.settings = settings}).sweep);
}

training::Estimate estimate_of(const search::Space& space, std::int64_t point = 0) {
  return training::estimate_point(space.point(point)).estimate;
}

TEST(Plan, ListsWhatTryingEveryPointFinds) {
  const search::Space space = space_of({});
  std::vector<std::pair<double, std::int64_t>> roomy;
  for (std::int64_t point = 0; point < space.size(); ++point) {
    const training::Estimate estimate = estimate_of(space, point);
    if (estimate.utilization.memory <= 1 - 0.3) roomy.emplace_back(estimate.step_time, point);
  }
  std::ranges::sort(roomy);
  ASSERT_LT(std::ssize(roomy), space.size());

  const PlanGoal goal{.top = 4, .headroom = 0.3, .distinct = false, .retime = false};
  const std::vector<JobAdvice> jobs = plan_jobs(space, goal);
  ASSERT_EQ(jobs.at(0).layouts.size(), 4U);
  for (std::size_t place = 0; place < 4; ++place) EXPECT_EQ(jobs[0].layouts[place].number, roomy.at(place).second);
  EXPECT_SAYS(render_plan(space, jobs, goal, format::Format::json), fmt::format("\"point\": {},", roomy[0].second));
  EXPECT_SAYS(plan_arguments("megatron", jobs, goal, 1), "--global-batch-size 16");
}

// Twice the GPUs at ten times the price are faster and dearer.
TEST(Plan, TheGoalChoosesAmongClusters) {
  const search::Space space =
      space_of({"cluster=[{device: h100-sxm, gpus: 8, price: 1}, {device: h100-sxm, gpus: 16, price: 10}]",
                "training.tokens=1B"});
  const std::vector<PlannedPoint> by_time = plan_jobs(space, {})[0].layouts;
  const PlannedPoint cheapest = plan_jobs(space, {.least_cost = true})[0].layouts.at(0);
  EXPECT_EQ(by_time.at(0).point.cluster.gpus(), 16);
  EXPECT_EQ(cheapest.point.cluster.gpus(), 8);
  const double hours = 1e9 / (4096 * 16) * cheapest.detail.estimate.step_time / 3600;
  EXPECT_NEAR(cheapest.run.money, 8 * hours, 1e-9);

  const PlanGoal thrifty{.budget = 2 * 8 * hours};
  const std::vector<JobAdvice> jobs = plan_jobs(space, thrifty);
  EXPECT_EQ(jobs[0].layouts.at(0).point.cluster.gpus(), 8);
  EXPECT_EQ(jobs[0].excluded.at(0).point.cluster.gpus(), 16);
  EXPECT_SAYS(render_plan(space, jobs, thrifty, format::Format::table), "budget");
  EXPECT_SAYS(input_error_of([] { plan_jobs(space_of({}), {.least_cost = true}); }), "price");
}

TEST(Plan, TheClusterThatItNamesForAMissHasALayout) {
  const search::Space space = space_of({"model=llama-3-70b", "layout.tp=8", "layout.pp=1,2,4"});
  const std::vector<JobAdvice> jobs = plan_jobs(space, {});
  ASSERT_TRUE(jobs[0].layouts.empty());  // 70B x 16 bytes is more than 8 x 80 GiB.
  const std::string larger = fmt::format("{} x h100-sxm", jobs[0].miss.value().smallest_that_fits.value().gpus());
  EXPECT_SAYS(render_plan(space, jobs, {}, format::Format::table), larger);
  const Settings followed{"model=llama-3-70b", "layout.tp=8", "layout.pp=1,2,4", "cluster=" + larger};
  EXPECT_FALSE(plan_jobs(space_of(followed), {})[0].layouts.empty());
  EXPECT_THROW(plan_arguments("megatron", jobs, {}, 1), text::RunError);
}

TEST(Plan, APoolAloneIsPlannedAsItsOwnCluster) {
  const search::Space space = space_of({"cluster=8 x a100-sxm-80gb + 8 x h100-sxm"});
  const std::vector<JobAdvice> jobs = plan_jobs(space, {});
  ASSERT_EQ(jobs[0].pools_alone.size(), 2U);
  EXPECT_EQ(jobs[0].pools_alone[1].tokens_per_s,
            plan_jobs(space_of({}), {})[0].layouts[0].detail.estimate.tokens_per_s);
  EXPECT_SAYS(render_plan(space, jobs, {}, format::Format::markdown), "alone");
}

TEST(Relief, TakingTheAdviceGivesWhatItPromised) {
  const search::Space space = space_of({"layout.tp=4", "layout.pp=2", "layout.recompute=full"});
  const std::vector<Relief> reliefs = reliefs_for(space.point(0), estimate_of(space));
  const auto promise = std::ranges::find(reliefs, "recompute none", &Relief::change);
  ASSERT_NE(promise, reliefs.end());
  EXPECT_EQ(promise->estimate.step_time,
            estimate_of(space_of({"layout.tp=4", "layout.pp=2", "layout.recompute=none"})).step_time);
  for (const Relief& relief : reliefs) EXPECT_LT(relief.estimate.step_time, estimate_of(space).step_time);
  EXPECT_SAYS(render_estimate(space, format::Format::json), "\"change\": \"recompute none\"");
}

TEST(EstimateText, SaysByHowMuchAPointOverflows) {
  const search::Space space = space_of({"layout.tp=1", "layout.pp=1", "layout.recompute=none", "layout.zero=0"});
  const double gib = estimate_of(space).memory.total() / (1 << 30);
  const std::string text = render_estimate(space, format::Format::table);
  EXPECT_SAYS(text,
              fmt::format("needs {:.1f} GiB on stage 0, which is {:.1f} GiB more than the 79.2", gib, gib - 79.2));
  EXPECT_SAYS(text, "zero 1: ");
}

}  // namespace
}  // namespace ranksweep::advice
