#pragma once

#include <algorithm>
#include <bit>
#include <string>
#include <vector>

#include "core/hardware/device.hpp"

namespace ranksweep::hardware {

inline constexpr int kMostPools = 8;

// All that the time of a collective may depend on in a pool's network, beside the links that its group crosses.
struct NetworkRates {
  double card = 0;  // bytes a second for each GPU, in each direction
  double oversubscription = 1;

  bool operator==(const NetworkRates&) const = default;
};

// GPUs of one kind. Ranks fill its nodes in order, so the last node may be partly filled.
struct Pool {
  Device device;
  int gpus = 0;
  int gpus_per_node = 8;
  int link_domain = 0;               // GPUs that the device's link joins, as 72 in an NVL72 rack; 0: one node
  double network = 0;                // bytes a second for each GPU, in each direction
  double oversubscription = 1;       // a leaf switch's rate to its GPUs over its rate to the spine
  int gpus_per_leaf = 0;             // 0: all traffic between link domains crosses the spine
  double price = kUnknown;           // for a GPU-hour
  double host_link = 32e9;           // bytes a second between a GPU and its host, in each direction
  double host_memory = 1024 * kGiB;  // of a node
  double host_bandwidth = 300e9;     // of that memory

  NetworkRates network_rates() const { return {network, oversubscription}; }
  int domain_size() const { return link_domain > 0 ? link_domain : gpus_per_node; }
  int gpus_on_host() const { return std::min(gpus, gpus_per_node); }
  int leaf_size() const { return std::max(gpus_per_leaf, domain_size()); }
};

// The GPUs that a job takes in each rack. Unless it fills its racks, it takes a power of two, so that the edge of a
// rack cuts no group of ranks.
inline int gpus_taken_of_rack(int rack, int gpus, int gpus_per_node) {
  const int taken = static_cast<int>(std::bit_floor(static_cast<unsigned>(rack)));
  return rack == 0 || gpus <= rack || gpus % rack == 0 || taken % gpus_per_node != 0 ? rack : taken;
}

struct Cluster {
  std::string name;
  std::vector<Pool> pools;  // 1 to kMostPools
  double pool_link = 0;     // bytes a second for each GPU between pools; 0: the slower of their networks

  int gpus() const {
    int sum = 0;
    for (const Pool& pool : pools) sum += pool.gpus;
    return sum;
  }
  bool is_mixed() const { return pools.size() > 1; }
  double link_between(const Pool& one, const Pool& other) const {
    return pool_link > 0 ? pool_link : std::min(one.network, other.network);
  }
};

}  // namespace ranksweep::hardware
