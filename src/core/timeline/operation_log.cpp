#include "core/timeline/operation_log.hpp"

namespace ranksweep::timeline {

OperationLog empty_log(const Wiring& wiring, int steps, std::span<const int> ranks) {
  OperationLog log{.ranks = {ranks.begin(), ranks.end()}};
  log.begins.assign(ranks.size() * steps, kNever);
  log.channels.resize(wiring.channels.size());
  for (const int rank : ranks) {
    for (std::size_t stream = 0; stream < kStreamCount; ++stream) {
      const int channel = wiring.membership(rank, stream).channel;
      if (channel >= 0)
        log.channels[channel].reserve(static_cast<std::size_t>(wiring.channels[channel].operations) * steps);
    }
  }
  return log;
}

double log_bytes(const Wiring& wiring, int steps, std::span<const int> ranks) {
  const OperationLog log = empty_log(wiring, steps, ranks);
  std::size_t bytes = log.begins.size() * sizeof(std::int64_t);
  for (const std::vector<Operation>& channel : log.channels) bytes += channel.capacity() * sizeof(Operation);
  return static_cast<double>(bytes);
}

std::size_t ranks_within(const Wiring& wiring, int steps, std::span<const int> ranks, double bytes) {
  std::vector<bool> kept(wiring.channels.size());
  double used = 0;
  for (std::size_t count = 0; count < ranks.size(); ++count) {
    for (std::size_t stream = 0; stream < kStreamCount; ++stream) {
      const int channel = wiring.membership(ranks[count], stream).channel;
      if (channel < 0 || kept[channel]) continue;
      kept[channel] = true;
      used += 1.0 * sizeof(Operation) * wiring.channels[channel].operations * steps;
    }
    used += 1.0 * sizeof(std::int64_t) * steps;
    // The first rank's neighbours share most of its channels, so they are worth keeping at any size.
    if (count == 0) bytes = std::max(bytes, 2 * used);
    if (used > bytes) return count;
  }
  return ranks.size();
}

}  // namespace ranksweep::timeline
