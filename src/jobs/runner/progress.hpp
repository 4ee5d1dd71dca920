// Progress on standard error: a bar on a terminal, and plain lines, ever more rarely, in a log.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>

#include "io/output/streams.hpp"

namespace ranksweep::runner {

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(); }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

using output::announce;

// For the ranks that leave the talking to rank 0.
void silence_progress();

class Progress {
 public:
  // The rate and the time left come from this attempt alone, which starts at `done` of `total` units. Without a
  // unit it shows only the share. Nothing shows in the first `quiet_seconds`.
  Progress(std::string activity, std::string unit, std::int64_t done, std::int64_t total, double quiet_seconds = 1);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void advance(std::int64_t amount);

 private:
  std::string activity_;
  std::string unit_;
  std::int64_t at_start_;
  std::int64_t done_;
  std::int64_t total_;
  bool on_terminal_;
  bool bar_is_shown_ = false;
  double next_update_;
  Stopwatch stopwatch_;
};

}  // namespace ranksweep::runner
