// A message as the point-to-point transfers of one of its members.
#pragma once

#include <vector>

#include "io/store/shares.hpp"

namespace ranksweep::exports {

// What the rank sends and receives in one round. A peer is -1 where there is none.
struct Flow {
  int to = -1;
  std::int64_t sent = 0;
  int from = -1;
  std::int64_t received = 0;
  std::int64_t start_ns = 0;
  std::int64_t duration_ns = 0;
  bool passes_on = false;  // it sends what this round receives, as in a broadcast
};

// The flows of the message in `row`, in order. What one member sends, its peer receives in the same round, and a
// member's flows add up to its wire_bytes. A pipeline send has no receiving half.
class FlowExpander {
 public:
  // The result lasts until the next call.
  const std::vector<Flow>& expand(const timeline::StepEvents& events, std::size_t row, const std::vector<int>& members);

 private:
  std::vector<Flow> flows_;
  std::vector<store::PeerShare> shares_;
};

}  // namespace ranksweep::exports
