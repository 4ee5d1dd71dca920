// The `profile:` section, and the profiles that a spec lays over the built-in one.
#pragma once

#include "core/hardware/device.hpp"
#include "io/spec/key.hpp"

namespace ranksweep::spec {

// Each overrides those before it.
class ProfileLayers {
 public:
  ProfileLayers();  // the built-in profile alone

  void add(hardware::Profile profile) { layers_.push_back(std::make_shared<hardware::Profile>(std::move(profile))); }
  // `base` is the catalogue's device that this one was made from, or empty.
  void fit(hardware::Device& device, const std::string& base) const;
  hardware::StackProfile constants_of(hardware::Stack stack) const;
  Month software_date() const;

 private:
  std::vector<std::shared_ptr<const hardware::Profile>> layers_;
};

std::vector<Key> device_constant_keys();
std::vector<Key> stack_constant_keys();
const Key& software_date_key();
// `stack`, `runs` and `mean_error`.
const std::vector<Key>& evidence_keys();

hardware::Profile read_profile_map(const Node& map);

// Warns of entries for devices that are neither in the catalogue nor among `used`.
void warn_of_unknown_devices(const hardware::Profile& profile, const std::vector<const hardware::Device*>& used);

// Every constant of these devices and stacks: as a `profile:` section, and as a map on one line.
using StackProfiles = std::map<hardware::Stack, hardware::StackProfile>;
std::string profile_block_text(const std::vector<const hardware::Device*>& devices, const StackProfiles& stacks,
                               const hardware::TrackRecord& record);
std::string profile_flow_text(const std::vector<const hardware::Device*>& devices, const StackProfiles& stacks);

}  // namespace ranksweep::spec
