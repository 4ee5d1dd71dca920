// A message as the point-to-point transfers of one of its members.
#pragma once

#include <vector>

#include "io/store/shares.hpp"

namespace ranksweep::exports {

// What the rank sends to one peer and receives from one, in a round. A peer is -1 where there is none.
struct Flow {
  int to = -1;
  std::int64_t sent = 0;
  int from = -1;
  std::int64_t received = 0;
  std::int64_t start_ns = 0;
  std::int64_t duration_ns = 0;
  bool passes_on = false;    // it sends what this round receives, as in a broadcast
  bool joins_round = false;  // of the flow before it
};

// The flows of the message in `row`, in order. What one member sends, its peer receives in the same round, and a
// member's flows add up to its wire_bytes. A pipeline send has no receiving half.
class FlowExpander {
 public:
  explicit FlowExpander(const timeline::RankRows& ranks) : ranks_(ranks) {}

  // The result lasts until the next call.
  const std::vector<Flow>& expand(const timeline::StepEvents& events, std::size_t row, const std::vector<int>& members);

 private:
  void add_rings(const timeline::MessageRows& messages, std::size_t row, const std::vector<int>& members,
                 std::int64_t own, std::int64_t rounds);

  const timeline::RankRows& ranks_;
  std::vector<Flow> flows_;
  std::vector<store::PeerShare> shares_;
};

}  // namespace ranksweep::exports
