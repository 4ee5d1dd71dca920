#include <gtest/gtest.h>

#include <numeric>
#include <string>

#include "core/schedules/closed_form.hpp"
#include "core/schedules/schedule.hpp"
#include "core/schedules/schedule_run.hpp"
#include "core/schedules/task_walk.hpp"

namespace ranksweep::schedules {
namespace {

std::string order_of(const Method& method, const PipelineShape& shape, int stage) {
  std::string text;
  for (const Task& task : method.tasks(shape, stage)) {
    text += (text.empty() ? "" : " ") + std::string(1, "FBW"[index_of(task.pass)]) + std::to_string(task.microbatch);
    if (shape.vpp > 1) text += static_cast<char>('a' + task.slot);
  }
  return text;
}

// Each stage's end, when every chunk takes the same time.
std::vector<double> run_evenly(const Method& method, const PipelineShape& shape, const PerPass<double>& seconds) {
  TaskLists tasks(shape.pp);
  for (int stage = 0; stage < shape.pp; ++stage) tasks[stage] = method.tasks(shape, stage);
  const ChunkMap map(method, shape.pp, shape.vpp);
  std::vector<double> clocks(shape.pp);
  ScheduleRun().run({map, tasks, shape.microbatches}, std::vector(map.chunks(), ChunkSeconds{seconds}), clocks);
  return clocks;
}

template <typename Visit>
void for_each_method_and_shape(Visit visit) {
  for (std::size_t index = 0; index < kMethods.size(); ++index) {
    const Method& method = *kMethods[index];
    for (const int pp : {2, 3, 8}) {
      for (int vpp = 1; vpp <= 4; ++vpp) {
        if ((method.only_vpp > 0 && vpp != method.only_vpp) || pp % method.copies != 0) continue;
        const int multiple = method.microbatch_multiple(pp, vpp) / method.copies;
        for (int microbatches = multiple; microbatches <= 5 * pp; microbatches += multiple) {
          SCOPED_TRACE(testing::Message()
                       << names_of(Schedule{})[index] << " pp " << pp << " vpp " << vpp << " m " << microbatches);
          visit(method, PipelineShape{pp, vpp, microbatches});
        }
      }
    }
  }
}

TEST(Schedules, FollowMegatronsOrder) {
  EXPECT_EQ(order_of(kOneFOneB, {4, 1, 4}, 0), "F0 F1 F2 F3 B0 B1 B2 B3");
  EXPECT_EQ(order_of(kOneFOneB, {4, 1, 4}, 2), "F0 F1 B0 F2 B1 F3 B2 B3");
  EXPECT_EQ(order_of(kOneFOneB, {2, 2, 4}, 0), "F0a F1a F0b F1b F2a B0b F3a B1b F2b B0a F3b B1a B2b B3b B2a B3a");
  EXPECT_EQ(order_of(kOneFOneB, {2, 2, 4}, 1), "F0a F1a F0b B0b F1b B1b F2a B0a F3a B1a F2b B2b F3b B3b B2a B3a");
  EXPECT_EQ(order_of(kGpipe, {2, 1, 3}, 1), "F0 F1 F2 B0 B1 B2");
  EXPECT_EQ(order_of(kZb1p, {2, 1, 3}, 1), "F0 B0 F1 B1 W0 F2 B2 W1 W2");
}

TEST(Schedules, RunEachPassOnceAndInOrder) {
  for_each_method_and_shape([](const Method& method, const PipelineShape& shape) {
    const int passes = method.defers_weight_gradients ? 3 : 2;
    for (int stage = 0; stage < shape.pp; ++stage) {
      std::vector<std::vector<int>> done(shape.vpp, std::vector<int>(shape.microbatches));
      for (const Task& task : method.tasks(shape, stage))
        ASSERT_EQ(done.at(task.slot).at(task.microbatch)++, static_cast<int>(task.pass));
      EXPECT_EQ(done, std::vector(shape.vpp, std::vector(shape.microbatches, passes)));
    }
    // It ends the program if the stages wait for one another.
    EXPECT_GE(run_evenly(method, shape, {1, 1, 1})[0], passes * shape.vpp * shape.microbatches);
  });
}

TEST(Schedules, HoldWhatTheirClosedFormsAndBoundsSay) {
  for_each_method_and_shape([](const Method& method, const PipelineShape& shape) {
    for (int stage = 0; stage < shape.pp; ++stage) {
      double peak = 0;
      for (const auto& held : walk_tasks(method.tasks(shape, stage), shape.vpp, method.defers_weight_gradients).peaks)
        peak = std::max(peak, std::accumulate(held.begin(), held.end(), 0.0));
      const double bound = method.lower_bound ? method.lower_bound->chunks_in_flight(shape, stage) : 0;
      EXPECT_LE(bound, peak + 1e-9) << stage;
      if (!method.closed_form) continue;
      EXPECT_NEAR(method.closed_form->chunks_in_flight(shape, stage), peak, 1e-9) << stage;
    }
  });
}

TEST(Schedules, WithEqualChunksLastMvPlusPMinusOneSlots) {
  for_each_method_and_shape([](const Method& method, const PipelineShape& shape) {
    if (!method.closed_form || method.defers_weight_gradients) return;
    const double expected = 3.0 * (shape.microbatches * shape.vpp + shape.pp - 1);
    const MicrobatchSeconds<double> seconds{{1.0 * shape.vpp, 1, 1}, {2.0 * shape.vpp, 2, 2}};
    std::vector<StageClock<double>> clocks(shape.pp, {&seconds});
    ClosedForm<double>::time(*method.closed_form, shape, clocks.data());
    EXPECT_DOUBLE_EQ(clocks[0].end, expected);
    EXPECT_DOUBLE_EQ(run_evenly(method, shape, {1, 2, 0})[0], expected);
  });
}

TEST(ZbV, GoesDownTheStagesAndUpAgain) {
  const ChunkMap map(kZbV, 4, 2);
  EXPECT_EQ(map.chunk_at(1, 1), 6);
  EXPECT_EQ(map.head_stage(), 0);
  EXPECT_EQ(map.output_of(Pass::forward, 3), Heading::nowhere);  // the turn is on one stage
  EXPECT_EQ(order_of(kZbV, {2, 2, 3}, 1), "F0a F0b F1a F1b B0b W0b F2a B0a W0a F2b B1b W1b B1a B2b B2a W1a W2b W2a");
}

// Qi et al. (2024): with passes of equal length no stage ever waits, and each holds no more than 1F1B's first.
TEST(ZbV, HasNoBubbleAndTheMemoryOfOneFOneB) {
  for (const int pp : {2, 4, 7}) {
    const PipelineShape shape{pp, 2, 3 * pp};
    const std::vector<double> ends = run_evenly(kZbV, shape, {1, 1, 1});
    for (int stage = 0; stage < pp; ++stage) {
      EXPECT_EQ(ends[stage], stage + 6 * shape.microbatches);
      for (const std::vector<double>& held : walk_tasks(kZbV.tasks(shape, stage), 2, true).peaks)
        EXPECT_LE(held[0] + held[1], 2 * pp);
    }
  }
}

// DeepSeek's table: over PP chunks the bubble is (PP / 2 - 1)(F&B + B - 3W), where B includes W, and a stage holds
// PP + 1 chunks of activations.
TEST(DualPipe, HasThePublishedBubbleAndMemory) {
  constexpr double kForward = 3, kInputGradient = 3, kWeights = 2;
  constexpr double kBackward = kInputGradient + kWeights;
  for (const int chunks : {4, 8, 16}) {
    for (const Method* method : {&kDualPipe, &kDualPipeV}) {
      const PipelineShape shape{chunks / 2 * method->copies, 2, 3 * chunks};
      const double end = std::ranges::max(run_evenly(*method, shape, {kForward, kInputGradient, kWeights}));
      EXPECT_EQ(end - 2 * shape.microbatches * (kForward + kBackward),
                (chunks / 2.0 - 1) * (kForward + 2 * kBackward - 3 * kWeights))
          << chunks;
      double most = 0;
      for (const std::vector<double>& held : walk_tasks(method->tasks(shape, 0), 2, true).peaks)
        most = std::max(most, held[0] + held[1]);
      EXPECT_EQ(most, chunks + 1);
    }
  }
}

TEST(DualPipe, FeedsOneCopyFromEachEnd) {
  const ChunkMap map(kDualPipe, 4, 2);
  EXPECT_TRUE(map.starts_model(map.chunk_at(3, 1)) && map.ends_model(map.chunk_at(3, 0)));
  EXPECT_EQ(map.output_of(Pass::forward, 3), Heading::nowhere);
  EXPECT_EQ(map.output_of(Pass::forward, 4), Heading::back);
}

TEST(ScheduleRun, PairedTasksWaitForBothInputsAndEndTogether) {
  const auto last_ends = [](bool paired) {
    const TaskLists tasks{
        {{Pass::forward, 0, 0}, {Pass::forward, 0, 1, paired}, {Pass::backward, 0, 0}, {Pass::backward, 0, 1}},
        {{Pass::forward, 0, 0}, {Pass::backward, 0, 0}, {Pass::forward, 0, 1}, {Pass::backward, 0, 1}}};
    std::vector<double> clocks(2);
    ScheduleRun().run({ChunkMap(kOneFOneB, 2, 1), tasks, 2}, {{{1, 2}}, {{1, 2}}}, clocks);
    return clocks;
  };
  EXPECT_EQ(last_ends(false), std::vector({9.0, 7.0}));
  // The pair starts at 4, when the first gradient is back, and the second microbatch leaves only at 7.
  EXPECT_EQ(last_ends(true), std::vector({12.0, 10.0}));
}

}  // namespace
}  // namespace ranksweep::schedules
