// Reads Megatron-LM's arguments as the sections of a spec.
#pragma once

#include "core/hardware/cluster.hpp"
#include "io/spec/node.hpp"

namespace ranksweep::spec {

// A comment that starts with this holds a KEY=VALUE that no flag can say.
inline constexpr std::string_view kSettingComment = "ranksweep: ";

// What the flags say that means something only with the cluster. torchrun's are 0 where they are silent.
struct Launcher {
  int gpus_per_node = 0;
  int nodes = 0;
  int shard_replicas = 1;  // instances of the distributed optimizer
};

// Replaces the model and the layout of `root`, and sets keys of its training. Warns of flags that it does not follow.
Launcher read_megatron_arguments(std::string_view text, const Origin& origin, Node& root);

// Gives a cluster of one pool the GPU count and the node size that it lacks.
void apply_launcher(const Launcher& launcher, Node& root);

// Gives the layout the zero_group that it lacks.
void apply_shard_replicas(const Launcher& launcher, const hardware::Cluster& cluster, Node& root);

}  // namespace ranksweep::spec
