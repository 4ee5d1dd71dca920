// Whom a member of a collective exchanges its bytes with.
#pragma once

#include <vector>

#include "core/timeline/tables.hpp"

namespace ranksweep::store {

// The `part`th of `parts` whole shares that add up to `bytes`.
constexpr std::int64_t even_share(std::int64_t bytes, std::int64_t parts, std::int64_t part) {
  return bytes / parts + (part < bytes % parts ? 1 : 0);
}

struct PeerShare {
  int peer = 0;
  std::int64_t sent = 0;
  std::int64_t received = 0;
};

// Whether the all-to-all in `row` has rows in the peer_bytes table.
bool is_uneven(const timeline::StepEvents& events, std::size_t row);

// For the all-to-all in `row`: every other member, from the rank's next one round. `sent` adds up to its wire_bytes.
void all_to_all_shares(const timeline::StepEvents& events, std::size_t row, const std::vector<int>& members,
                       std::vector<PeerShare>& shares);

}  // namespace ranksweep::store
