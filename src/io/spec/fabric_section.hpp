// The `fabric:` section.
#pragma once

#include "io/spec/fabric_spec.hpp"
#include "io/spec/key.hpp"

namespace ranksweep::spec {

struct FabricKeys {
  Key placement, load_intervals;
  std::vector<Key> owners;  // of a failure, by Tier
  Key links, start, end, capacity;
};

const FabricKeys& fabric_section_keys();

// Refuses a fabric that one of the clusters cannot have. It leaves the jobs and the machines empty.
FabricSpec read_fabric(const Node& section, const std::vector<hardware::Cluster>& clusters);
KeyTexts fabric_texts(const FabricSpec& fabric);

}  // namespace ranksweep::spec
