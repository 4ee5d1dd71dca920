// When groups meet and messages arrive. From these times replay.hpp can write any one rank's step on its own.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "core/timeline/wiring.hpp"

namespace ranksweep::timeline {

// One collective, send or receive of one channel, in nanoseconds. A receive starts and ends when its data has arrived.
struct Operation {
  std::int64_t start = 0;
  std::int64_t end = 0;
};

// The time of what a job that is cut off does not come to.
inline constexpr std::int64_t kNever = std::int64_t{1} << 61;

struct OperationLog {
  std::int64_t duration = 0;                     // of the whole trace, over all ranks
  bool is_cut_off = false;                       // at `duration`
  std::vector<int> ranks;                        // those that can be replayed, ascending
  std::vector<std::int64_t> begins;              // when they begin each step: [index in ranks * steps + step]
  std::vector<std::vector<Operation>> channels;  // in order, over all steps; empty where none of `ranks` sits

  bool covers(int rank) const { return std::ranges::binary_search(ranks, rank); }

  // Only the channels that are kept have room.
  void add(int channel, double start, double end) {
    std::vector<Operation>& kept = channels[channel];
    if (kept.size() < kept.capacity())
      kept.push_back({static_cast<std::int64_t>(start), static_cast<std::int64_t>(end)});
  }
  void begin_step(int rank, int step, double clock) {
    const auto logged = std::ranges::lower_bound(ranks, rank);
    if (logged == ranks.end() || *logged != rank) return;
    begins[(logged - ranks.begin()) * (begins.size() / ranks.size()) + step] = static_cast<std::int64_t>(clock);
  }
};

// With room for all that `ranks` take part in.
OperationLog empty_log(const Wiring& wiring, int steps, std::span<const int> ranks);
double log_bytes(const Wiring& wiring, int steps, std::span<const int> ranks);

// The most leading `ranks` whose log fits in about `bytes`; at least one, if there are any.
std::size_t ranks_within(const Wiring& wiring, int steps, std::span<const int> ranks, double bytes);

}  // namespace ranksweep::timeline
