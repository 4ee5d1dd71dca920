#include "jobs/runner/progress.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>

#include "io/format/table.hpp"
#include "io/text/host.hpp"
#include "io/text/text.hpp"

namespace ranksweep::runner {
namespace {

constexpr double kSecondsBetweenBars = 0.2;
constexpr double kMinSecondsBetweenLines = 5;
constexpr double kMaxSecondsBetweenLines = 120;
constexpr int kBarWidth = 20;
constexpr const char* kClearLine = "\r\033[K";

bool is_silenced = false;

}  // namespace

void silence_progress() { is_silenced = true; }

Progress::Progress(std::string activity, std::string unit, std::int64_t done, std::int64_t total, double quiet_seconds)
    : activity_(std::move(activity)),
      unit_(std::move(unit)),
      at_start_(done),
      done_(done),
      total_(std::max<std::int64_t>(total, 1)),
      on_terminal_(isatty(STDERR_FILENO) != 0),
      next_update_(is_silenced ? INFINITY : quiet_seconds) {}

Progress::~Progress() {
  if (bar_is_shown_) std::fputs(kClearLine, stderr);
}

void Progress::advance(std::int64_t amount) {
  done_ += amount;
  const double now = stopwatch_.seconds();
  if (now < next_update_) return;
  const double share = std::min(1.0, static_cast<double>(done_) / total_);
  const double rate = (done_ - at_start_) / now;
  std::string figures = fmt::format("{:3.0f}%", 100 * share);
  if (rate > 0 && !unit_.empty()) {
    figures += fmt::format(", {} {}/s, ETA {}", text::human_count(rate), unit_,
                           text::human_seconds((1 - share) * total_ / rate));
  }
  if (text::Host* host = text::current_host()) {
    host->show_progress(fmt::format("{} |{:<{}}| {}", activity_, format::bar(share, kBarWidth), kBarWidth, figures));
    next_update_ = now + kSecondsBetweenBars;
  } else if (on_terminal_) {
    const std::string line =
        fmt::format("{}{} |{:<{}}| {}", kClearLine, activity_, format::bar(share, kBarWidth), kBarWidth, figures);
    std::fputs(line.c_str(), stderr);
    bar_is_shown_ = true;
    next_update_ = now + kSecondsBetweenBars;
  } else {
    announce(fmt::format("{}: {}", activity_, text::trimmed(figures)));
    next_update_ = now + std::clamp(now / 4, kMinSecondsBetweenLines, kMaxSecondsBetweenLines);
  }
}

}  // namespace ranksweep::runner
