#include "analysis/diagnosis/findings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <span>

#include "io/datasets/percentiles.hpp"
#include "io/text/text.hpp"

namespace ranksweep::diagnosis {
namespace {

// A slow line stands out from its neighbours by this share, and by this many times their usual scatter.
constexpr double kLeastExcess = 0.05;
constexpr double kScatters = 6;
constexpr std::size_t kNeighbours = 5;  // on each side
constexpr double kLeastDrift = 0.03;
constexpr std::size_t kLeastLinesForDrift = 9;
// Most logs stamp their lines in whole seconds.
constexpr double kClockSlackSeconds = 2;

double median_seconds(std::span<const LoggedStep> steps) {
  datasets::Series seconds;
  for (const LoggedStep& step : steps) seconds.push_back(step.seconds);
  return datasets::median_of(seconds);
}

struct Stall {
  double iteration = 0;
  double seconds = 0;
  bool follows_save = false;
};

class PaceReader {
 public:
  explicit PaceReader(const RunLog& log) : log_(log), stride_(std::fmax(1, log.facts.number({"steps_per_row"}))) {}

  Pace read() {
    const std::span<const LoggedStep> all = log_.steps;
    const double usual = median_seconds(all.subspan(all.size() > 1 ? 1 : 0));
    datasets::Series jumps;
    for (std::size_t index = 2; index < all.size(); ++index)
      jumps.push_back(std::abs(all[index].seconds - all[index - 1].seconds));
    least_excess_ =
        std::fmax(kLeastExcess * usual, all.size() > kNeighbours ? kScatters * datasets::median_of(jumps) : 0);
    for (std::size_t first = 0, end = 0; first < all.size(); first = end) {
      while (end < all.size() && all[end].run == all[first].run) ++end;
      if (first > 0) note_restart(all[first - 1], all[first]);
      read_run(all.subspan(first, end - first), usual, first == 0);
    }
    if (settled_.empty()) settled_.push_back(all.back());
    pace_.lines = settled_.size();
    pace_.steady_seconds = median_seconds(settled_);
    for (const LoggedStep& step : settled_) pace_.mean_seconds += step.seconds / static_cast<double>(settled_.size());
    pace_.mean_seconds += untimed_seconds_ / (stride_ * static_cast<double>(settled_.size()));
    note_stalls();
    note_drift();
    return pace_;
  }

 private:
  void note_restart(const LoggedStep& before, const LoggedStep& after) {
    const double repeated = before.iteration - after.iteration + stride_;
    pace_.findings.push_back(
        {"restart", fmt::format("A restart after step {}{}.", before.iteration,
                                repeated > 0 ? fmt::format(", which repeats {} steps", repeated) : "")});
  }

  // A run's first steps compile kernels and fill caches.
  void read_run(std::span<const LoggedStep> steps, double usual, bool is_first) {
    const double pace =
        steps.size() > kNeighbours ? median_seconds(steps.first(std::min(steps.size(), 6 * kNeighbours))) : usual;
    std::size_t warm = 0;
    double lost = 0;
    for (; warm < steps.size() && steps[warm].seconds > pace + least_excess_; ++warm)
      lost += (steps[warm].seconds - pace) * stride_;
    if (warm > 0 && is_first) {
      pace_.findings.push_back({"warm-up",
                                fmt::format("Warm-up: up to step {} it is slower, by {} in all.",
                                            steps[warm - 1].iteration, text::human_seconds(lost)),
                                lost});
    }
    steps = steps.subspan(warm);
    settled_.insert(settled_.end(), steps.begin(), steps.end());
    for (std::size_t index = 0; index < steps.size(); ++index) {
      const std::size_t first = index - std::min(index, kNeighbours);
      const double excess = steps[index].seconds - median_seconds(steps.subspan(
                                                       first, std::min(steps.size(), index + kNeighbours + 1) - first));
      const double count = index > 0 ? steps[index].iteration - steps[index - 1].iteration : stride_;
      // Megatron stops its timer for checkpoints and evaluations, which then show only on the clock.
      double untimed = index > 0 ? steps[index].clock - steps[index - 1].clock - count * steps[index].seconds : 0;
      if (!(untimed > std::max(kClockSlackSeconds, count * least_excess_))) untimed = 0;
      untimed_seconds_ += untimed;
      const double seconds = untimed + (excess > least_excess_ ? excess * count : 0);
      if (seconds > 0)
        stalls_.push_back(
            {steps[index].iteration, seconds, steps[index].saves || (index > 0 && steps[index - 1].saves)});
    }
  }

