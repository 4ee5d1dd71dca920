// Reads a spec's sections from nodes, wherever those came from.
#pragma once

#include "spec/megatron_reader.hpp"
#include "spec/profile_section.hpp"
#include "spec/spec.hpp"

namespace ranksweep {

const Key& keep_best_key();

// A null node when the spec lacks it.
Node section_of(const Node& root, std::string_view name);

// The models, clusters and training settings, without a layout.
Sweep read_settings(const Node& root, const ProfileLayers& profiles);

// Applies the options' flags and profile, but reads neither of their other files.
Spec read_spec(Node root, const SpecOptions& options, const Launcher& launcher = {});

}  // namespace ranksweep
