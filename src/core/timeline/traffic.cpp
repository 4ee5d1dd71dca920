#include "core/timeline/traffic.hpp"

#include <numeric>

#include "core/timeline/rings.hpp"

namespace ranksweep::timeline {

TrafficPattern pattern_of(kernels::Collective collective) {
  if (collective == kernels::Collective::all_to_all) return TrafficPattern::all_to_all;
  return collective >= kernels::Collective::broadcast ? TrafficPattern::neighbours : TrafficPattern::rings;
}

ChannelTraffic::ChannelTraffic(const Wiring& wiring, const Team& team, std::span<const int> channels,
                               TrafficPattern pattern, std::span<const int> cards)
    : pattern_(pattern), cards_(cards) {
  for (const int channel : channels) {
    for (std::size_t member = channel - team.first_channel; member < team.slots.size(); member += team.channels)
      ranks_.push_back(wiring.slot_ranks[team.slots[member]]);
  }
  for (const int rank : ranks_) {
    domains_.push_back(wiring.grid.place(rank).domain);
    const int next = wiring.membership(rank, index_of(team.stream)).dst_rank;
    // A broadcast ends at the last member, where the sends of a ring or a pipeline go round.
    const bool sends = next > rank || team.stream >= Stream::ring_forward;
    next_ranks_.push_back(sends && wiring.grid.place(next).domain != domains_.back() ? next : -1);
  }
  least_in_a_domain_ = static_cast<int>(ranks_.size());
  for (auto first = domains_.begin(); first != domains_.end();) {
    const auto end = std::upper_bound(first, domains_.end(), *first);
    least_in_a_domain_ = std::min(least_in_a_domain_, static_cast<int>(end - first));
    first = end;
  }
}

std::vector<fabric::Edge> ChannelTraffic::edges() const {
  std::vector<int> members(ranks_.size());
  std::iota(members.begin(), members.end(), 0);
  std::vector<fabric::Edge> edges;
  for (const int member : members) {
    const int card = cards_[ranks_[member]];
    if (pattern_ == TrafficPattern::neighbours) {
      if (next_ranks_[member] >= 0) edges.push_back({card, cards_[next_ranks_[member]]});
    } else if (pattern_ == TrafficPattern::rings) {
      const int next = Rings(members, member, domains_, false).across_domains(1).to;
      if (next >= 0) edges.push_back({card, cards_[ranks_[next]]});
    } else {
      const double share = 1.0 / static_cast<double>(std::ssize(members) - least_in_a_domain_);
      for (const int peer : members) {
        if (domains_[peer] != domains_[member]) edges.push_back({card, cards_[ranks_[peer]], share});
      }
    }
  }
  return edges;
}

double ChannelTraffic::bytes_of(const Instruction& message) const {
  if (pattern_ == TrafficPattern::neighbours) return message.size_bytes;
  return pattern_ == TrafficPattern::rings ? message.wire_bytes / least_in_a_domain_ : message.network_bytes;
}

}  // namespace ranksweep::timeline
