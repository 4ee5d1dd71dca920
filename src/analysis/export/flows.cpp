#include "analysis/export/flows.hpp"

#include <algorithm>
#include <bit>

#include "core/timeline/rings.hpp"

namespace ranksweep::exports {
namespace {

// An all-reduce of a few numbers cannot be cut into a piece for each member.
constexpr std::int64_t kMostScalarBytes = 64;

}  // namespace

const std::vector<Flow>& FlowExpander::expand(const timeline::StepEvents& events, std::size_t row,
                                              const std::vector<int>& members) {
  const timeline::MessageRows& messages = events.messages;
  const std::int64_t size = std::ssize(members);
  const std::int64_t own = std::ranges::lower_bound(members, messages.src_rank[row]) - members.begin();
  const auto ahead = [&](std::int64_t places) { return members[(own + size + places) % size]; };
  const std::int64_t bytes = messages.wire_bytes[row];
  const std::int64_t start = messages.start_ns[row];
  const std::int64_t duration = messages.duration_ns[row];
  const int next = messages.dst_rank[row];
  flows_.clear();

  const kernels::Collective collective = messages.collective_type[row];
  if (collective == kernels::Collective::p2p) {
    const int from = messages.group[row] == parallel::Group::pp ? -1 : ahead(next == ahead(1) ? -1 : 1);
    flows_.push_back({next, bytes, from, bytes, start, duration});
  } else if (collective == kernels::Collective::broadcast) {
    flows_.push_back(
        {own + 1 < size ? next : -1, bytes, own > 0 ? ahead(-1) : -1, messages.size_bytes[row], start, duration, true});
  } else if (collective == kernels::Collective::all_to_all) {
    store::all_to_all_shares(events, row, members, shares_);
    for (std::size_t round = 0; round < shares_.size(); ++round) {
      const store::PeerShare& behind = shares_[shares_.size() - 1 - round];
      flows_.push_back({shares_[round].peer, shares_[round].sent, behind.peer, behind.received, start, duration});
    }
  } else {
    const std::int64_t ring_rounds = (collective == kernels::Collective::all_reduce ? 2 : 1) * (size - 1);
    if (messages.size_bytes[row] > kMostScalarBytes && bytes >= ring_rounds) {
      add_rings(messages, row, members, own, ring_rounds);
      return flows_;
    }
    // Rounds at doubling distances (Hensgen, Finkel and Manber, 1988).
    const auto rounds = static_cast<std::int64_t>(std::bit_width(members.size() - 1));
    for (std::int64_t round = 0, at = start; round < rounds; ++round) {
      const std::int64_t distance = std::int64_t{1} << round;
      const std::int64_t share = store::even_share(bytes, rounds, round);
      flows_.push_back(
          {ahead(distance), share, ahead(-distance), share, at, store::even_share(duration, rounds, round)});
      at += flows_.back().duration_ns;
    }
  }
  return flows_;
}

void FlowExpander::add_rings(const timeline::MessageRows& messages, std::size_t row, const std::vector<int>& members,
                             std::int64_t own, std::int64_t rounds) {
  const std::int64_t bytes = messages.wire_bytes[row];
  // Too few bytes would leave a ring none.
  const timeline::Rings rings(members, own, ranks_.link_domain, bytes / rounds < std::ssize(members));
  for (std::int64_t round = 0, at = messages.start_ns[row]; round < rounds; ++round) {
    const std::int64_t share = store::even_share(bytes, rounds, round);
    const std::int64_t duration = store::even_share(messages.duration_ns[row], rounds, round);
    const std::size_t first = flows_.size();
    for (const timeline::Rings::Hop& hop : {rings.inside_domain(share), rings.across_domains(share)}) {
      if (hop.to >= 0 || hop.from >= 0)
        flows_.push_back({hop.to, hop.sent, hop.from, hop.received, at, duration, false, flows_.size() > first});
    }
    at += duration;
  }
}

}  // namespace ranksweep::exports
