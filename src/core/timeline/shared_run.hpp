// The first of a trace's two passes, on a fabric. It runs the ranks of all jobs in time order, by the clock rules of
// operations.hpp, so a fabric that holds nothing up gives the same times.
#pragma once

#include "core/fabric/network.hpp"
#include "core/timeline/operations.hpp"

namespace ranksweep::timeline {

struct SharingJob {
  const Wiring& wiring;
  const Variation& variation;
  const QueuedOperations& queued;
  std::span<const int> cards;   // by rank
  double start = 0;             // nanoseconds
  std::span<const int> logged;  // ranks, ascending
};

struct JobRun {
  OperationLog log;
  std::vector<std::int64_t> step_ends;  // of the steps that all ranks have ended
};

// The network's jobs are numbered as `jobs` are. `now_and_then` lets the caller stop the work.
std::vector<JobRun> run_on_fabric(
    std::span<const SharingJob> jobs, fabric::Network& network, const std::function<void()>& now_and_then = [] {});

}  // namespace ranksweep::timeline
