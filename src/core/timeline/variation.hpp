// What makes one trace of a point differ from another, and the random numbers behind it. Each number is a hash of what
// it perturbs, so it is the same in both passes, in any order and on any machine.
#pragma once

#include <compare>
#include <cstdint>
#include <vector>

#include "core/parallel/point.hpp"
#include "core/timeline/noise.hpp"

namespace ranksweep::timeline {

// How many times longer things take on one rank.
struct RankSlowdown {
  double compute = 1;
  double link = 1;     // every transfer that the rank takes part in
  double network = 1;  // those of them that leave its link domain
};

struct Variation {
  int steps = 1;
  double jitter = 0;  // standard deviation of an event's duration, as a share of it; at most kMostJitter
  std::int64_t seed = 0;
  double expert_skew = 0;               // standard deviation of the logarithm of an expert's popularity
  std::vector<RankSlowdown> slowdowns;  // by rank; may be shorter than the job
  Noise noise;

  RankSlowdown slowdown_of(int rank) const {
    return static_cast<std::size_t>(rank) < slowdowns.size() ? slowdowns[rank] : RankSlowdown{};
  }
};

// Jitter is triangular, so it reaches sqrt(6) standard deviations, and durations must stay above 0.
inline constexpr double kMostJitter = 0.4;

enum class Draw : std::uint8_t { compute, message, popularity, routing, step, microbatch, pass };

// The key of one stream of random numbers.
std::uint32_t stream_key(std::int64_t seed, Draw draw, std::int64_t step, std::int64_t subject);

// A stream's `counter`th number. The hash is Chris Wellons's lowbias32, whose 32-bit products vectorise.
inline std::uint32_t random_bits(std::uint32_t key, std::uint32_t counter) {
  std::uint32_t bits = key ^ (counter * 0x9E3779B1U);
  bits = (bits ^ (bits >> 16U)) * 0x7FEB352DU;
  bits = (bits ^ (bits >> 15U)) * 0x846CA68BU;
  return bits ^ (bits >> 16U);
}

// From 0 to below 1.
inline double uniform_noise(std::uint32_t key, std::uint32_t counter) { return random_bits(key, counter) * 0x1p-32; }

// With mean 0 and standard deviation 1.
inline double triangular_noise(std::uint32_t key, std::uint32_t counter) {
  constexpr double kPerUnit = 2.449489742783178 / 65536;
  const std::uint32_t bits = random_bits(key, counter);
  return (static_cast<std::int32_t>(bits >> 16U) - static_cast<std::int32_t>(bits & 0xFFFFU)) * kPerUnit;
}

// By value, since the references of std::max keep loops from vectorising.
inline double later_of(double one, double other) { return one > other ? one : other; }

// The nearest whole number, for values from 0 to 2^52. Unlike std::round it vectorises on every target.
inline double nearest_whole(double value) {
  constexpr double kShift = 4503599627370496.0;
  return (value + kShift) - kShift;
}

// An event's duration in whole nanoseconds, and at least one.
inline double jittered(double nanos, double jitter, std::uint32_t key, std::uint32_t counter) {
  return nearest_whole(later_of(nanos * (1 + jitter * triangular_noise(key, counter)), 1.0));
}

// Where the router sends a microbatch's tokens in one layer.
struct RoutingCase {
  int step = -1;
  int microbatch = -1;
  int layer = -1;

  auto operator<=>(const RoutingCase&) const = default;
};

// The tokens that each of the `ep` ranks of an expert group gets, over the mean. `replica` is the group's expert_dp.
void expert_loads(const Variation& variation, const parallel::Point& point, RoutingCase routing, int replica,
                  std::vector<double>& loads);

}  // namespace ranksweep::timeline
