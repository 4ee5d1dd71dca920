// Reports on measurements that are few enough to work out by hand. tests/programs compares with SciPy.
#include "analysis/reports/distribution.hpp"
#include "analysis/reports/fairness_report.hpp"
#include "analysis/reports/hogging.hpp"
#include "analysis/reports/per_core.hpp"
#include "analysis/reports/significance.hpp"
#include "analysis/reports/summary.hpp"
#include "analysis/reports/tenancy.hpp"
#include "helpers.hpp"
#include "values.hpp"

namespace ranksweep::reports {
namespace {

// Shared, the tenants' means are 2 and 6 ms. Alone, they are 2 and 3.
class TenantsTest : public testing::Test {
 protected:
  ScratchFolder folder;
  datasets::Notes notes;
  std::string shared = folder.write("shared.csv", "tenant,latency_ms\na,1\na,2\na,3\nb,5\nb,6\nb,7\n");
  std::string solo = folder.write("solo.csv", "tenant,latency_ms\nb,3\na,2\n");
  datasets::InputOptions options{.group_by = {"tenant"}, .batch = 2, .seq_len = 21};
  SharedRun run = load_shared_run({shared}, options, {.inputs = {solo}}, notes);
};

TEST_F(TenantsTest, Distribution) {
  const Report report = distribution_report(run.tenants, {.percents = {25}});
  EXPECT_EQ(number_at(report.json, "datasets.1.mean"), 6);
  EXPECT_EQ(number_at(report.json, "datasets.1.std"), 1);
  EXPECT_DOUBLE_EQ(number_at(report.json, "datasets.1.p90"), 6.8);  // 0.9 x 2 = 1.8 places in
  EXPECT_SAYS(render_report(report, format::Format::markdown), "5.5");
}

TEST_F(TenantsTest, Fairness) {
  const Report report = fairness_report(run);
  EXPECT_DOUBLE_EQ(number_at(report.json, "jain"), 8.0 * 8 / (2 * (4 + 36)));
  EXPECT_DOUBLE_EQ(number_at(report.json, "cv"), 2.0 / 4);
  EXPECT_DOUBLE_EQ(number_at(report.json, "slowdowns.max_min_ratio"), (6.0 / 3) / (2.0 / 2));
}

TEST_F(TenantsTest, Significance) {
  const Significance tests = significance_of(run.tenants);
  ASSERT_TRUE(tests.equal_variances);
  // Between the groups 6 x 2^2 = 24 on one degree of freedom, and within them 4 on four.
  EXPECT_DOUBLE_EQ(tests.overall().statistic, 24);
  // The rank sums are 6 and 15.
  EXPECT_NEAR(tests.kruskal.statistic, 12.0 / (6 * 7) * (36 + 225) / 3 - 3 * 7, 1e-12);
  const Report report = significance_report(run.tenants, tests);
  EXPECT_DOUBLE_EQ(number_at(report.json, "pairs.0.cohens_d"), (2 - 6) / std::sqrt(2.0 / 3));
  EXPECT_EQ(number_at(report.json, "significant_pairs"), 1);
  EXPECT_THROW(significance_of(run.tenants, 1.5), text::InputError);
}

// Each row is 42 tokens.
TEST_F(TenantsTest, Tenancy) {
  const Report report = tenancy_report(run, tenancy_of(run));
  EXPECT_DOUBLE_EQ(number_at(report.json, "summed_tokens_per_s"), (42 + 21 + 14 + 8.4 + 7 + 6) * 1000 / 3);
  EXPECT_DOUBLE_EQ(number_at(report.json, "wall_tokens_per_s"), 6 * 42 / 0.018);
  EXPECT_DOUBLE_EQ(number_at(report.json, "in_turn_tokens_per_s"), 6 * 42 / (3 * 0.002 + 3 * 0.003));
  EXPECT_SAYS(report.verdict.at(0), "Sharing does not pay");
}

// The slowdowns are 0 and 1, half a unit either side of their mean.
TEST_F(TenantsTest, Hogging) {
  const Hogging hogging = hogging_of(run);
  EXPECT_DOUBLE_EQ(hogging.tenants.at(1).excess, 0.5);
  EXPECT_DOUBLE_EQ(hogging.tenants.at(1).relative_excess, 2 / 1.5 - 1);
  const Report report = hogging_report(run, hogging);
  EXPECT_EQ(text_at(report.json, "datasets.0.verdict"), "hogging");
  EXPECT_EQ(text_at(report.json, "datasets.1.verdict"), "starved");
  EXPECT_EQ(hogging_of(run, 0.6).tenants[1].verdict, Share::fair);
}

TEST_F(TenantsTest, ABaselineIsMatchedByNameUnlessTheUserSays) {
  EXPECT_EQ(run.solo.at(0).mean, 2);
  EXPECT_EQ(load_shared_run({shared}, options, {{solo}, {"a=b"}}, notes).solo.at(0).mean, 3);
  const std::string others = folder.write("others.csv", "tenant,latency_ms\nx,3\ny,2\n");
  EXPECT_SAYS(input_error_of([&] { load_shared_run({shared}, options, {{others}}, notes); }), "--match");
}

TEST_F(TenantsTest, Summary) {
  const Report report = summary_report({shared}, options, {}, notes);
  EXPECT_EQ(number_at(report.json, "files.0.rows"), 6);
  EXPECT_EQ(number_at(report.json, "files.0.columns.1.max"), 7);
  EXPECT_EQ(size_at(report.json, "datasets"), 2U);
}

TEST(PerCore, DividesEachRunsRateByItsDevicesCores) {
  const ScratchFolder folder;
  const std::vector<std::string> inputs{
      folder.write("nvidia.json", R"({"device_name": "NVIDIA H100 80GB HBM3", "num_gpus": 8, "batch_size": 16,
                                      "seq_len": 1000, "step_times": [9, 0.5, 1.5], "avg_step_time_seconds": 7})"),
      folder.write("amd.json", R"({"device_name": "AMD Instinct MI250X", "step_times": [9, 2, 2]})")};
  const PerCoreOptions options{.prices = {"h100=33792"}, .models = {"8B"}};
  datasets::Notes notes;
  const Report report = per_core_report(load_training_runs(inputs, {.warmup = 1}, options, notes), options);
  EXPECT_EQ(text_at(report.json, "reference"), "amd");
  EXPECT_DOUBLE_EQ(number_at(report.json, "runs.0.per_core_ratio"), (1.0 / 16896) / (0.5 / 14080));
  EXPECT_DOUBLE_EQ(number_at(report.json, "runs.0.tokens_per_s_per_core"), 16'000.0 / 8 / 16896);
  EXPECT_DOUBLE_EQ(number_at(report.json, "runs.0.share_of_peak"), 6 * 8e9 * 16'000 / (8 * 989.5e12));
  EXPECT_DOUBLE_EQ(number_at(report.json, "runs.0.price_per_core"), 2);
  EXPECT_SAYS(testing::PrintToString(notes), "avg_step_time_seconds");
  EXPECT_SAYS(input_error_of([&] { load_training_runs(inputs, {}, {.cores = {"b200=1"}}, notes); }), "b200");
}

}  // namespace
}  // namespace ranksweep::reports
