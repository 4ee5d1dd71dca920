#include "io/datasets/brief_steps.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "io/datasets/percentiles.hpp"

namespace ranksweep::datasets {
namespace {

// Ranks print a step at about one time, so its repeats come within this many lines.
constexpr std::size_t kRepeatsWithin = 4;
// A bar's clock counts whole seconds, so over less than this its own rate is the finer.
constexpr double kLeastClockedSeconds = 20;

}  // namespace

bool BriefSteps::take(std::string_view line, std::size_t number) {
  const auto keep = [&](const std::optional<BriefStep>& step, std::vector<BriefStep>& steps) {
    if (!step) return false;
    const auto repeats = [&](const BriefStep& earlier) {
      return earlier.iteration == step->iteration && !(earlier.total < step->total || earlier.total > step->total);
    };
    if (std::ranges::none_of(std::span(steps).last(std::min(steps.size(), kRepeatsWithin)), repeats))
      steps.emplace_back(*step).line = number;
    return true;
  };
  return keep(bridge_step(line), bridge_) || keep(titan_step(line), titan_) || keep(bar_step(line), bars_);
}

double BriefSteps::bridge_flops() const {
  Series flops;
  for (const BriefStep& step : bridge_) {
    if (std::isfinite(step.tflops * 1e12 * step.seconds)) flops.push_back(step.tflops * 1e12 * step.seconds);
  }
  return median_of(flops);
}

std::vector<BriefStep> BriefSteps::timed(Source& source) const {
  if (!bridge_.empty()) return bridge_;
  return titan_.empty() ? timed_by_bar(source) : timed_by_clock(source);
}

// A line that has no earlier one to be timed against goes by its rate of tokens.
std::vector<BriefStep> BriefSteps::timed_by_clock(Source& source) const {
  std::vector<BriefStep> steps = titan_;
  Series tokens;
  for (std::size_t index = 1; index < steps.size(); ++index) {
    const double count = steps[index].iteration - steps[index - 1].iteration;
    const double seconds = (steps[index].clock - steps[index - 1].clock) / count;
    if (!(count > 0 && seconds > 0)) continue;
    steps[index].seconds = seconds;
    tokens.push_back(seconds * steps[index].tokens_per_s);
  }
  RunFacts& facts = source.facts;
  facts.add("tokens_per_gpu_step",
            facts.number({"global_batch"}) * facts.number({"seq_len"}) / facts.number({"world_size"}));
  facts.add("tokens_per_gpu_step", median_of(tokens));
  facts.add("framework", "torchtitan");
  for (BriefStep& step : steps) {
    if (std::isnan(step.seconds)) step.seconds = facts.number({"tokens_per_gpu_step"}) / step.tokens_per_s;
  }
  if (std::isnan(steps[0].seconds)) {
    throw NothingToRead(source.name +
                        ": torchtitan logs no step time, and this log has neither two steps with the "
                        "time of day nor the head that gives the batch");
  }
  return steps;
}

// The bar that lasts longest is the training's, and the others are those of its evaluations.
std::vector<BriefStep> BriefSteps::timed_by_bar(Source& source) const {
  if (bars_.empty()) return {};
  const double total = std::ranges::max(bars_, {}, &BriefStep::clock).total;
  std::vector<BriefStep> steps;
  BriefStep last{.iteration = kUnknown};
  bool is_smoothed = false;
  for (BriefStep step : bars_) {
    if (step.total != total || step.iteration == last.iteration) continue;
    const bool is_clocked = step.iteration > last.iteration && step.clock - last.clock >= kLeastClockedSeconds;
    if (is_clocked) step.seconds = (step.clock - last.clock) / (step.iteration - last.iteration);
    is_smoothed = is_smoothed || (!is_clocked && !steps.empty());
    last = step;
    if (step.seconds > 0) steps.push_back(step);
  }
  if (is_smoothed)
    source.notes.push_back(source.name +
                           ": its times are a progress bar's running means, which vary less than single steps");
  return steps;
}

}  // namespace ranksweep::datasets
