#include "io/store/shares.hpp"

#include <algorithm>

namespace ranksweep::store {

bool is_uneven(const timeline::StepEvents& events, std::size_t row) {
  return std::ranges::binary_search(events.peers.op_id, events.messages.op_id[row]);
}

void all_to_all_shares(const timeline::StepEvents& events, std::size_t row, const std::vector<int>& members,
                       std::vector<PeerShare>& shares) {
  shares.clear();
  const timeline::PeerRows& peers = events.peers;
  const auto [first, end] = std::ranges::equal_range(peers.op_id, events.messages.op_id[row]);
  for (auto at = first - peers.op_id.begin(); at < end - peers.op_id.begin(); ++at) {
    shares.push_back({peers.dst_rank[at], peers.size_bytes[at], peers.reverse_bytes[at]});
  }
  if (!shares.empty()) return;
  const std::int64_t size = std::ssize(members);
  const std::int64_t own = std::ranges::lower_bound(members, events.messages.src_rank[row]) - members.begin();
  const std::int64_t bytes = events.messages.wire_bytes[row];
  for (std::int64_t ahead = 1; ahead < size; ++ahead) {
    shares.push_back({members[(own + ahead) % size], even_share(bytes, size - 1, ahead - 1),
                      even_share(bytes, size - 1, size - 1 - ahead)});
  }
}

}  // namespace ranksweep::store
