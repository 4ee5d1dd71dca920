// The key tables of devices and pools.
#pragma once

#include "core/base/keys.hpp"
#include "core/hardware/cluster.hpp"

namespace ranksweep::hardware {

inline constexpr int kMostGpus = 1 << 20;
inline constexpr double kMostBytes = 0x1p50;
inline constexpr double kMostRate = 1e16;
inline constexpr double kMostFlops = 1e20;

const std::vector<Field<Device>>& device_keys();
// The keys under a device's `compute`: its peak for each dtype.
const std::vector<Field<Device>>& peak_keys();
// The keys of a pool but `device` and `gpus`. A device gives them their defaults.
const std::vector<Field<Pool>>& pool_keys();

}  // namespace ranksweep::hardware
