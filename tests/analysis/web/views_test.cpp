// The data that the pages draw. tests/programs opens the pages in a browser.
#include "analysis/web/views.hpp"

#include <algorithm>
#include <map>

#include "analysis/web/metric.hpp"
#include "analysis/web/sweep_reduction.hpp"
#include "helpers.hpp"
#include "values.hpp"

namespace ranksweep::web {
namespace {

TEST(Metric, TheBoxIsTukeysAndTheDensityHasAnAreaOfOne) {
  // The quartiles are 103 and 107, so the whiskers may reach from 97 to 113.
  const datasets::Series values{101, 102, 103, 104, 105, 106, 107, 108, 131};
  const format::Value dataset = value_at(metric_value("latency_ms", "ms", {{"a", &values}}, 3), "datasets.0");
  const auto json = [&](const char* path) { return to_json(value_at(dataset, path), false); };
  EXPECT_EQ(json("histogram.counts"), "[8,0,1]");
  EXPECT_EQ(std::pair(number_at(dataset, "whiskers.0"), number_at(dataset, "whiskers.1")), std::pair(101.0, 108.0));
  EXPECT_EQ(number_at(dataset, "outliers.0"), 131);

  const format::Value curve = value_at(dataset, "density.curve");
  const double step = (number_at(dataset, "density.high") - number_at(dataset, "density.low")) / 199;
  double area = 0;
  for (int point = 0; point < 200; ++point) area += number_at(curve, std::to_string(point)) * step;
  EXPECT_NEAR(area, 1, 0.003);  // It ends three bandwidths out.
}

TEST(SweepView, AReducedSweepKeepsTheBestOfEachCell) {
  const store::ResultFile file("tests/fixtures/sweep-v1.h5");
  const auto column = [&](const char* name) { return file.table("/results").column(name).all_reals(); };
  const auto tp = column("tp"), pp = column("pp"), fits = column("fits"), rate = column("tokens_per_s");
  std::map<std::pair<double, double>, std::pair<double, std::int64_t>> best;  // Of equals, the lowest row.
  for (std::int64_t row = 0; row < std::ssize(tp); ++row)
    best[{tp[row], pp[row]}] = std::max(best[{tp[row], pp[row]}], {fits[row] * rate[row], -row});
  const KeptPoints kept = reduce_sweep(file, "", {"tp", "pp"}, 24);
  EXPECT_LE(kept.rows.size(), 24U);
  ASSERT_EQ(best.size(), 6U);
  for (const auto& [cell, winner] : best) EXPECT_EQ(std::ranges::count(kept.rows, -winner.second), 1) << -winner.second;

  datasets::Notes notes;
  const format::Value view = sweep_view(file, {.input = {.where = "tp == 4"}}, notes);
  EXPECT_EQ(number_at(view, "points"), 2 * 3 * 2);  // pp, recompute and zero
  EXPECT_EQ(size_at(view, "launch.points"), 12U);
}

// An event of the compute lane is five numbers, of which the third is its duration.
TEST(TraceView, AChosenRankKeepsEveryEvent) {
  const store::ResultFile file("tests/fixtures/trace-v1.h5");
  const store::StoredTable compute = file.table("/traces/0/compute");
  const auto rank = compute.column("rank").all_reals(), duration = compute.column("duration_ns").all_reals();
  const format::Value view = trace_view(file, {.ranks = "0"});
  const format::Value lane = value_at(view, "timeline.rows.0.lanes.0");
  ASSERT_EQ(std::ssize(items_of(lane)), 5 * std::ranges::count(rank, 0));
  for (int row = 0; rank[row] == 0; ++row) EXPECT_EQ(number_at(lane, std::to_string(5 * row + 2)), duration[row]);
  EXPECT_SAYS(input_error_of([&] { trace_view(file, {.ranks = "4"}); }), "no rank '4'");
}

TEST(MeasuredViews, FollowFromTheInputs) {
  const ScratchFolder folder;
  datasets::Notes notes;
  const HtmlOptions options{.input = {.group_by = {"tenant"}},
                            .baselines = {{folder.write("solo.csv", "tenant,latency_ms\na,2\nb,4\n")}}};
  const format::Value sharing =
      measured_views({folder.write("shared.csv", "tenant,latency_ms\na,1\na,3\nb,5\nb,7\n")}, options, notes);
  EXPECT_EQ(text_at(sharing, "0.view"), "fairness");
  EXPECT_EQ(number_at(sharing, "0.sharing.tenants.1.shared"), 6);
  // The page goes by the final verdict. Tenant a ends after 4 ms, during b's first request.
  EXPECT_EQ(number_at(sharing, "0.sharing.tenants.1.slowdown"), 5.0 / 4 - 1);
  const format::Value together =
      measured_views({folder.write("even.csv", "tenant,latency_ms\na,4\na,8\nb,5\nb,7\n")}, options, notes);
  EXPECT_EQ(number_at(together, "0.sharing.tenants.1.slowdown"), 6.0 / 4 - 1);

  const std::string run = folder.write("h100.json", R"({"device_name": "NVIDIA H100 PCIe", "step_times": [9, 2, 2]})");
  const format::Value benchmark = measured_views({run}, {.show = "per-core"}, notes);
  EXPECT_EQ(number_at(benchmark, "0.runs.0.cores"), 14592);
}

TEST(ValidationView, ReadsCsvAndJsonAlike) {
  const ScratchFolder folder;
  datasets::Notes notes;
  const std::string csv =
      folder.write("v.csv", "id,predicted_step_time_s,measured_step_time_s,step_time_error\nx,2.5,2,0.25\n");
  const std::string json = folder.write("v.json", R"({"runs": [{"id": "x", "predicted_step_time_s": 2.5,
      "measured_step_time_s": 2, "step_time_error": 0.25, "memory_error": null}]})");
  EXPECT_TRUE(is_validation_result(csv));
  EXPECT_FALSE(is_validation_result(folder.write("times.csv", "step_time_s\n1\n")));
  EXPECT_EQ(number_at(validation_view(csv, notes), "runs.0.step_time_error"), 0.25);
  EXPECT_EQ(format::to_json(validation_view(json, notes)), format::to_json(validation_view(csv, notes)));
}

}  // namespace
}  // namespace ranksweep::web
