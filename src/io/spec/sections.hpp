// Reads a spec's sections from nodes, wherever those came from.
#pragma once

#include "io/spec/import/megatron_reader.hpp"
#include "io/spec/profile_section.hpp"
#include "io/spec/spec.hpp"

namespace ranksweep::spec {

const Key& keep_best_key();

// A null node when the spec lacks it.
Node section_of(const Node& root, std::string_view name);

// The models, clusters and training settings, without a layout.
search::Sweep read_settings(const Node& root, const ProfileLayers& profiles);

// Applies the options' flags and profile, but reads neither of their other files.
Spec read_spec(Node root, const SpecOptions& options, const Launcher& launcher = {});

}  // namespace ranksweep::spec
