#include "core/training/buckets.hpp"

#include <cmath>
#include <numeric>

namespace ranksweep::training {

BucketRule::Equal BucketRule::equal_buckets(double elements, int vpp, double embedding) const {
  Equal buckets{.count = 1.0 * vpp, .last_share = 1.0 / vpp};
  if (!by_size_ || embedding == 0) return buckets;
  buckets.count += std::floor(elements / vpp / closes_at_);
  buckets.last_share = std::min(buckets.last_share, std::max(closes_at_, embedding) / elements);
  return buckets;
}

void BucketRule::cut_chunk(const std::vector<Weight>& weights, bool is_first_chunk, parallel::Group group, int members,
                           std::vector<Bucket>& buckets) const {
  constexpr std::int64_t kTensorAlignment = 64;
  constexpr int kBucketAlignment = 128;
  std::int64_t elements = 0;
  const auto close = [&] {
    if (padded_) elements = round_up<std::int64_t>(elements, std::lcm(members, kBucketAlignment));
    if (elements > 0) buckets.push_back({group, elements});
    elements = 0;
  };
  for (std::size_t left = weights.size(); left-- > 0;) {
    const Weight& weight = weights[left];
    if ((weight.tensor.sharding == layers::Sharding::expert) != (group == parallel::Group::expert_dp)) continue;
    // Both copies of a tied table must be sharded alike.
    const bool stands_alone = padded_ && weight.is_tied;
    if (stands_alone) close();
    if (padded_) elements = round_up(elements, kTensorAlignment);
    elements += weight.tensor.elements;
    if (stands_alone || (by_size_ && is_first_chunk && elements >= closes_at_)) close();
  }
  close();
}

BucketTraffic bucket_traffic(const GridRoutes::OfPool& routes, kernels::Collective collective,
                             const parallel::ParameterCounts& parameters, double element_bytes,
                             const BucketRule::Equal& buckets) {
  BucketTraffic traffic{.collective = collective, .element_bytes = element_bytes};
  if (element_bytes == 0) return traffic;
  double inter_node = 0;
  for (const auto& [route, elements] :
       {std::pair(&routes.dp, parameters.dense), std::pair(&routes.expert_dp, parameters.expert)}) {
    if (elements == 0) continue;
    const kernels::Transfer each = route->transfer(collective, elements * element_bytes / buckets.count);
    traffic.transfer.seconds += buckets.count * each.seconds;
    traffic.transfer.wire_bytes += buckets.count * each.wire_bytes;
    traffic.transfer.network_bytes += buckets.count * each.network_bytes;
    if (route->uses_network()) inter_node += buckets.count * each.seconds;
  }
  traffic.hideable = traffic.transfer.seconds * (1 - buckets.last_share);
  traffic.inter_node_share = inter_node > 0 ? inter_node / traffic.transfer.seconds : 0;
  return traffic;
}

}  // namespace ranksweep::training
