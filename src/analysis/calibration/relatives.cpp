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

// The mean over those of the architecture's devices that are measured; unknown without any.
double measured_log_watts(const DeviceNames& measured, const std::string& architecture) {
  double sum = 0;
  int count = 0;
  for (const spec::CatalogueDevice& entry : spec::catalogue_devices()) {
    const hardware::Device& device = entry.pool.device;
    if (device.architecture != architecture || !measured.contains(device.name)) continue;
    sum += log_watts_per_flop(device);
    ++count;
  }
  return count > 0 ? sum / count : kUnknown;
}

// Gives the device the efficiencies of `architecture`, scaled by its power against that of the measured ones.
void follow_power(const hardware::Device& device, const std::string& architecture, const DeviceNames& measured,
                  Profile& profile) {
  const Profile::Values values = profile.devices.at(architecture);
  const auto exponent = values.find("power_exponent");
  const double gain =
      std::exp((log_watts_per_flop(device) - measured_log_watts(measured, architecture)) *
               (exponent != values.end() ? exponent->second : hardware::DeviceProfile{}.power_exponent));
  if (std::isnan(gain) || std::abs(gain - 1) < kLeastChange) return;
  for (const Efficiency& efficiency : kEfficiencies) {
    // On an older architecture it is the kernel that holds attention back.
    const auto value = values.find(efficiency.name);
    if (value == values.end() || (architecture != device.architecture && efficiency.is_of_attention)) continue;
    profile.devices[device.name][efficiency.name] =
        std::round(1000 * std::min(efficiency.most, gain * value->second)) / 1000;
  }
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

void start_from_timed_relatives(const DeviceNames& timed, const DeviceNames& devices, Profile& profile) {
  for (const spec::CatalogueDevice& entry : spec::catalogue_devices()) {
    const hardware::Device& device = entry.pool.device;
    if (devices.contains(device.name) && profile.devices.contains(device.architecture))
      follow_power(device, device.architecture, timed, profile);
  }
}

void extend_to_catalogue(const DeviceNames& measured, Profile& profile) {
  const Profile fitted = profile;
  const auto oldest_amd = fitted.devices.lower_bound("cdna");
  for (const spec::CatalogueDevice& entry : spec::catalogue_devices()) {
    const hardware::Device& device = entry.pool.device;
    auto relatives = fitted.devices.find(device.architecture);
    if (relatives == fitted.devices.end() && device.vendor() == hardware::Vendor::amd &&
        oldest_amd != fitted.devices.end() && oldest_amd->first.starts_with("cdna")) {
      relatives = oldest_amd;
      profile.devices[device.architecture] = relatives->second;
    }
    if (relatives != fitted.devices.end() && !measured.contains(device.name))
      follow_power(device, relatives->first, measured, profile);
  }
}

}  // namespace ranksweep::calibration
