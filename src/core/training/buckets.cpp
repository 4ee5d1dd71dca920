#include "core/training/buckets.hpp"

#include <cmath>
#include <numeric>

namespace ranksweep::training {

BucketRule::Equal BucketRule::equal_buckets(double elements, int vpp, double embedding) const {
  Equal buckets{.count = 1.0 * vpp, .last_share = 1.0 / vpp};
  if (!by_size_ || embedding == 0 || elements == 0) return buckets;
  buckets.count += std::floor(elements / vpp / closes_at_);
  buckets.last_share = std::min(buckets.last_share, std::max(closes_at_, embedding) / elements);
  return buckets;
}

void BucketRule::cut_chunk(const std::vector<Weight>& weights, bool is_first_chunk, bool of_experts, int members,
                           std::vector<Bucket>& buckets) const {
  constexpr std::int64_t kTensorAlignment = 64;
  constexpr int kBucketAlignment = 128;
  std::int64_t elements = 0;
  WeightPlace first;
  const auto close = [&] {
    if (padded_) elements = round_up<std::int64_t>(elements, std::lcm(members, kBucketAlignment));
    if (elements > 0) buckets.push_back({of_experts, elements, first});
    elements = 0;
  };
  for (std::size_t left = weights.size(); left-- > 0;) {
    const Weight& weight = weights[left];
    if (weight.of_experts != of_experts) continue;
    // Both copies of a tied table must be sharded alike.
    const bool stands_alone = padded_ && weight.is_tied;
    if (stands_alone) close();
    if (padded_) elements = round_up(elements, kTensorAlignment);
    elements += weight.elements;
    first = weight.place;
    if (stands_alone || (by_size_ && is_first_chunk && elements >= closes_at_)) close();
  }
  close();
}

void BucketTraffic::time(const StateRoutes& routes, const parallel::DenseAndExpert& elements,
                         const BucketRule::Equal& buckets) {
  double inter_node = 0;
  const auto send = [&](const kernels::Route& route, kernels::Collective kind, double bytes) {
    if (bytes == 0) return;
    const kernels::Transfer each = route.transfer(kind, bytes / buckets.count);
    transfer.seconds += buckets.count * each.seconds;
    transfer.wire_bytes += buckets.count * each.wire_bytes;
    transfer.network_bytes += buckets.count * each.network_bytes;
    if (route.uses_network()) inter_node += buckets.count * each.seconds;
  };
  for (const auto& [route, count] :
       {std::pair(&routes.dense, elements.dense), std::pair(&routes.expert, elements.expert)}) {
    send(*route, collective, count * element_bytes);
    if (shard_sum_bytes > 0)
      send(routes.replica, kernels::Collective::all_reduce, count * shard_sum_bytes / route->members());
  }
  hideable = transfer.seconds * (1 - buckets.last_share);
  inter_node_share = inter_node > 0 ? inter_node / transfer.seconds : 0;
}

}  // namespace ranksweep::training
