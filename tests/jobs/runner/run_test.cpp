#include <fcntl.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <atomic>
#include <numeric>
#include <queue>

#include "io/store/reader.hpp"
#include "io/text/errors.hpp"
#include "jobs/runner/block_index.hpp"
#include "jobs/runner/log_writer.hpp"
#include "jobs/runner/parts.hpp"
#include "jobs/runner/runner.hpp"
#include "jobs/runner/work_queue.hpp"

namespace ranksweep::runner {
namespace {

constexpr std::int64_t kBlocks = 40;
constexpr std::int64_t kBlockRows = 10;

struct Tally {
  std::atomic<int> computed = 0;
  std::int64_t failing_block = -1;
};

// Row n of /results holds n.
class CountingJob : public Job {
 public:
  CountingJob(Tally& tally, const std::string& spec) : tally_(tally) { plan_.layout.texts = {{"spec", spec}}; }

  const JobPlan& plan() const override { return plan_; }
  std::unique_ptr<Worker> make_worker() const override { return std::make_unique<Counter>(tally_); }
  double estimate_bytes() const override { return 1000; }
  std::string describe(format::Format /*format*/) const override { return ""; }
  std::string summarise(const std::string& /*path*/, format::Format /*format*/) const override { return ""; }

 private:
  struct Counter : Worker {
    explicit Counter(Tally& shared) : tally(shared) {}
    void compute(std::int64_t block, BlockOutput& output) override {
      if (block == tally.failing_block) throw text::RunError("this block fails");
      std::array<std::int64_t, kBlockRows> numbers{};
      std::iota(numbers.begin(), numbers.end(), block * kBlockRows);
      output.write({"/results", 0, kBlocks * kBlockRows, block * kBlockRows, kBlockRows},
                   std::array{ColumnValues{numbers.data()}});
      output.count(kBlockRows);
      ++tally.computed;
    }
    Tally& tally;
  };

  Tally& tally_;
  JobPlan plan_{.layout = {.schemas = {{"results", {{"number", ColumnType::i64}}, kBlockRows}}},
                .blocks = kBlocks,
                .item_name = "rows",
                .items = kBlocks * kBlockRows};
};

class RunnerTest : public testing::Test {
 protected:
  void TearDown() override {
    unlink(options.output.c_str());
    Parts(options.output).remove();
  }
  void run(const std::string& spec = "tp: 2") {
    run_job(options, [&] { return std::make_unique<CountingJob>(tally, spec); });
  }
  void expect_whole() const {
    std::vector<std::int64_t> expected(kBlocks * kBlockRows);
    std::iota(expected.begin(), expected.end(), 0);
    EXPECT_EQ(store::ResultFile(options.output).table("/results").column("number").all_integers(), expected);
    EXPECT_FALSE(Parts(options.output).exists());
  }

  Tally tally;
  RunOptions options{.output = testing::TempDir() + "run_test_" + std::to_string(getpid()) + ".h5", .threads = 3};
};

TEST_F(RunnerTest, ResumesWithoutRepeatingABlock) {
  tally.failing_block = 25;
  EXPECT_THROW(run(), text::RunError);
  EXPECT_GE(tally.computed, 25);
  EXPECT_THROW(run("tp: 4"), text::InputError);
  tally.failing_block = -1;
  run();
  EXPECT_EQ(tally.computed, kBlocks);
  expect_whole();
}

TEST_F(RunnerTest, TasksShareTheBlocksExactly) {
  for (int task = 0; task < 7; ++task) {
    options.task = std::to_string(task) + "/7";
    run();
  }
  EXPECT_EQ(tally.computed, kBlocks);
  options.task = "";
  run();
  EXPECT_EQ(tally.computed, kBlocks);
  expect_whole();
}

TEST_F(RunnerTest, ALogsWriterLocatesItsBlocksWithoutAScan) {
  Parts parts(options.output);
  parts.lock();
  const SavedPlan plan{.job = CountingJob(tally, "").plan()};
  BlockIndex told(parts, plan);
  // Of one page, of several, and large enough to be written in the background.
  const std::map<std::int64_t, std::string> pieces{
      {3, "a"}, {9, std::string(kSmallestUncachedRecord, 'b')}, {17, std::string(9000, 'c')}, {39, "d"}};
  LogWriter log(parts, plan.digest());
  for (const auto& [block, bytes] : pieces) log.append(block, block, {.pieces = bytes});
  log.close(false);
  for (const LoggedBlock& logged : log.blocks()) told.add(log.path(), logged);

  EXPECT_EQ(told.blocks_done(), 4);
  EXPECT_EQ(told.items_done(), 3 + 9 + 17 + 39);
  EXPECT_EQ(told.bytes(), store::DiskFile(log.path(), O_RDONLY).size());
  store::PageBuffer buffer;
  for (const auto& [block, bytes] : pieces) {
    ASSERT_TRUE(told.has(block));
    EXPECT_EQ(told.read(told.location(block), buffer).value_or(BlockRecord{}).pieces, bytes);
  }
}

TEST(SavedPlan, NamesAChangedModel) {
  const SavedPlan now{{.layout = {.texts = {{"profile", "gemm: 0.8"}}}}};
  SavedPlan before = *unpack_plan(pack_plan(now), "plan");
  before.revision = "another";
  EXPECT_EQ(describe_changes(before, now), "");
  before.model = "0123456789ab";
  EXPECT_NE(describe_changes(before, now).find("the program's model has changed: was 0123456789ab"), std::string::npos);
}

// Plays 10,000 one-thread ranks through the real rules, with blocks of 10 to 20 ms.
TEST(WorkQueue, TenThousandRanksAskRarelyAndEndTogether) {
  constexpr int kRanks = 10'000;
  constexpr std::int64_t kAll = 20'000'000;
  WorkQueue queue(kRanks);
  for (std::int64_t block = 0; block < kAll; ++block) queue.add(block);
  const auto seconds_a_block = [](int rank) { return 0.01 + 0.01 * rank / kRanks; };

  std::vector<PoolLoad> loads(kRanks);
  std::priority_queue<std::pair<double, int>, std::vector<std::pair<double, int>>, std::greater<>> turns;
  for (int rank = 0; rank < kRanks; ++rank) turns.emplace(0, rank);
  std::int64_t handed_out = 0;
  std::int64_t steady_requests = 0;
  double last_end = 0;
  while (!turns.empty()) {
    const auto [now, rank] = turns.top();
    turns.pop();
    PoolLoad& load = loads[rank];
    load.idle_threads = load.queued == 0 ? 1 : 0;
    if (const std::int64_t wanted = blocks_to_request(load, now, kRanks); wanted > 0) {
      const BlockBatch batch = queue.answer({.wanted = wanted});
      steady_requests += now >= 10 && now < 20 ? 1 : 0;
      last_end = std::max(last_end, now + (load.queued + batch.count) * seconds_a_block(rank));
      if (batch.count == 0) continue;
      ASSERT_EQ(batch.first, handed_out);
      handed_out += batch.count;
      load.queued += batch.count;
    }
    const std::int64_t worked = (load.queued + 3) / 4;
    load.queued -= worked;
    load.blocks_done += worked;
    turns.emplace(now + worked * seconds_a_block(rank), rank);
  }
  EXPECT_EQ(handed_out, kAll);
  EXPECT_LE(steady_requests / 10, 5000);
  // The mean of 1 / t over 10 to 20 ms is ln 2 / 10 ms, so a perfect split takes 2,000 blocks / 69.3 a second.
  EXPECT_LT(last_end, 1.05 * 2000 / 69.3);
}

}  // namespace
}  // namespace ranksweep::runner
