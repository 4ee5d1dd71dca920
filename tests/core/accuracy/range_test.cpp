#include "core/accuracy/range.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "core/samples.hpp"

namespace ranksweep::accuracy {
namespace {

using hardware::KnownRun;
using hardware::TrackRecord;

KnownRun run_of(const std::string& source, double held_out_error = 0) {
  return {.id = source, .source = source, .device = "h100", .architecture = "hopper", .held_out_error = held_out_error};
}

TrackRecord published_record() { return {{run_of("paper")}, hardware::RangeWidths{-0.1, 0.2, -0.3, 0.4}}; }

TEST(Likeness, DescribesAJobByWhatItsErrorsDependOn) {
  const KnownRun job = describe_run(test::reference_job());
  EXPECT_EQ(job.gpus, 128);
  EXPECT_EQ(job.tokens, 2048 / 4);
  EXPECT_EQ(job.network, 25e9);
  EXPECT_TRUE(job.traits.has(hardware::Trait::tp) && job.traits.has(hardware::Trait::pp));
  EXPECT_FALSE(job.traits.has(hardware::Trait::experts));
}

TEST(Likeness, GrowsWithEachDifference) {
  const KnownRun one = run_of("a");
  KnownRun other = run_of("b");
  EXPECT_EQ(distance(one, other), 0);
  other.gpus = 8;
  EXPECT_DOUBLE_EQ(distance(one, other), 3 * 0.1);
  other.stack = hardware::Stack::torchtitan;
  EXPECT_DOUBLE_EQ(distance(one, other), 1.3);
  other.device = "h200";
  const double to_relative = distance(one, other);
  other.architecture = "cdna3";
  EXPECT_GT(to_relative, 1.3);
  EXPECT_GT(distance(one, other), to_relative);
  EXPECT_EQ(distance(one, other), distance(other, one));
}

TEST(Range, HasTheRecordsWidthsAtAKnownRunAndWidensAwayFromIt) {
  const TrackRecord record = published_record();
  KnownRun job = run_of("");
  const Range known = range_of(job, record);
  EXPECT_DOUBLE_EQ(known.low, std::exp(-0.1));
  EXPECT_DOUBLE_EQ(known.high, std::exp(0.2));
  EXPECT_TRUE(known.unmeasured.empty());

  job.device = "new";
  const Range far = range_of(job, record);
  EXPECT_LT(far.low, known.low);
  EXPECT_GT(far.high, known.high);
  EXPECT_EQ(far.unmeasured, std::vector<std::string>{"new with megatron-core"});

  job.traits.add(hardware::Trait::experts);
  const Range experts = range_of(job, record);
  EXPECT_NEAR(std::log(experts.high) / std::log(experts.low), 0.4 / -0.3, 1e-12);
}

TEST(Range, NamesTheNearestRunsFirst) {
  TrackRecord record = published_record();
  for (const int gpus : {64, 4, 1024, 16}) record.runs.emplace_back(run_of("lab")).gpus = gpus;
  KnownRun job = run_of("");
  job.gpus = 20;
  std::vector<int> named;
  for (const NearRun& near : range_of(job, record).nearest) named.push_back(near.run->gpus);
  EXPECT_EQ(named, (std::vector{16, 64, 4}));
}

TEST(Range, NarrowsOnlyWhereOnesOwnRunsBearOnIt) {
  const TrackRecord record = published_record();
  const TrackRecord own{std::vector(6, run_of("own"))};
  KnownRun job = run_of("");
  // Six exact runs count with the least width of 2%, against the published range as two.
  EXPECT_DOUBLE_EQ(range_of(job, record, own).high, std::exp((2 * 0.2 + 6 * 0.02) / 8));
  EXPECT_DOUBLE_EQ(range_of(job, record, own).own_share, 0.75);
  EXPECT_GT(range_of(job, record, {std::vector(6, run_of("own", -0.3))}).high, std::exp(0.2));

  job.traits.add(hardware::Trait::experts);
  EXPECT_EQ(range_of(job, record, own).high, range_of(job, record).high);
  EXPECT_EQ(range_of(job, record, own).own_share, 0);
}

TEST(RangeWidths, AreTheShortestThatHoldFourRunsInFiveWithEachSourceWeighingTheSame) {
  std::vector<KnownRun> runs;
  for (const double log_ratio : {-0.15, -0.1, -0.05, 0.05, 0.1, 0.3, 0.5, 0.7})
    runs.push_back(run_of("many", std::exp(-log_ratio) - 1));
  EXPECT_FALSE(fit_widths(runs)) << "one source says nothing of other clusters";
  runs.push_back(run_of("exact"));
  // The exact run has half of the weight, so five of the other eight must join it: 1/2 + 5/16 is over 4/5.
  const hardware::RangeWidths widths = fit_widths(runs).value_or(hardware::RangeWidths{});
  EXPECT_NEAR(widths.dense_low, -0.15, 1e-12);
  EXPECT_NEAR(widths.dense_high, 0.1, 1e-12);
  EXPECT_EQ(widths.experts_high, widths.dense_high);
  EXPECT_EQ(thinned(runs).size(), 2U);
}

}  // namespace
}  // namespace ranksweep::accuracy
