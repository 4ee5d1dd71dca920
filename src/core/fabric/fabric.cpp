#include "core/fabric/fabric.hpp"

#include "core/hardware/hardware_keys.hpp"

namespace ranksweep::fabric {

const std::vector<Field<Fabric>>& fabric_keys() {
  using F = Fabric;
  static const std::vector<Field<F>> keys{
      field<F, &F::topology>(
          {.name = "topology", .meaning = "Whether a node's cards share a leaf, or each has its rail"}),
      field<F, &F::nodes_per_leaf>(
          {"nodes_per_leaf", Measure::whole, 1, 4096, "Nodes that are cabled to one leaf switch"}),
      field<F, &F::oversubscription>(
          {"oversubscription", Measure::real, 1, 1000, "A leaf's rate to its cards over its rate to the spine"}),
      field<F, &F::nodes_per_pod>(
          {"nodes_per_pod", Measure::whole, 0, hardware::kMostGpus, "Nodes under one set of spines; 0: two tiers"}),
      field<F, &F::pod_oversubscription>(
          {"pod_oversubscription", Measure::real, 1, 1000, "A spine's rate to its leaves over its rate to the core"}),
      field<F, &F::routing>({.name = "routing", .meaning = "How traffic picks its uplinks"}),
      field<F, &F::connections>(
          {"connections", Measure::whole, 1, 64, "Under ecmp, those that a pair of cards hashes apart"}),
      field<F, &F::spray_efficiency>(
          {"spray_efficiency", Measure::fraction, 0.1, 1, "Under spray, the share of the uplinks that can be used"}),
  };
  return keys;
}

}  // namespace ranksweep::fabric
