// Profile files, which `calibrate` writes and --profile reads:
//
//   devices:
//     hopper: {gemm_efficiency: 0.7}      # an architecture or a device's name
//   stacks:
//     megatron-core: {kernel_launch_us: 8}
//   errors:
//     - {device: h100-sxm, stack: megatron-core, runs: 120, mean_error: 0.041}
//
// record_section.hpp has `runs` and `ranges`.
#pragma once

#include <string>

#include "core/hardware/profile.hpp"

namespace ranksweep::spec {

// Throws InputError for a constant that is unknown or outside its bounds.
hardware::Profile read_profile(const std::string& path);

// YAML that reads back as exactly this profile, with each constant's meaning in a comment.
std::string profile_text(const hardware::Profile& profile);

}  // namespace ranksweep::spec
