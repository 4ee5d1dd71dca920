// What a message puts between the cards of its group.
#pragma once

#include "core/fabric/network.hpp"
#include "core/timeline/wiring.hpp"

namespace ranksweep::timeline {

enum class TrafficPattern : std::uint8_t { rings, all_to_all, neighbours };
inline constexpr std::size_t kTrafficPatterns = 3;

TrafficPattern pattern_of(kernels::Collective collective);

class ChannelTraffic {
 public:
  // Of one channel, or of several that are sends. `cards` has each rank's, and must outlive it.
  ChannelTraffic(const Wiring& wiring, const Team& team, std::span<const int> channels, TrafficPattern pattern,
                 std::span<const int> cards);

  // Those that leave a link domain.
  std::vector<fabric::Edge> edges() const;
  // On an edge whose share is 1.
  double bytes_of(const Instruction& message) const;

 private:
  TrafficPattern pattern_;
  std::span<const int> cards_;
  // By member, in the order of their ranks.
  std::vector<int> ranks_;
  std::vector<std::int32_t> domains_;
  std::vector<int> next_ranks_;  // -1 inside the domain
  int least_in_a_domain_ = 1;
};

}  // namespace ranksweep::timeline
