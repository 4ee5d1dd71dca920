// The installed library, through its public header alone.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <future>
#include <ranksweep/ranksweep.hpp>

namespace ranksweep {
namespace {

constexpr const char* kSpec = R"(
model: llama-3-8b
cluster: 16 x h100-sxm
training: {seq_len: 4096, global_batch: 64}
layout: {tp: [1, 2, 4], pp: [1, 2], recompute: [none, full], zero: 1}
)";

template <typename Call>
std::string error_of(Call call) {
  try {
    call();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

TEST(Study, APointsColumnsAgreeWithItsSpec) {
  const Study study = Study::parse(kSpec, {"layout.tp=4", "layout.pp=2", "layout.recompute=full"});
  ASSERT_EQ(study.size(), 1);
  const PointResult point = study.estimate();
  EXPECT_EQ(point.text("dp"), "2");                   // 16 / (4 x 2)
  EXPECT_EQ(point.number("parameters"), 8030261248);  // as Meta's checkpoint has
  EXPECT_DOUBLE_EQ(point.number("tokens_per_s"), 4096 * 64 / point.number("step_time_s"));
  EXPECT_EQ(point.text("recompute") + " " + point.text("fits") + " " + point.text("model"), "full true llama-3-8b");
  EXPECT_TRUE(std::isnan(point.number("cost")));
  EXPECT_EQ(point.text("cost"), "");
  const std::vector<std::string> columns = point.columns();
  EXPECT_EQ(std::ranges::count(columns, "step_time_s"), 1);
}

TEST(Study, AResultOutlivesItsStudy) {
  const PointResult point = Study::load("sweeps/reference-job.yaml").estimate();
  EXPECT_EQ(point.number("dp"), 128 / (4 * 8));
}

TEST(Study, EveryMistakeIsAnErrorThatSaysWhatWouldWork) {
  const Study study = Study::parse(kSpec);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "use 0 to 11", error_of([&] { study.estimate(12); }));
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "use 0 to 11", error_of([&] { study.estimate(-1); }));
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "step_time_s", error_of([&] { study.estimate().number("step_time"); }));
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "use text()", error_of([&] { study.estimate().number("model"); }));
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "absent.yaml", error_of([] { Study::load("absent.yaml"); }));
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "tp", error_of([] { Study::parse(kSpec, {"layout.tp=3"}); }));
}

TEST(Study, ThreadsThatShareOneGetWhatTheirOwnWouldGive) {
  const Study shared = Study::parse(kSpec);
  const auto compare = [&](int first) {
    const Study own = Study::parse(kSpec);
    for (int turn = first; turn < first + 48; ++turn) {
      EXPECT_EQ(shared.estimate(turn % 12).number("step_time_s"), own.estimate(turn % 12).number("step_time_s"));
    }
  };
  std::array<std::future<void>, 4> threads;
  for (int thread = 0; thread < 4; ++thread) threads.at(thread) = std::async(std::launch::async, compare, 3 * thread);
  for (std::future<void>& thread : threads) thread.get();
}

}  // namespace
}  // namespace ranksweep
