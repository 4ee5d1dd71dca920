// The `cluster:` section.
#pragma once

#include "io/spec/device_section.hpp"
#include "io/spec/profile_section.hpp"

namespace ranksweep::spec {

const Key& gpus_key();
const Key& pool_link_key();
std::vector<std::string> pool_key_names();

// Rewrites an entry of any form, such as "64 x a100-sxm-80gb + 64 x h100-sxm", as a map whose `pools` is a list of
// maps. Pool keys beside `pools` serve every pool that lacks them.
void open_cluster(Node& entry);

// Two devices of the result have the same name only when they have the same figures.
std::vector<hardware::Cluster> read_clusters(const Node& section, const DeviceLibrary& devices,
                                             const ProfileLayers& profiles);

// Each device once, in order of appearance.
std::vector<const hardware::Device*> devices_of(const std::vector<hardware::Cluster>& clusters);

// As in "64 x a100-sxm-80gb + 64 x h100-sxm".
std::string name_of_pools(const hardware::Cluster& cluster);
// It refers to its devices by name.
std::string cluster_text(const hardware::Cluster& cluster);

}  // namespace ranksweep::spec
