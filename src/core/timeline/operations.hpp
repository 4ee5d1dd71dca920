// The first of a trace's two passes. It runs every rank's clock, and keeps only when groups meet and messages arrive.
// From those times the second pass, in replay.hpp, can write any one rank's step on its own.
#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <vector>

#include "core/timeline/variation.hpp"
#include "core/timeline/wiring.hpp"

namespace ranksweep::timeline {

// One collective, send or receive of one channel, in nanoseconds. A receive starts and ends when its data has arrived.
struct Operation {
  std::int64_t start = 0;
  std::int64_t end = 0;
};

struct OperationLog {
  std::int64_t duration = 0;                     // of the whole trace, over all ranks
  std::vector<int> ranks;                        // those that can be replayed, ascending
  std::vector<std::int64_t> begins;              // when they begin each step: [index in ranks * steps + step]
  std::vector<std::vector<Operation>> channels;  // in order, over all steps; empty where none of `ranks` sits

  bool covers(int rank) const { return std::ranges::binary_search(ranks, rank); }
};

// The most leading `ranks` whose log fits in about `bytes`; at least one, if there are any.
std::size_t ranks_within(const Wiring& wiring, int steps, std::span<const int> ranks, double bytes);

// `between_tasks` is called often, so that the caller can stop the work.
OperationLog time_operations(
    const Wiring& wiring, const Variation& variation, std::span<const int> ranks,
    const std::function<void()>& between_tasks = [] {});

}  // namespace ranksweep::timeline
