// Whole sweeps on several threads, against counting and against one another.
#include <algorithm>
#include <numeric>

#include "helpers.hpp"
#include "io/store/reader.hpp"
#include "jobs/runner/runner.hpp"
#include "jobs/sweep/counting.hpp"
#include "jobs/sweep/sweep_job.hpp"

namespace ranksweep::sweep {
namespace {

// 2 settings of 3 x 2 x 2 = 12 layouts each. A tp of 3 is illegal, which leaves 8.
constexpr const char* kSpec = R"(
model: llama-3-8b
cluster: 8 x h100-sxm
training: {seq_len: [2048, 4096], global_batch: 64}
layout: {tp: [1, 2, 3], pp: [1, 2], recompute: [none, full]}
)";

class SweepTest : public testing::Test {
 protected:
  store::StoredTable run(const std::string& name, const std::vector<std::string>& settings, int threads = 3) {
    const auto load = [&] { return spec::load_spec_text(kSpec, "spec.yaml", {.settings = settings}); };
    printed = output_of([&] { run_sweep({.output = folder / name, .threads = threads}, load); });
    return store::ResultFile(folder / name).table("/results");
  }
  static std::unique_ptr<runner::Job> job_of(const std::vector<std::string>& settings) {
    return make_sweep_job(spec::load_spec_text(kSpec, "spec.yaml", {.settings = settings}));
  }

  ScratchFolder folder;
  std::string printed;
};

TEST_F(SweepTest, ADryRunCountsThePoints) {
  EXPECT_SAYS(job_of({})->describe(format::Format::csv), "\n16,8,0,2,16,1,");
  EXPECT_SAYS(job_of({"keep={best: 3}"})->describe(format::Format::table), "up to 6 rows");
  EXPECT_SAYS(input_error_of([&] { job_of({"layout.tp=3"}); }), "tp");
}

// Each rank is a counter of its own, and the last joins them all.
void expect_shared_count_is_whole(const std::vector<std::string>& settings, int ranks, int threads) {
  const search::Sweep sweep = spec::load_spec_text(kSpec, "spec.yaml", {.settings = settings}).sweep;
  std::vector<std::string> shares(ranks);
  for (int rank = 0; rank < ranks - 1; ++rank) shares[rank] = SharedCount(sweep).count({rank, ranks, threads});
  SharedCount last(sweep);
  shares.back() = last.count({ranks - 1, ranks, threads});
  const search::Space shared = last.join(shares);
  const search::Space whole(sweep);
  for (std::int64_t setting = 0; setting <= sweep.setting_count(); ++setting)
    ASSERT_EQ(shared.first_point(setting), whole.first_point(setting));
  EXPECT_EQ(shared.census().duplicates, whole.census().duplicates);
  const auto fields = [](const search::Census::Broken& broken) { return std::pair(broken.rule, broken.points); };
  EXPECT_TRUE(std::ranges::equal(shared.census().illegal, whole.census().illegal, {}, fields, fields));
}

TEST(SharedCount, EqualsTheCountOfOneProcess) {
  // Only the first rank meets a batch that the replicas do not divide.
  expect_shared_count_is_whole({"training.seq_len=2048", "training.global_batch=3,64"}, 2, 1);
  expect_shared_count_is_whole({}, 5, 1);
  expect_shared_count_is_whole({"training.global_batch={from: 1, to: 9000, step: 1}"}, 2, 3);
  // Counts that need more than two bytes.
  expect_shared_count_is_whole({"layout=auto", "model=llama-3-70b", "cluster=512 x h100-sxm"}, 2, 1);
}

TEST_F(SweepTest, KeepingTheBestIsSortingThemAll) {
  const store::StoredTable all = run("all.h5", {});
  const std::vector<double> rate = all.column("tokens_per_s").all_reals();
  const std::vector<std::int64_t> fits = all.column("fits").all_integers();
  const auto fitting = std::ranges::count(fits, 1);
  ASSERT_TRUE(fitting > 4 && fitting < 16) << fitting;
  EXPECT_SAYS(printed, "16 legal points, of which " + std::to_string(fitting) + " fit.");

  std::vector<std::int64_t> expected;
  for (const std::int64_t first : {0, 8}) {
    std::vector<std::int64_t> points(8);
    std::iota(points.begin(), points.end(), first);
    std::ranges::sort(points, std::greater{}, [&](std::int64_t point) { return fits[point] * rate[point]; });
    expected.insert(expected.end(), {points[0], points[1]});
  }
  EXPECT_EQ(run("best.h5", {"keep={best: 2}"}).column("point").all_integers(), expected);
}

TEST_F(SweepTest, SaysWhenNothingFits) {
  EXPECT_SAYS(warnings_of([&] { run("none.h5", {"model=llama-3-70b", "keep={best: 2}"}); }), "no point fits");
  EXPECT_SAYS(printed, "No legal point fits in 2 of 2 settings.");
}

// It has several blocks, so that threads share the job while the merge copies what they have finished.
TEST_F(SweepTest, ThreadsFillEveryRowOnce) {
  const std::vector<std::string> settings{"training.seq_len=2048",
                                          "training.global_batch={from: 8, to: 24000, step: 8}", "layout.zero=0,1"};
  ASSERT_GE(job_of(settings)->plan().blocks, 2);
  const store::StoredTable results = run("many.h5", settings);
  ASSERT_EQ(results.rows(), 3000 * 8 * 2);
  const auto point = results.column("point").all_integers();
  const auto batch = results.column("global_batch").all_integers();
  const auto step_time = results.column("step_time_s").all_reals();
  const auto rate = results.column("tokens_per_s").all_reals();
  for (std::int64_t row = 0; row < results.rows(); ++row) {
    ASSERT_EQ(point[row], row);
    ASSERT_EQ(batch[row], 8 * (row / 16 + 1));
    ASSERT_DOUBLE_EQ(rate[row], 2048 * batch[row] / step_time[row]);
  }
}

}  // namespace
}  // namespace ranksweep::sweep
