#include <gtest/gtest.h>

#include <numeric>

#include "core/timeline/port.hpp"
#include "core/timeline/replay.hpp"
#include "core/training/points.hpp"

namespace ranksweep::timeline {
namespace {

TEST(Port, TransfersTakeTheTimeThatOthersLeave) {
  Port port;
  EXPECT_EQ(port.book(100, 10, 0), 110);
  EXPECT_EQ(port.book(105, 10, 0), 120);  // it queues behind the first
  EXPECT_EQ(port.book(200, 10, 0), 210);
  EXPECT_EQ(port.book(50, 50, 0), 100);  // it reaches back, and just fits
  // From 40 it finds 40-50 and 120-200 free, and takes its last 10 after 210.
  EXPECT_EQ(port.book(40, 100, 0), 220);
}

TEST(Port, AgreesWithMarkingEveryNanosecond) {
  std::mt19937 random(1);
  std::vector<bool> taken(100'000);
  Port port;
  for (int horizon = 0; horizon < 90'000; horizon += 12) {
    const int start = horizon + static_cast<int>(random() % 400);
    const int nanos = 1 + static_cast<int>(random() % 18);
    int end = start;
    for (int left = nanos; left > 0; taken[end++] = true) left -= taken[end] ? 0 : 1;
    ASSERT_EQ(port.book(start, nanos, horizon), end);
  }
}

parallel::Point small_point(test::RandomPoints& random) {
  for (;;) {
    parallel::Point point = random.next();
    if (point.training.global_batch <= 64 && point.model.layers <= 24) return point;
  }
}

double traced_seconds(const Wiring& wiring) {
  return static_cast<double>(time_operations(wiring, {}, {}).duration) / 1e9;
}

TEST(Timeline, WithoutSharedCardsRanksKeepTheirStagesTime) {
  test::RandomPoints random(1);
  for (int round = 0; round < 500; ++round) {
    const parallel::Point point = small_point(random);
    const training::StepPlan plan = training::plan_step(point);
    Wiring wiring(point, plan);
    const double shared = traced_seconds(wiring);
    for (StageRanks& stage : wiring.stages) {
      for (Instruction& instruction : stage.program.instructions) instruction.port_nanos = 0;
    }
    EXPECT_NEAR(traced_seconds(wiring) / training::simulate_step(plan), 1, 0.005) << test::describe(point);
    EXPECT_GE(shared, traced_seconds(wiring)) << test::describe(point);
  }
}

TEST(Timeline, AWindowOfRanksGivesTheRowsOfTheWholeJob) {
  test::RandomPoints random(2);
  for (int round = 0; round < 60; ++round) {
    const parallel::Point point = small_point(random);
    const training::StepPlan plan = training::plan_step(point);
    const Wiring wiring(point, plan);
    const Variation variation{.steps = 2, .jitter = 0.1, .seed = round, .expert_skew = 0.5, .slowdowns = {{2, 3, 1}}};
    std::vector<int> ranks(wiring.grid.size());
    std::iota(ranks.begin(), ranks.end(), 0);
    const OperationLog whole = time_operations(wiring, variation, ranks);
    const std::span<const int> later = std::span(ranks).subspan(ranks.size() / 3);
    const std::span<const int> window = later.first(ranks_within(wiring, variation.steps, later, 0));
    const OperationLog part = time_operations(wiring, variation, window);
    ASSERT_FALSE(window.empty());
    EXPECT_EQ(part.duration, whole.duration);

    Replay reused(wiring, variation);
    for (const int rank : window) {
      for (int step = 0; step < variation.steps; ++step) {
        Replay fresh(wiring, variation);
        const StepEvents& expected = fresh.step_of(whole, rank, step);
        const StepEvents& events = reused.step_of(part, rank, step);
        const auto compare = [&](std::string_view name, auto /*unit*/, const auto& one, const auto& other) {
          EXPECT_TRUE(one == other) << name << " of " << test::describe(point);
        };
        ComputeRows::columns(compare, events.compute, expected.compute);
        MessageRows::columns(compare, events.messages, expected.messages);
        PeerRows::columns(compare, events.peers, expected.peers);

        const parallel::RankPlace& place = wiring.grid.place(rank);
        const EventCounts counts = count_stage_events(plan.lanes[place.lane][place.pp]);
        EXPECT_EQ(std::ssize(events.compute.rank), counts.compute);
        EXPECT_EQ(std::ssize(events.messages.src_rank), counts.messages);
        EXPECT_EQ(std::ssize(events.peers.op_id), counts.routed_all_to_alls * (point.layout.ep - 1));
      }
    }
  }
}

TEST(Timeline, AWindowKeepsToItsMemory) {
  const parallel::Point point = test::reference_job();
  const Wiring wiring(point, training::plan_step(point));
  std::vector<int> ranks(wiring.grid.size());
  std::iota(ranks.begin(), ranks.end(), 0);
  constexpr double kBytes = 400'000;
  const std::size_t count = ranks_within(wiring, 3, ranks, kBytes);
  double bytes = 0;
  for (const std::vector<Operation>& operations :
       time_operations(wiring, {.steps = 3}, std::span(ranks).first(count)).channels) {
    bytes += operations.capacity() * sizeof(Operation);
  }
  EXPECT_LE(bytes, kBytes);
  EXPECT_GT(bytes, 0.8 * kBytes);
}

}  // namespace
}  // namespace ranksweep::timeline
