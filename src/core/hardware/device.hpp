#pragma once

#include <array>
#include <string>

#include "core/base/arithmetic.hpp"
#include "core/base/enum_names.hpp"
#include "core/hardware/dtype.hpp"
#include "core/hardware/profile.hpp"

namespace ranksweep::hardware {

// How the GPUs of one node reach each other.
enum class LinkKind : std::uint8_t {
  switched,  // any pair gets the whole rate
  mesh,      // the rate is a sum over point-to-point links, so a small group gets less
  pcie,      // traffic goes through the host, which the GPUs share
};
constexpr std::array<std::string_view, 3> names_of(LinkKind /*tag*/) { return {"switched", "mesh", "pcie"}; }

enum class Vendor : std::uint8_t { nvidia, amd };

// All that the time of a kernel or a collective may depend on in a device. Those times are cached on it.
struct DeviceRates {
  int cores = 0;  // 0: unknown
  double memory_bandwidth = 0;
  std::array<double, kCountOf<Dtype>> peak{};  // dense FLOP/s; 0 where the device lacks the dtype
  double link = 0;                             // to the other GPUs of its node, bytes a second in each direction
  LinkKind link_kind = LinkKind::switched;
  int link_peers = 7;      // in a mesh, the GPUs that `link` is summed over
  double power_limit = 1;  // the share of its rated power that it may draw
  DeviceProfile profile;

  double peak_for(Dtype dtype) const { return peak[index_of(dtype)]; }

  // The tensor cores that have FP4 also apply block scales themselves, and read a narrow operand in either order.
  bool has_microscaling() const { return peak_for(Dtype::fp4) > 0; }
  // Flash attention and grouped GEMMs came with bf16.
  bool is_ampere_or_later() const { return peak_for(Dtype::bf16) > 0; }
  bool operator==(const DeviceRates&) const = default;
};

struct Device : DeviceRates {
  std::string name;
  std::string architecture;  // ampere, hopper, blackwell and so on; devices of one share their fitted constants
  double memory = 0;         // nominal bytes
  double usable_memory = 0;  // what the driver leaves
  double power = kUnknown;
  std::array<Evidence, kCountOf<Stack>> evidence{};

  // A device that is not AMD's is taken to use NVIDIA's libraries.
  Vendor vendor() const {
    return architecture.starts_with("cdna") || architecture.starts_with("rdna") ? Vendor::amd : Vendor::nvidia;
  }
};

}  // namespace ranksweep::hardware
