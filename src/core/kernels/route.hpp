// The time of a collective on the links that its group crosses.
#pragma once

#include "core/kernels/activity.hpp"
#include "core/parallel/spans.hpp"

namespace ranksweep::kernels {

// The switch sums an all-reduce only when that beats a ring, which takes more than four GPUs.
inline constexpr int kLargestRingOnlyGroup = 4;

struct Transfer {
  double seconds = 0;
  double wire_bytes = 0;
  double network_bytes = 0;  // see Activity
};

// The GPUs and the link domains that hold a token's experts, on average, with its own.
struct Fanout {
  double gpus = 1;
  double domains = 1;
};

class Route {
 public:
  Route() = default;
  // The shares are those of the benchmark rates that are reached.
  Route(const hardware::DeviceRates& device, const hardware::NetworkRates& network, parallel::Span span,
        double link_share, double card_share);
  Route(const hardware::DeviceRates& device, const hardware::NetworkRates& network, parallel::Span span,
        double rate_share)
      : Route(device, network, span, rate_share, rate_share) {}
  Route(const hardware::Pool& pool, parallel::Span span, double rate_share)
      : Route(pool.device, pool.network_rates(), span, rate_share) {}
  // Two GPUs, one hop apart. `other` is the second one's pool.
  static Route between(const hardware::Cluster& cluster, const hardware::Pool& pool, const hardware::Pool& other,
                       parallel::Hop hop, double rate_share);
  // One group over several pools, each with its own span.
  static Route across_pools(const hardware::Cluster& cluster, const std::vector<parallel::Span>& spans,
                            double rate_share);

  int members() const { return members_; }
  int domains() const { return domains_; }
  bool uses_network() const { return network_share_ > 0; }
  // `bytes` is the whole tensor, or what one rank supplies to an all-to-all or a p2p.
  Transfer transfer(Collective collective, double bytes) const;
  // An all-to-all of `bytes` of tokens, each of which goes once to each domain and from there once to each GPU. The
  // multiprocessors that copy them move at most `most_rate` bytes a second.
  Transfer dispatch(double bytes, Fanout fanout, double most_rate, const hardware::DeviceProfile& profile) const;

 private:
  int members_ = 1;
  int domains_ = 1;
  double others_ = 0;         // (members - 1) / members
  double network_share_ = 0;  // of a ring's traffic
  double remote_share_ = 0;   // of an all-to-all's
  // Seconds for each byte that a member sends.
  double ring_byte_time_ = 0;
  double reduce_byte_time_ = 0;
  double exchange_byte_time_ = 0;
  double send_byte_time_ = 0;
  double link_byte_time_ = 0;
  double card_byte_time_ = 0;
  // Seconds.
  double start_latency_ = 0;
  double hop_latency_ = 0;
  double ring_latency_ = 0;
  double tree_latency_ = 0;
  double ramp_ = 0;
};

using Routes = std::array<Route, kCountOf<parallel::Group>>;

}  // namespace ranksweep::kernels
