// The kinds of noise that recordings of real jobs show. Unlike jitter, they do not average out over a pass.
#pragma once

#include <cstdint>

#include "core/kernels/activity.hpp"

namespace ranksweep::timeline {

// The first four are standard deviations of a pass's compute, as shares of it.
struct Noise {
  double step = 0;        // shared by all ranks in a step
  double microbatch = 0;  // shared by all passes of a microbatch, on every stage
  double documents = 0;  // shared in the same way, and skewed: most microbatches are short of the mean, a few far above
  double pass = 0;       // a rank's own, in one pass
  double collectives = 0;  // the median delay of a collective, as a share of its undisturbed time

  bool moves_compute() const { return step > 0 || microbatch > 0 || documents > 0 || pass > 0; }
  // The most that it can lengthen a step by, as a factor.
  double worst() const;
  bool operator==(const Noise&) const = default;
};

// Compute: ByteDance's StragglerAnalysis traces. Collectives: the repeated timings in Alibaba's AICB.
inline constexpr Noise kRecordedNoise{.step = 0.015, .microbatch = 0.017, .pass = 0.007, .collectives = 0.042};

// The compute that shares one factor on a rank. The microbatch is -1 for the update.
struct NoisyPass {
  int step = -1;
  int microbatch = -1;
  bool is_forward = false;

  bool operator==(const NoisyPass&) const = default;
};

inline NoisyPass noisy_pass(int step, int microbatch, kernels::Phase phase) {
  return {step, microbatch, phase == kernels::Phase::forward};
}

// How many times as long the pass takes, with mean 1. `replica` is the rank's place in data parallelism.
double pass_factor(const Noise& noise, std::int64_t seed, NoisyPass pass, int rank, int replica);

// How many times as long a channel's `ordinal`th collective takes: never less than 1.
double collective_factor(const Noise& noise, std::uint32_t channel_key, std::uint32_t ordinal);

}  // namespace ranksweep::timeline
