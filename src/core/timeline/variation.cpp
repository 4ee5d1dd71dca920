#include "core/timeline/variation.hpp"

#include "core/base/hash.hpp"

namespace ranksweep::timeline {
namespace {

// (1 + x/256)^256. Unlike std::exp, it has the same bits in every maths library.
double near_exp(double x) {
  double power = 1 + x / 256;
  for (int squarings = 0; squarings < 8; ++squarings) power *= power;
  return power;
}

}  // namespace

std::uint32_t stream_key(std::int64_t seed, Draw draw, std::int64_t step, std::int64_t subject) {
  return static_cast<std::uint32_t>(
      absorb(absorb(absorb(absorb(0, seed), static_cast<std::int64_t>(draw)), step), subject));
}

void expert_loads(const Variation& variation, const parallel::Point& point, RoutingCase routing, int replica,
                  std::vector<double>& loads) {
  // A layer's popular experts stay popular: 64% of the variance lasts, and 36% changes with each microbatch.
  constexpr double kLasting = 0.8;
  constexpr double kPassing = 0.6;
  const int experts = point.model.experts;
  const int ranks = point.layout.ep;
  const std::int64_t batch = std::int64_t{routing.microbatch} * point.cluster.gpus() + replica;
  const std::uint32_t lasting = stream_key(variation.seed, Draw::popularity, 0, routing.layer);
  const std::uint32_t passing = stream_key(lasting, Draw::routing, routing.step, batch);
  loads.assign(ranks, 0);
  double total = 0;
  for (int rank = 0, expert = 0; rank < ranks; ++rank) {
    for (const int end = expert + experts / ranks; expert < end; ++expert) {
      loads[rank] += near_exp(variation.expert_skew * (kLasting * triangular_noise(lasting, expert) +
                                                       kPassing * triangular_noise(passing, expert)));
    }
    total += loads[rank];
  }
  for (double& load : loads) load *= ranks / total;
}

}  // namespace ranksweep::timeline
