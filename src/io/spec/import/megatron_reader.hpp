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
  int gpus = 0;
  int shard_replicas = 1;  // instances of the distributed optimizer
  // Where the flags give no global batch: the sequences of one replica in a step, and the GPUs of one.
  std::int64_t replica_batch = 0;
  std::int64_t replica_gpus = 0;
  bool assumes_flash = false;  // they leave the choice of attention's kernel to Transformer Engine
};

// A --set with this before its key gives a variable of a launch script.
inline constexpr std::string_view kVariablePrefix = "env.";

// Reads a list of arguments, a launch script, a recipe or the head of a log. Replaces the model and the layout of
// `root`, and sets keys of its training. Warns of flags that it does not follow. What the text leaves unknown is taken
// from `given`, which holds the command line's overrides, with the script's variables under "env".
Launcher read_megatron_arguments(std::string_view text, const Origin& origin, Node& root, const Node& given = {});

// Gives a cluster of one pool the GPU count and the node size that it lacks.
void apply_launcher(const Launcher& launcher, Node& root);

// Sets the global batch, the attention and the zero_group, where those follow from the cluster.
void apply_cluster(const Launcher& launcher, const hardware::Cluster& cluster, Node& root);

}  // namespace ranksweep::spec
