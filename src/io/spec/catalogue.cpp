#include "io/spec/catalogue.hpp"

#include <algorithm>

#include "io/spec/catalogue_text.hpp"
#include "io/spec/device_section.hpp"
#include "io/spec/model_section.hpp"
#include "io/spec/profile_section.hpp"
#include "io/spec/record_section.hpp"

namespace ranksweep::spec {
namespace {

// These remove the keys that only the catalogue has.
std::string take_text(Node& entry, std::string_view key) {
  std::string text = entry.require(key, "...").label();
  entry.erase(key);
  return text;
}

std::vector<std::string> take_aliases(Node& entry) {
  std::vector<std::string> aliases;
  if (const Node* list = entry.find("aliases")) {
    for (const Node* alias : list->entries()) aliases.push_back(alias->label());
  }
  entry.erase("aliases");
  return aliases;
}

CatalogueDevice read_catalogue_device(Node entry) {
  CatalogueDevice device{
      {}, take_text(entry, "title"), take_text(entry, "vendor"), take_text(entry, "link_name"), take_aliases(entry)};
  entry.set("name", entry.key);
  entry.check_keys(device_key_names());
  device.pool = read_device_map(entry, nullptr).front().pool;
  return device;
}

CatalogueModel read_catalogue_model(Node entry) {
  CatalogueModel model{{}, take_text(entry, "source"), take_aliases(entry)};
  entry.set("name", entry.key);
  model.model = read_model_entry(entry).front();
  return model;
}

template <typename Entry>
std::vector<Entry> read_catalogue(const char* text, const char* name, Entry (*read)(Node)) {
  std::vector<Entry> entries;
  Node root = parse_yaml(text, origin_of_file(name));
  entries.reserve(root.items.size());
  for (Node& entry : root.items) entries.push_back(read(std::move(entry)));
  return entries;
}

bool is_alias(const std::vector<std::string>& aliases, std::string_view name) {
  return std::ranges::any_of(aliases, [&](const std::string& alias) { return same_word(alias, name); });
}

ProfileLayers layers_with(const hardware::Profile& own) {
  ProfileLayers layers;
  layers.add(own);
  return layers;
}

}  // namespace

const std::vector<CatalogueDevice>& catalogue_devices() {
  static const auto devices = read_catalogue(kDevicesYaml, "catalogue/devices.yaml", read_catalogue_device);
  return devices;
}

const std::vector<CatalogueModel>& catalogue_models() {
  static const auto models = read_catalogue(kModelsYaml, "catalogue/models.yaml", read_catalogue_model);
  return models;
}

const hardware::Profile& built_in_profile() {
  static const hardware::Profile profile =
      read_profile_map(parse_yaml(kProfileYaml, origin_of_file("catalogue/profile.yaml")));
  return profile;
}

const hardware::TrackRecord& built_in_record() {
  static const hardware::TrackRecord record =
      read_record(parse_yaml(kTrackRecordYaml, origin_of_file("catalogue/track_record.yaml")));
  return record;
}

const CatalogueDevice* find_device(std::string_view name) {
  for (const CatalogueDevice& entry : catalogue_devices()) {
    if (same_word(entry.pool.device.name, name) || same_word(entry.title, name) || is_alias(entry.aliases, name)) {
      return &entry;
    }
  }
  return nullptr;
}

const CatalogueModel* find_model(std::string_view name) {
  for (const CatalogueModel& entry : catalogue_models()) {
    if (same_word(entry.model.name, name) || is_alias(entry.aliases, name)) return &entry;
  }
  return nullptr;
}

std::vector<std::string> device_names() {
  std::vector<std::string> names;
  for (const CatalogueDevice& entry : catalogue_devices()) names.push_back(entry.pool.device.name);
  return names;
}

std::vector<std::string> model_names() {
  std::vector<std::string> names;
  for (const CatalogueModel& entry : catalogue_models()) names.push_back(entry.model.name);
  return names;
}

void apply_profiles(const hardware::Profile& own, hardware::Device& device) {
  layers_with(own).fit(device, device.name);
}

hardware::StackProfile stack_profile(const hardware::Profile& own, hardware::Stack stack) {
  return layers_with(own).constants_of(stack);
}

}  // namespace ranksweep::spec
