#include "analysis/diagnosis/findings.hpp"

#include <random>

#include "helpers.hpp"

namespace ranksweep::diagnosis {
namespace {

// Steps of 2 s, give or take 1%.
RunLog calm_log(int steps, unsigned seed = 1) {
  std::mt19937 random(seed);
  std::normal_distribution noise(2.0, 0.02);
  RunLog log;
  for (int step = 1; step <= steps; ++step) log.steps.push_back({.iteration = 1.0 * step, .seconds = noise(random)});
  return log;
}

std::string kinds_in(const RunLog& log) {
  std::string kinds;
  for (const Finding& finding : pace_of(log).findings) kinds += finding.kind + ";";
  return kinds;
}

TEST(Findings, NoiseIsNone) {
  for (unsigned seed = 0; seed < 20; ++seed) EXPECT_EQ(kinds_in(calm_log(300, seed)), "") << seed;
  EXPECT_EQ(kinds_in(calm_log(1)), "");
}

TEST(Findings, AWarmUpStaysOutOfTheStep) {
  RunLog log = calm_log(40);
  log.steps[0].seconds = 30;
  log.steps[1].seconds = 4;
  const Pace pace = pace_of(log);
  ASSERT_EQ(kinds_in(log), "warm-up;");
  EXPECT_NEAR(pace.findings[0].seconds, 28 + 2, 0.1);
  EXPECT_NEAR(pace.mean_seconds, 2, 0.02);
}

TEST(Findings, StallsThatRecurHaveAPeriodButNoBlame) {
  RunLog log = calm_log(100);
  for (int step = 19; step < 100; step += 20) log.steps[step].seconds += 10;
  const Pace pace = pace_of(log);
  ASSERT_EQ(kinds_in(log), "periodic stalls;");
  EXPECT_SAYS(pace.findings[0].text, "one every 20 steps");
  EXPECT_SAYS(pace.findings[0].text, "does not say which");
  EXPECT_NEAR(pace.steady_seconds, 2, 0.02);
  EXPECT_NEAR(pace.mean_seconds, 2 + 5 * 10 / 100.0, 0.02);
  log.facts.add("save_interval", 20);
  EXPECT_SAYS(pace_of(log).findings.at(0).text, "5 stalls at checkpoints");
}

TEST(Findings, AStallOutsideTheTimerShowsOnTheClock) {
  RunLog log = calm_log(30);
  double clock = 0;
  for (LoggedStep& step : log.steps) step.clock = clock += step.seconds + (step.iteration == 17 ? 45 : 0);
  ASSERT_EQ(kinds_in(log), "stalls;");
  EXPECT_NEAR(pace_of(log).findings[0].seconds, 45, 1e-6);
}

TEST(Findings, ASlowRiseIsDriftAndNoStall) {
  RunLog log = calm_log(90);
  for (LoggedStep& step : log.steps) step.seconds *= 1 + 0.002 * step.iteration;
  EXPECT_EQ(kinds_in(log), "drift;");
}

TEST(Findings, ARestartCountsTheStepsThatItRepeats) {
  RunLog log = calm_log(30);
  for (std::size_t index = 20; index < 30; ++index)
    log.steps[index] = {.iteration = index - 4.0, .seconds = 2, .run = 1};
  log.steps[20].seconds = 25;
  ASSERT_EQ(kinds_in(log), "restart;");
  EXPECT_SAYS(pace_of(log).findings[0].text, "after step 20, which repeats 5 steps");
}

}  // namespace
}  // namespace ranksweep::diagnosis
