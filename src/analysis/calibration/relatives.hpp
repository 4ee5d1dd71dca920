// Constants for the catalogue's devices that have no runs, from their relatives that have.
#pragma once

#include <set>

#include "core/hardware/profile.hpp"

namespace ranksweep::calibration {

using DeviceNames = std::set<std::string>;

// AMD's newer architectures run the same libraries, so where they have no timings they take those of its oldest that
// has.
void share_amd_timings(hardware::Profile& profile);

// Power limits the rate of arithmetic, so a device with more watts for each FLOP of its peak than its timed relatives
// reaches more of that peak.
void start_from_timed_relatives(const DeviceNames& timed, const DeviceNames& devices, hardware::Profile& profile);

// The same for the devices without runs. An AMD architecture without any starts from the oldest that has some.
void extend_to_catalogue(const DeviceNames& measured, hardware::Profile& profile);

}  // namespace ranksweep::calibration
