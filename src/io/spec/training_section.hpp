// The `training:` section.
#pragma once

#include "core/parallel/training_keys.hpp"
#include "io/spec/profile_section.hpp"

namespace ranksweep::spec {

// Another way to give `gpu_mtbf`.
const Key& failure_rate_key();
std::vector<std::string> training_key_names();

std::vector<parallel::Training> read_trainings(const Node& section, const ProfileLayers& profiles);

// The axes whose product `trainings` is.
KeyTexts training_axes(const std::vector<parallel::Training>& trainings);

// Of keys that are given, but that no training reads.
void warn_of_idle_training_keys(const Node& section, const std::vector<parallel::Training>& trainings);

}  // namespace ranksweep::spec
