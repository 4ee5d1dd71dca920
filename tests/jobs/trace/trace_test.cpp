// Whole trace jobs on several threads.
#include <map>

#include "helpers.hpp"
#include "io/store/reader.hpp"
#include "jobs/runner/runner.hpp"
#include "jobs/trace/from_results.hpp"
#include "jobs/trace/trace_job.hpp"

namespace ranksweep::trace {
namespace {

using Integers = std::vector<std::int64_t>;

// Two replicas, which take 8 / 2 = 4 microbatches each.
constexpr const char* kSpec = R"(
model: {family: gpt, layers: 4, hidden: 1024, heads: 8, vocab: 32000}
cluster: 8 x h100-sxm
training: {seq_len: 512, global_batch: 8}
layout: {tp: 2, pp: 2, micro_batch: 1}
)";

class TraceTest : public testing::Test {
 protected:
  static std::unique_ptr<runner::Job> job_of(const std::vector<std::string>& settings) {
    return make_trace_job(spec::load_spec_text(kSpec, "spec.yaml", {.settings = settings}));
  }
  store::ResultFile run(const std::string& name, const runner::JobMaker& make_job, int threads = 3) {
    printed = output_of([&] { runner::run_job({.output = folder / name, .threads = threads}, make_job); });
    return store::ResultFile(folder / name);
  }
  store::ResultFile run(const std::string& name, const std::vector<std::string>& settings, int threads = 3) {
    return run(name, [&] { return job_of(settings); }, threads);
  }

  ScratchFolder folder;
  std::string printed;
};

TEST_F(TraceTest, EachMicrobatchCrossesThePipelineOnceEachWay) {
  const store::StoredTable messages = run("one.h5", {"trace.steps=3"}).table("/traces/0/messages");
  const std::vector<std::string>& stages = messages.find("stage")->categories;
  const Integers stage = messages.column("stage").all_integers();
  const Integers bytes = messages.column("size_bytes").all_integers();
  std::map<std::string, std::int64_t> sends;
  for (std::size_t row = 0; row < stage.size(); ++row) {
    if (!stages[stage[row]].starts_with("pp_")) continue;
    ++sends[stages[stage[row]]];
    EXPECT_EQ(bytes[row], 512 * 1024 * 2);  // tokens x hidden x bf16
  }
  // 4 ranks of a stage x 4 microbatches x 3 steps
  EXPECT_EQ(sends, (decltype(sends){{"pp_backward", 48}, {"pp_forward", 48}}));
}

TEST_F(TraceTest, ACorpusGoesByPointThenByVariation) {
  const store::ResultFile file = run("corpus.h5", {"layout.tp=1,2", "trace.jitter=2%", "trace.seed=5,6,7"});
  EXPECT_SAYS(printed, "6 traces of 2 points");
  const store::StoredTable results = file.table("/results");
  EXPECT_EQ(results.column("tp").all_integers(), (Integers{1, 1, 1, 2, 2, 2}));
  EXPECT_EQ(results.column("seed").all_integers(), (Integers{5, 6, 7, 5, 6, 7}));
  const Integers counted = results.column("compute_events").all_integers();
  for (int trace = 0; trace < 6; ++trace)
    EXPECT_EQ(file.table("/traces/" + std::to_string(trace) + "/compute").rows(), counted[trace]);
}

TEST_F(TraceTest, AStragglerComputesLongerByItsFactor) {
  const auto durations = [&](const std::string& name, const std::string& stragglers) {
    const store::ResultFile file = run(name, {"trace.ranks=5", "trace.stragglers=" + stragglers});
    return file.table("/traces/0/compute").column("duration_ns").all_reals();
  };
  const std::vector<double> calm = durations("calm.h5", "[{rank: 0, slowdown: 3}]");
  const std::vector<double> slow = durations("slow.h5", "[{rank: 5, slowdown: 3}]");
  ASSERT_EQ(slow.size(), calm.size());
  ASSERT_FALSE(calm.empty());
  for (std::size_t row = 0; row < calm.size(); ++row) EXPECT_NEAR(slow[row], 3 * calm[row], 3);  // whole nanoseconds
  EXPECT_SAYS(input_error_of([&] { job_of({"trace.stragglers=[{rank: 8, slowdown: 2}]"}); }), "rank 8");
}

// One trace in several blocks, so that threads share its first pass.
TEST_F(TraceTest, ThreadsWriteTheSameBytesAsOneDoes) {
  const std::vector<std::string> settings{"training.global_batch=64", "trace.steps=55", "trace.jitter=2%"};
  ASSERT_GE(job_of(settings)->plan().blocks, 2);
  run("one.h5", settings, 1);
  run("three.h5", settings, 3);
  EXPECT_TRUE(contents_of(folder / "one.h5") == contents_of(folder / "three.h5"));
}

// Of the fixture's points with a tp of 2, the fastest is number 13.
TEST_F(TraceTest, TracesTheBestPointOfASweepFile) {
  const FromOptions from{.path = "tests/fixtures/sweep-v1.h5", .top = 1, .where = "tp == 2"};
  const store::StoredTable traced =
      run("best.h5", [&] { return load_trace_job({.settings = {"trace.ranks=0"}}, from); }).table("/results");
  const store::StoredTable swept = store::ResultFile(from.path).table("/results");
  for (const char* key : {"tp", "pp", "zero", "recompute"})
    EXPECT_EQ(traced.column(key).all_integers(), Integers{swept.column(key).all_integers()[13]}) << key;
  EXPECT_SAYS(input_error_of([&] { load_trace_job({.settings = {"layout.tp=8"}}, from); }), "--from");
}

}  // namespace
}  // namespace ranksweep::trace
