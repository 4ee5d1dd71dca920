// The `training:` section.
#pragma once

#include "layout/training.hpp"
#include "spec/profile_section.hpp"

namespace ranksweep {

const Fields<Training>& training_fields();
// Another way to give `gpu_mtbf`.
const Key& failure_rate_key();
std::vector<std::string> training_key_names();

std::vector<Training> read_trainings(const Node& section, const ProfileLayers& profiles);

// The axes whose product `trainings` is.
KeyTexts training_axes(const std::vector<Training>& trainings);

}  // namespace ranksweep
