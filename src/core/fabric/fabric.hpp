// The switches above a cluster's network cards, as a spec describes them.
#pragma once

#include <array>
#include <limits>

#include "core/base/keys.hpp"

namespace ranksweep::fabric {

// Under `rail`, the nodes of a leaf group have a leaf for each card: card k of every node goes to leaf k.
enum class Cabling : std::uint8_t { clos, rail };
constexpr std::array<std::string_view, 2> names_of(Cabling /*tag*/) { return {"clos", "rail"}; }

enum class Routing : std::uint8_t { spray, ecmp, by_destination };
constexpr std::array<std::string_view, 3> names_of(Routing /*tag*/) { return {"spray", "ecmp", "static"}; }

struct Fabric {
  Cabling topology = Cabling::clos;
  int nodes_per_leaf = 0;  // 0: see with_leaf_size
  double oversubscription = 1;
  int nodes_per_pod = 0;  // 0: two tiers
  double pod_oversubscription = 1;
  Routing routing = Routing::spray;
  int connections = 4;
  double spray_efficiency = 1;
};

const std::vector<Field<Fabric>>& fabric_keys();

// Cables are named by their lower end: a node's cards go to leaves, a leaf's uplinks to spines, and a pod's to the
// core.
enum class Tier : std::uint8_t { node, leaf, pod };
constexpr std::array<std::string_view, 3> names_of(Tier /*tag*/) { return {"node", "leaf", "pod"}; }

inline constexpr double kForever = std::numeric_limits<double>::infinity();

// It affects both directions. Failures of one cable at one time multiply.
struct Failure {
  Tier tier = Tier::leaf;
  int owner = 0;            // the node, leaf or pod
  std::vector<int> cables;  // of the owner's; empty: all
  double start = 0;         // seconds
  double end = kForever;
  double capacity = 0;  // the share that is left
};

}  // namespace ranksweep::fabric
