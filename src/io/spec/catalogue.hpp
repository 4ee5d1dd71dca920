// The devices, models and fitted constants that are built into the programs, from src/io/spec/catalogue/*.yaml.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/hardware/cluster.hpp"
#include "core/model/model.hpp"

namespace ranksweep::spec {

struct CatalogueDevice {
  // The device in its usual node and network, with `gpus` 0. No profile is applied to it.
  hardware::Pool pool;
  std::string title;  // the vendor's name for it
  std::string vendor;
  std::string link_name;
  std::vector<std::string> aliases;
};

struct CatalogueModel {
  model::Model model;
  std::string source;  // where its shape was published
  std::vector<std::string> aliases;
};

const std::vector<CatalogueDevice>& catalogue_devices();
const std::vector<CatalogueModel>& catalogue_models();
const hardware::Profile& built_in_profile();
// The published runs that it was fitted on. Only what gives a range needs to read them.
const hardware::TrackRecord& built_in_record();

// By name or alias (or a device's title), ignoring letter case, spaces, hyphens and underscores. Null when unknown.
const CatalogueDevice* find_device(std::string_view name);
const CatalogueModel* find_model(std::string_view name);

// For `suggestion`.
std::vector<std::string> device_names();
std::vector<std::string> model_names();

// Sets every fitted constant afresh: the defaults, then the built-in profile, then `own`.
void apply_profiles(const hardware::Profile& own, hardware::Device& device);
hardware::StackProfile stack_profile(const hardware::Profile& own, hardware::Stack stack);

}  // namespace ranksweep::spec
