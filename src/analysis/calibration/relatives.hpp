// Constants for the catalogue's devices that have no runs, from their relatives that have.
#pragma once

#include "core/hardware/profile.hpp"

namespace ranksweep::calibration {

// AMD's newer architectures run the same libraries, so where they have no timings they take those of its oldest that
// has.
void share_amd_timings(hardware::Profile& profile);

// Power limits the rate of arithmetic, so a device with more watts for each FLOP of its peak than its measured
// relatives reaches more of that peak. An AMD architecture without runs starts from the oldest that has some.
void extend_to_catalogue(hardware::Profile& profile);

}  // namespace ranksweep::calibration
