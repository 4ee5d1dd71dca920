#include "analysis/calibration/relatives.hpp"

#include <cmath>

#include "io/spec/catalogue.hpp"

namespace ranksweep::calibration {
namespace {

using hardware::Profile;

struct Efficiency {
  const char* name;
  double most;  // that a kernel reaches where power is no limit
  bool is_of_attention;
};
constexpr Efficiency kEfficiencies[] = {
    {"gemm_efficiency", 0.9, false}, {"gemm8_efficiency", 0.85, false}, {"attention_efficiency", 0.75, true}};
// A smaller change is left to the architecture's value.
constexpr double kLeastChange = 0.02;

double log_watts_per_flop(const hardware::Device& device) {
  return std::log(device.power / device.peak_for(hardware::Dtype::fp16));
}

// The mean over those of the architecture's devices that have runs; unknown without any.
double measured_log_watts(const Profile& profile, const std::string& architecture) {
  double sum = 0;
  int count = 0;
  for (const spec::CatalogueDevice& entry : spec::catalogue_devices()) {
    const hardware::Device& device = entry.pool.device;
    if (device.architecture != architecture || !profile.devices.contains(device.name)) continue;
    sum += log_watts_per_flop(device);
    ++count;
  }
  return count > 0 ? sum / count : kUnknown;
}

}  // namespace

void share_amd_timings(Profile& profile) {
  const auto oldest = profile.devices.lower_bound("cdna");
  for (auto newer = oldest; newer != profile.devices.end() && newer->first.starts_with("cdna"); ++newer) {
    for (const auto& [name, value] : oldest->second) {
      // A best-case timing tells the share of the peak, and nothing of the shape of the curve.
      if (name != "gemm_efficiency" && name != "gemm8_efficiency") newer->second[name] = value;
    }
  }
}

void extend_to_catalogue(Profile& profile) {
  const Profile measured = profile;
  const auto oldest_amd = measured.devices.lower_bound("cdna");
  for (const spec::CatalogueDevice& entry : spec::catalogue_devices()) {
    const hardware::Device& device = entry.pool.device;
    auto relatives = measured.devices.find(device.architecture);
    const bool borrows = relatives == measured.devices.end() && device.vendor() == hardware::Vendor::amd &&
                         oldest_amd != measured.devices.end() && oldest_amd->first.starts_with("cdna");
    if (borrows) {
      relatives = oldest_amd;
      profile.devices[device.architecture] = relatives->second;
    }
    if (relatives == measured.devices.end() || measured.devices.contains(device.name)) continue;
    const Profile::Values& values = relatives->second;
    const auto exponent = values.find("power_exponent");
    const double gain =
        std::exp((log_watts_per_flop(device) - measured_log_watts(measured, relatives->first)) *
                 (exponent != values.end() ? exponent->second : hardware::DeviceProfile{}.power_exponent));
    if (std::isnan(gain) || std::abs(gain - 1) < kLeastChange) continue;
    for (const Efficiency& efficiency : kEfficiencies) {
      // On an older architecture it is the kernel that holds attention back.
      const auto value = values.find(efficiency.name);
      if (value == values.end() || (borrows && efficiency.is_of_attention)) continue;
      profile.devices[device.name][efficiency.name] =
          std::round(1000 * std::min(efficiency.most, gain * value->second)) / 1000;
    }
  }
}

}  // namespace ranksweep::calibration
