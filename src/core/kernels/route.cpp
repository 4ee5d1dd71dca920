#include "core/kernels/route.hpp"

#include <bit>
#include <cmath>

namespace ranksweep::kernels {
namespace {

// A double binary tree moves the same bytes as a ring, but keeps the links less evenly busy.
constexpr double kTreeSlowdown = 1.25;
// Through the host, a byte crosses PCIe twice, and pairs of GPUs share an uplink.
constexpr double kPcieShare = 0.5;

// Bytes a second that each of `peers` GPUs gets from the device's link.
double link_rate(const hardware::DeviceRates& device, int peers) {
  const double rate = device.link * device.profile.link_efficiency;
  if (device.link_kind == hardware::LinkKind::mesh) return rate * std::min(1.0, (peers - 1.0) / device.link_peers);
  return device.link_kind == hardware::LinkKind::pcie ? rate * kPcieShare : rate;
}

}  // namespace

Route::Route(const hardware::DeviceRates& device, const hardware::NetworkRates& network, parallel::Span span,
             double link_share, double card_share)
    : members_(span.members) {
  if (members_ == 1) return;
  const hardware::DeviceProfile& profile = device.profile;
  const int local = span.per_domain;
  const int domains = ceil_div(members_, local);
  domains_ = domains;
  const double peer_share = 1.0 / (members_ - 1);
  others_ = (members_ - 1.0) / members_;
  start_latency_ = profile.link_latency_us * kMicrosecond;
  ramp_ = profile.link_ramp_us * kMicrosecond;
  hop_latency_ = (domains > 1 ? profile.network_hop_us : profile.link_hop_us) * kMicrosecond;
  ring_latency_ = (members_ - domains) * profile.link_hop_us * kMicrosecond + (domains - 1) * hop_latency_;
  tree_latency_ = (local - 1) * profile.link_hop_us * kMicrosecond +
                  std::bit_width(static_cast<unsigned>(domains - 1)) * hop_latency_;

  if (local > 1) {
    const bool switched = device.link_kind == hardware::LinkKind::switched;
    const double byte_time = 1 / (link_rate(device, local) * link_share);
    // Few GPUs run few channels. An all-reduce loses half as much, since it has twice the steps to overlap.
    const double loss = switched ? (1 - profile.pair_efficiency) * 4 / (1.0 * local * local) : 0;
    const bool in_switch = switched && local > kLargestRingOnlyGroup;
    link_byte_time_ = ring_byte_time_ = byte_time / (1 - loss);
    reduce_byte_time_ = byte_time / ((1 - loss / 2) * (in_switch ? profile.switch_reduction : 1));
    exchange_byte_time_ = ring_byte_time_ * (local - 1) * peer_share;
    send_byte_time_ =
        device.link_kind == hardware::LinkKind::mesh ? 1 / (link_rate(device, 2) * link_share) : ring_byte_time_;
  }
  if (domains > 1) {
    // NCCL runs a ring through each member's network card, so a domain's members pool theirs.
    const double card_byte_time = 1 / (network.card * profile.network_efficiency * card_share);
    const double spine_byte_time = span.per_leaf < members_ ? card_byte_time * network.oversubscription : 0;
    const double crossing_byte_time = std::max(card_byte_time / local, spine_byte_time / span.per_leaf);
    card_byte_time_ = std::max(card_byte_time, spine_byte_time * (members_ - span.per_leaf) / (members_ - local));
    network_share_ = 1.0 / local;
    remote_share_ = (members_ - local) * peer_share;
    ring_byte_time_ = std::max(ring_byte_time_, crossing_byte_time);
    reduce_byte_time_ = std::max(reduce_byte_time_, crossing_byte_time);
    send_byte_time_ = std::max(send_byte_time_, crossing_byte_time);
    exchange_byte_time_ = std::max({exchange_byte_time_, card_byte_time * remote_share_,
                                    spine_byte_time * (members_ - span.per_leaf) * peer_share});
  }
}

Route Route::between(const hardware::Cluster& cluster, const hardware::Pool& pool, const hardware::Pool& other,
                     parallel::Hop hop, double rate_share) {
  if (hop != parallel::Hop::pools) {
    const parallel::Span pair{.members = 2,
                              .per_domain = hop == parallel::Hop::domain ? 2 : 1,
                              .per_leaf = hop == parallel::Hop::spine ? 1 : 2};
    return {pool, pair, rate_share};
  }
  // Both ends must agree on the time, so the one whose network reaches less of its rate decides.
  const auto reach = [](const hardware::Pool& end) {
    return std::pair(end.device.profile.network_efficiency, -end.device.profile.network_hop_us);
  };
  const hardware::Pool& slower = reach(other) < reach(pool) ? other : pool;
  const hardware::NetworkRates link{.card = cluster.link_between(pool, other),
                                    .oversubscription = slower.oversubscription};
  return {slower.device, link, {.members = 2, .per_domain = 1, .per_leaf = 2}, rate_share};
}

Route Route::across_pools(const hardware::Cluster& cluster, const std::vector<parallel::Span>& spans,
                          double rate_share) {
  int members = 0;
  double link = cluster.pool_link > 0 ? cluster.pool_link : cluster.pools[0].network;
  for (std::size_t index = 0; index < spans.size(); ++index) {
    members += spans[index].members;
    link = std::min(link, cluster.pools[index].network);
  }
  Route slowest;
  for (std::size_t index = 0; index < spans.size(); ++index) {
    const hardware::Pool& pool = cluster.pools[index];
    parallel::Span span = spans[index];
    span.members = members;
    const Route route(pool.device, {.card = link, .oversubscription = pool.oversubscription}, span, rate_share);
    if (route.ring_byte_time_ > slowest.ring_byte_time_) slowest = route;
  }
  return slowest;
}

// A ring sends (n - 1) / n of the tensor from each of its n members, and an all-reduce does so twice (Patarasuk and
// Yuan, 2009). NCCL takes a double binary tree where its fewer hops make up for its lower rate.
Transfer Route::transfer(Collective collective, double bytes) const {
  if (members_ == 1) return {};
  // A pipeline of chunks pays a latency for each chunk and the fill of one, which at the best chunk size costs the
  // geometric mean of the transfer time and a fixed time.
  const auto streamed = [this](double seconds) { return start_latency_ + seconds + std::sqrt(seconds * ramp_); };
  const double wire = bytes * others_;
  switch (collective) {
    case Collective::all_reduce: {
      const double flow = 2 * wire * reduce_byte_time_;
      const double hops = std::min(2 * ring_latency_, 2 * tree_latency_ + (kTreeSlowdown - 1) * flow);
      return {streamed(flow) + hops, 2 * wire, 2 * wire * network_share_};
    }
    case Collective::all_to_all:
      return {streamed(wire * exchange_byte_time_) + ring_latency_, wire, wire * remote_share_};
    case Collective::broadcast: return {streamed(bytes * ring_byte_time_) + ring_latency_, wire, wire * network_share_};
    case Collective::p2p: return {streamed(bytes * send_byte_time_) + hop_latency_, bytes, bytes * network_share_};
    default: return {streamed(wire * ring_byte_time_) + ring_latency_, wire, wire * network_share_};
  }
}

// DeepEP and HybridEP cross the network and forward inside the domain at once. First the ranks trade their counts.
Transfer Route::dispatch(double bytes, Fanout fanout, double most_rate, const hardware::DeviceProfile& profile) const {
  if (members_ == 1) return {};
  const double on_link = bytes * fanout.gpus * (1 - 1.0 * domains_ / members_);
  const double on_network = bytes * fanout.domains * (1 - 1.0 / domains_);
  const double flow = std::max(on_link * std::max(link_byte_time_ / profile.dispatch_link_share, 1 / most_rate),
                               on_network * card_byte_time_ / profile.dispatch_network_share);
  return {2 * (start_latency_ + hop_latency_) + flow, std::max(on_network, bytes * fanout.gpus * others_), on_network};
}

}  // namespace ranksweep::kernels
