#include "core/timeline/noise.hpp"

#include "core/timeline/variation.hpp"

namespace ranksweep::timeline {
namespace {

// Both shapes are rational functions of a uniform number, so that they have the same bits in every maths library.

// Its eighth power, with mean 0 and standard deviation 1. That has a skew of 2.3 and reaches 4.1, as the passes of a
// recorded job with unequal sequences do.
double document_shape(double uniform) {
  constexpr double kMean = 1.0 / 9;
  constexpr double kDeviation = 0.2155872222545182;  // the root of 1/17 - 1/81
  for (int squarings = 0; squarings < 3; ++squarings) uniform *= uniform;
  return (uniform - kMean) / kDeviation;
}

// From 0, with a median of 1 and a 99th percentile of 8, as recorded collectives have.
double delay_shape(double uniform) { return 1.3 * uniform / (1.15 - uniform); }

}  // namespace

double Noise::worst() const {
  constexpr double kReach = 2.45;  // of triangular noise
  return (1 + kReach * step) * (1 + kReach * microbatch) * (1 + kReach * pass) * (1 + documents * document_shape(1)) *
         (1 + collectives * delay_shape(1));
}

double pass_factor(const Noise& noise, std::int64_t seed, NoisyPass pass, int rank, int replica) {
  const double of_step = 1 + noise.step * triangular_noise(stream_key(seed, Draw::step, pass.step, 0), 0);
  if (pass.microbatch < 0) return of_step;
  const std::uint32_t first = 2 * pass.microbatch;
  const std::uint32_t data = stream_key(seed, Draw::microbatch, pass.step, replica);
  const std::uint32_t own = stream_key(seed, Draw::pass, pass.step, rank);
  return of_step * (1 + noise.microbatch * triangular_noise(data, first)) *
         (1 + noise.documents * document_shape(uniform_noise(data, first + 1))) *
         (1 + noise.pass * triangular_noise(own, first + (pass.is_forward ? 0 : 1)));
}

double collective_factor(const Noise& noise, std::uint32_t channel_key, std::uint32_t ordinal) {
  // Jitter counts up from 0 in the same stream.
  return 1 + noise.collectives * delay_shape(uniform_noise(channel_key, ~ordinal));
}

}  // namespace ranksweep::timeline
