// Reports on the fixtures, against their own columns.
#include <algorithm>

#include "analysis/reports/best.hpp"
#include "analysis/reports/per_core.hpp"
#include "analysis/reports/result_summary.hpp"
#include "helpers.hpp"
#include "values.hpp"

namespace ranksweep::reports {
namespace {

class SweepFileTest : public testing::Test {
 protected:
  SweepFileTest() {
    const store::StoredTable results = file.table("/results");
    const std::vector<double> rates = results.column("tokens_per_s").all_reals();
    const std::vector<double> fits = results.column("fits").all_reals();
    for (std::size_t row = 0; row < rates.size(); ++row) {
      if (fits[row] != 0) fitting_rates.push_back(rates[row]);
    }
    std::ranges::sort(fitting_rates, std::greater{});
  }

  store::ResultFile file{"tests/fixtures/sweep-v1.h5"};
  std::vector<double> fitting_rates;  // the greatest first
};

TEST_F(SweepFileTest, TheSummaryCountsWhatTheFilterKeeps) {
  const Report report = result_file_summary(file, {});
  EXPECT_EQ(number_at(report.json, "points"), 3 * 2 * 3 * 2);  // tp, pp, recompute and zero
  EXPECT_EQ(number_at(report.json, "fitting_points"), fitting_rates.size());
  EXPECT_EQ(number_at(report.json, "bottlenecks.memory"), 36 - fitting_rates.size());
  EXPECT_EQ(number_at(result_file_summary(file, {.where = "tp == 4 and zero == 1"}).json, "points"), 2 * 3);
}

TEST_F(SweepFileTest, BestListsTheFastestAndSaysWhatTheyShare) {
  const Report report = best_report(file, {.top = 3});
  const format::Value rows = to_value(report.csv);
  ASSERT_EQ(items_of(rows).size(), 3U);
  for (std::size_t row = 0; row < 3; ++row)
    EXPECT_EQ(number_at(items_of(rows)[row], "tokens_per_s"), fitting_rates[row]);
  EXPECT_SAYS(render_report(report, format::Format::table), "In all of them: model llama-3-8b, cluster 8 x h100-sxm");
}

TEST_F(SweepFileTest, PerCoreTakesTheBestPoint) {
  datasets::Notes notes;
  const TrainingRun run = load_training_runs({file.path()}, {}, {}, notes).at(0);
  EXPECT_DOUBLE_EQ(run.tokens_per_s_per_core(), fitting_rates[0] / (8 * 16896));
}

TEST(TraceFile, TheSummaryFindsThePlantedStraggler) {
  const Report report = result_file_summary(store::ResultFile("tests/fixtures/trace-v1.h5"), {});
  EXPECT_SAYS(render_report(report, format::Format::table), "Rank 1 is the slowest");
  EXPECT_EQ(report.csv.rows.size(), 4U);
}

}  // namespace
}  // namespace ranksweep::reports