  // A stall shows on the line of its step or on the next.
  bool falls_on(const Stall& stall, std::string_view interval_key) const {
    const double interval = log_.facts.number({interval_key});
    return interval > 2 * stride_ && stall.iteration >= interval && std::fmod(stall.iteration, interval) <= stride_;
  }

  // The gap that most of the stalls keep, if there is one.
  double period_of_stalls() const {
    std::map<double, std::size_t> gaps;
    for (std::size_t index = 1; index < stalls_.size(); ++index)
      ++gaps[stalls_[index].iteration - stalls_[index - 1].iteration];
    for (const auto& [gap, count] : gaps) {
      if (gap > stride_ && count >= 2 && 3 * count >= 2 * (stalls_.size() - 1)) return gap;
    }
    return kUnknown;
  }

  // Moves the stalls that `belongs` picks into one finding.
  template <typename Belongs>
  void note_group(std::string_view where, bool is_periodic, Belongs belongs) {
    const auto rest = std::ranges::stable_partition(stalls_, belongs).begin();
    const auto count = rest - stalls_.begin();
    if (count == 0) return;
    double seconds = 0;
    for (const Stall& stall : std::span(stalls_.begin(), rest)) seconds += stall.seconds;
    const double share = seconds / (pace_.mean_seconds * stride_ * static_cast<double>(pace_.lines));
    pace_.findings.push_back(
        {is_periodic && count > 1 ? "periodic stalls" : "stalls",
         fmt::format("{}{} of {}{}, {} step {}: {:.1f}% of the time.", text::counted(count, "stall"), where,
                     count > 1 ? "about " : "", text::human_seconds(seconds / static_cast<double>(count)),
                     count > 1 ? "the first by" : "by", stalls_[0].iteration, 100 * share),
         seconds});
    stalls_.erase(stalls_.begin(), rest);
  }

  void note_stalls() {
    note_group(" at checkpoints", true,
               [&](const Stall& stall) { return stall.follows_save || falls_on(stall, "save_interval"); });
    note_group(" at evaluations", true, [&](const Stall& stall) { return falls_on(stall, "eval_interval"); });
    const double period = period_of_stalls();
    const std::size_t earlier = pace_.findings.size();
    note_group(period > 0 ? fmt::format(", one every {} steps,", period) : "", period > 0,
               [](const Stall& /*stall*/) { return true; });
    if (pace_.findings.size() == earlier) return;
    pace_.findings.back().text +=
        period > 0 ? " Checkpoints, evaluations and garbage collection all recur so; the log does not say which."
                   : " The log does not say why.";
  }

  void note_drift() {
    if (settled_.size() < kLeastLinesForDrift) return;
    const std::span<const LoggedStep> steps = settled_;
    const double early = median_seconds(steps.first(steps.size() / 3));
    const double late = median_seconds(steps.last(steps.size() / 3));
    // A median of n lines is about the root of n times as steady as one.
    const double noise = least_excess_ / std::sqrt(static_cast<double>(steps.size()) / 3);
    if (std::abs(late - early) < std::max(kLeastDrift * early, noise)) return;
    pace_.findings.push_back(
        {"drift", fmt::format("Drift: a step goes from {} in the first third to {} in the last ({:+.0f}%).",
                              text::human_seconds(early), text::human_seconds(late), 100 * (late / early - 1))});
  }

  const RunLog& log_;
  double stride_;  // steps on a line
  double least_excess_ = 0;
  double untimed_seconds_ = 0;
  std::vector<LoggedStep> settled_;  // after each warm-up
  std::vector<Stall> stalls_;
  Pace pace_;
};

}  // namespace

Pace pace_of(const RunLog& log) { return PaceReader(log).read(); }

}  // namespace ranksweep::diagnosis
