// Devices: by name, as a map in a pool, or under `devices:`. The catalogue is written in the same keys.
#pragma once

#include <map>

#include "core/hardware/hardware_keys.hpp"
#include "io/spec/key.hpp"

namespace ranksweep::spec {

const Key& compute_key();
std::vector<std::string> device_key_names();

struct DeviceChoice {
  hardware::Pool pool;          // without GPUs
  std::string base;             // the catalogue's device that it was made from, or empty
  bool has_own_domain = false;  // the spec gives its link_domain
};

// The devices that `map` describes, starting from `base` when that is not null.
std::vector<DeviceChoice> read_device_map(const Node& map, const DeviceChoice* base);

// The spec's own devices, and behind them the catalogue's.
class DeviceLibrary {
 public:
  explicit DeviceLibrary(const Node* section);

  // A name, a map or a list of them.
  std::vector<DeviceChoice> read(const Node& node) const;

 private:
  std::vector<DeviceChoice> named(const Node& name) const;
  std::vector<DeviceChoice> described(const Node& map) const;

  std::map<std::string, std::vector<DeviceChoice>> own_;
};

// Every key but the name.
KeyTexts described_device(const hardware::Device& device);
// The entries of a `devices:` section.
KeyTexts devices_texts(const std::vector<const hardware::Device*>& devices);

}  // namespace ranksweep::spec
