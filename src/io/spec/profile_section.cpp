#include "io/spec/profile_section.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "io/spec/catalogue.hpp"
#include "io/spec/profile_file.hpp"
#include "io/spec/record_section.hpp"
#include "io/tables/cell_text.hpp"
#include "io/text/errors.hpp"
#include "io/text/text.hpp"

namespace ranksweep::spec {
namespace {

template <typename Owner>
std::vector<Key> keys_of_constants(std::span<const hardware::Constant<Owner>> constants) {
  std::vector<Key> keys;
  for (const hardware::Constant<Owner>& constant : constants) {
    keys.push_back({constant.name, Measure::real, constant.least, constant.most, constant.meaning});
  }
  return keys;
}

template <typename Owner>
std::string constants_text(std::span<const hardware::Constant<Owner>> constants, const Owner& owner) {
  KeyTexts values;
  for (const hardware::Constant<Owner>& constant : constants) {
    values.emplace_back(constant.name, fmt::format("{}", owner.*constant.member));
  }
  return flow_map(values);
}

void read_constants(const Node& map, const std::vector<Key>& keys, hardware::Profile::Values& values) {
  map.check_keys(key_names(keys));
  for (const Key& key : keys) {
    const Node* node = map.find(key.name);
    if (node != nullptr && !values.emplace(key.name, read_value(*node, key)).second) {
      node->fail(fmt::format("it is given twice for '{}'; keep one", map.key));
    }
  }
}

std::string canonical_device(const std::string& name) {
  const CatalogueDevice* found = find_device(name);
  return found != nullptr ? found->pool.device.name : name;
}

hardware::Profile::MeasuredPair read_measured_pair(const Node& map) {
  const std::vector<Key>& keys = evidence_keys();
  map.check_keys(key_names(keys, {"device"}));
  return {canonical_device(map.require("device", "h100-sxm").label()),
          KeyType<hardware::Stack>::member_of({read_value(map.require("stack", "megatron-core"), keys[0])}),
          {static_cast<int>(read_value(map.require("runs", "12"), keys[1])),
           read_value(map.require("mean_error", "4%"), keys[2])}};
}

std::string measured_pair_text(const hardware::Profile::MeasuredPair& pair) {
  return flow_map({{"device", yaml_word(pair.device)},
                   {"stack", std::string(name_of(pair.stack))},
                   {"runs", std::to_string(pair.evidence.runs)},
                   {"mean_error", fmt::format("{}", pair.evidence.mean_error)}});
}

std::string commented_constants(const hardware::Profile::Values& values, const std::vector<Key>& keys) {
  std::string text = values.empty() ? "{}" : "";
  for (const Key& key : keys) {
    const auto found = values.find(std::string(key.name));
    if (found == values.end()) continue;
    text += fmt::format("\n    {:<32}  # {}", fmt::format("{}: {}", key.name, found->second), key.meaning);
  }
  return text;
}

std::string replaced_everywhere(std::string text, std::string_view from, std::string_view to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

struct ProfileTexts {
  KeyTexts devices;
  KeyTexts stacks;
  std::vector<std::string> errors;

  std::string block() const {
    return block_map("devices", devices) + block_map("stacks", stacks) + block_list("errors", errors);
  }
};

ProfileTexts texts_in_use(const std::vector<const hardware::Device*>& devices, const StackProfiles& stacks) {
  ProfileTexts texts;
  for (const auto& [stack, constants] : stacks) {
    texts.stacks.emplace_back(name_of(stack), constants_text(hardware::stack_constants(), constants));
  }
  for (const hardware::Device* device : devices) {
    texts.devices.emplace_back(device->name, constants_text(hardware::device_constants(), device->profile));
    for (const auto& [stack, constants] : stacks) {
      texts.errors.push_back(measured_pair_text({device->name, stack, device->evidence[index_of(stack)]}));
    }
  }
  return texts;
}

}  // namespace

ProfileLayers::ProfileLayers() {
  static const auto built_in = std::make_shared<const hardware::Profile>(built_in_profile());
  layers_.push_back(built_in);
}

void ProfileLayers::fit(hardware::Device& device, const std::string& base) const {
  hardware::Device fitted{.name = base, .architecture = device.architecture};
  for (const auto& profile : layers_) {
    fitted.name = base;
    fitted.architecture = device.architecture;
    hardware::apply_profile(*profile, fitted);
    fitted.name = device.name;
    fitted.architecture.clear();
    hardware::apply_profile(*profile, fitted);
  }
  device.profile = fitted.profile;
  device.evidence = fitted.evidence;
}

hardware::StackProfile ProfileLayers::constants_of(hardware::Stack stack) const {
  hardware::StackProfile constants;
  for (const auto& profile : layers_) hardware::apply_profile(*profile, stack, constants);
  return constants;
}

Month ProfileLayers::software_date() const {
  Month date;
  for (const auto& profile : layers_) {
    if (profile->software_date != Month{}) date = profile->software_date;
  }
  return date;
}

const Key& software_date_key() {
  static const Key key = key_of_type<Month>({.name = "software_date", .meaning = "For a job that gives none"});
  return key;
}

std::vector<Key> device_constant_keys() { return keys_of_constants(hardware::device_constants()); }
std::vector<Key> stack_constant_keys() { return keys_of_constants(hardware::stack_constants()); }

const std::vector<Key>& evidence_keys() {
  static const std::vector<Key> keys{
      key_of_type<hardware::Stack>({.name = "stack", .meaning = "The training software"}),
      {"runs", Measure::whole, 0, 1e9, "Measured runs of this device and stack"},
      {"mean_error", Measure::fraction, 0, 1e6, "Their mean absolute step-time error"}};
  return keys;
}

hardware::Profile read_profile_map(const Node& map) {
  map.check_keys({"devices", "stacks", "errors", "runs", "ranges", "software_date"});
  hardware::Profile profile{.record = read_record(map)};
  if (const Node* date = map.find("software_date")) {
    if (!date->is_scalar()) date->fail("give one month, such as 2026-04");
    profile.software_date = KeyType<Month>::member_of(read_key_axis(*date, software_date_key()).front());
  }
  if (const Node* devices = map.find("devices"); devices != nullptr && !devices->is_null()) {
    if (!devices->is_map()) devices->fail("expected devices or architectures, each with its constants");
    const std::vector<Key> keys = device_constant_keys();
    for (const Node& device : devices->items) {
      read_constants(device, keys, profile.devices[canonical_device(scalar_node(device.key, device.origin).label())]);
    }
  }
  if (const Node* stacks = map.find("stacks")) {
    const Key& stack_key = evidence_keys().front();
    stacks->check_keys(stack_key.choices);
    for (const Node& stack : stacks->items) {
      const double index = read_value(scalar_node(stack.key, stack.origin), stack_key);
      read_constants(stack, stack_constant_keys(), profile.stacks[KeyType<hardware::Stack>::member_of({index})]);
    }
  }
  if (const Node* errors = map.find("errors"); errors != nullptr && !errors->is_null()) {
    if (!errors->is_list()) errors->fail("expected a list, each entry with device, stack, runs and mean_error");
    for (const Node& pair : errors->items) profile.errors.push_back(read_measured_pair(pair));
  }
  return profile;
}

void warn_of_unknown_devices(const hardware::Profile& profile, const std::vector<const hardware::Device*>& used) {
  std::vector<std::string> known;
  for (const hardware::Device* device : used) known.insert(known.end(), {device->name, device->architecture});
  for (const CatalogueDevice& entry : catalogue_devices()) {
    known.insert(known.end(), {entry.pool.device.name, entry.pool.device.architecture});
  }
  std::ranges::sort(known);
  for (const auto& [name, values] : profile.devices) {
    if (std::ranges::binary_search(known, name)) continue;
    text::warn(fmt::format("the profile's entry {} matches no device or architecture; the nearest is '{}'",
                           tables::quoted_excerpt(name), text::nearest(name, known)));
  }
}

std::string profile_block_text(const std::vector<const hardware::Device*>& devices, const StackProfiles& stacks,
                               const hardware::TrackRecord& record) {
  const std::string body = texts_in_use(devices, stacks).block() + record_text(record);
  return replaced_everywhere("profile:\n" + body.substr(0, body.size() - 1), "\n", "\n  ") + "\n";
}

std::string profile_flow_text(const std::vector<const hardware::Device*>& devices, const StackProfiles& stacks) {
  const ProfileTexts texts = texts_in_use(devices, stacks);
  return flow_map(
      {{"devices", flow_map(texts.devices)}, {"stacks", flow_map(texts.stacks)}, {"errors", flow_list(texts.errors)}});
}

hardware::Profile read_profile(const std::string& path) {
  const Node map = read_yaml_file(path);
  if (map.is_null()) map.fail("the profile is empty; 'ranksweep calibrate' writes one");
  return read_profile_map(map);
}

std::string profile_text(const hardware::Profile& profile) {
  ProfileTexts texts;
  for (const auto& [name, values] : profile.devices) {
    texts.devices.emplace_back(name, commented_constants(values, device_constant_keys()));
  }
  for (const auto& [stack, values] : profile.stacks) {
    texts.stacks.emplace_back(name_of(stack), commented_constants(values, stack_constant_keys()));
  }
  for (const hardware::Profile::MeasuredPair& pair : profile.errors) texts.errors.push_back(measured_pair_text(pair));
  const std::string date = value_text(KeyType<Month>::value_of(profile.software_date), software_date_key());
  return (profile.software_date == Month{} ? "" : "software_date: " + date + "\n") +
         replaced_everywhere(texts.block(), " \n", "\n") + record_text(profile.record);
}

}  // namespace ranksweep::spec
