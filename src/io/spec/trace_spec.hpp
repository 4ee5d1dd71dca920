// The `trace:` section of a spec, as it was written. Whether a rank or a node exists depends on the point.
#pragma once

#include <cstdint>
#include <vector>

#include "core/timeline/noise.hpp"

namespace ranksweep::spec {

struct Straggler {
  int rank = 0;
  double slowdown = 1;  // at least 1

  bool operator==(const Straggler&) const = default;
};

// Exactly one of `node` and `rank` is not -1.
struct SlowLink {
  int node = -1;
  int rank = -1;
  double slowdown = 1;  // at least 1

  bool operator==(const SlowLink&) const = default;
};

struct RankRange {
  int first = 0;
  int last = 0;  // included

  bool operator==(const RankRange&) const = default;
};

struct TraceSpec {
  // Axes: none is empty, and none repeats a value.
  std::vector<int> steps{1};
  std::vector<double> jitter{0};  // a fraction, so 2% is 0.02
  std::vector<std::int64_t> seed{0};
  std::vector<double> expert_skew{0};

  timeline::Noise noise;
  std::vector<Straggler> stragglers;
  std::vector<SlowLink> slow_links;
  std::vector<RankRange> ranks;      // those that are written, ascending and apart; empty: all
  std::int64_t max_events = 0;       // 0: not given
  std::int64_t max_step_events = 0;  // the same

  bool operator==(const TraceSpec&) const = default;
};

}  // namespace ranksweep::spec
