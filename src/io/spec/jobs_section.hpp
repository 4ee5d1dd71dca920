// The `jobs:` section.
#pragma once

#include "io/spec/profile_section.hpp"
#include "io/spec/spec.hpp"

namespace ranksweep::spec {

const Key& job_gpus_key();
const Key& job_pool_key();

// Fills the sweep and the jobs of a spec whose machines are set. The root's model, training and layout are the jobs'
// defaults.
void read_jobs(const Node& root, const ProfileLayers& profiles, Spec& spec);

std::vector<std::string> jobs_texts(const Spec& spec);

}  // namespace ranksweep::spec
