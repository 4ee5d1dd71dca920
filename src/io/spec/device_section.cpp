#include "io/spec/device_section.hpp"

#include <fmt/core.h>

#include "io/spec/catalogue.hpp"
#include "io/spec/derived_keys.hpp"
#include "io/spec/entry_names.hpp"
#include "io/tables/cell_text.hpp"
#include "io/text/errors.hpp"
#include "io/text/text.hpp"

namespace ranksweep::spec {
namespace {

bool lists_dtypes(const Node& compute) { return compute.is_map() && compute.find("from") == nullptr; }

// Each entry sets the peaks of one variant. One rate is the 16-bit peak, and scales the base's other peaks with it.
std::vector<KeyValues> read_peaks(const Node& map, const hardware::Device& base) {
  const Node* compute = map.find("compute");
  if (compute == nullptr) return {key_values(hardware::peak_keys(), base)};
  if (lists_dtypes(*compute)) {
    compute->check_keys(key_names(hardware::peak_keys()));
    return read_combinations(*compute, keys_of(hardware::peak_keys()));
  }
  std::vector<KeyValues> variants;
  for (const double rate : read_axis(*compute, compute_key())) {
    hardware::Device device = base;
    set_sixteen_bit_peak(device, rate);
    variants.push_back(key_values(hardware::peak_keys(), device));
  }
  return variants;
}

void settle_memory(const Node& map, const hardware::Device& base, hardware::Device& device) {
  const Node* usable = map.find("usable_memory");
  if (usable == nullptr) device.usable_memory = usable_memory_for(base, device.memory);
  if (usable != nullptr && device.usable_memory > device.memory) {
    usable->fail(fmt::format("it exceeds the memory, {}; raise that too", text::human_bytes(device.memory)));
  }
}

void check_peaks(const Node& map, const hardware::Device& device) {
  const auto outside = [](double peak) {
    return peak > 0 && (peak < compute_key().least || peak > hardware::kMostFlops);
  };
  if (std::ranges::max(device.peak) == 0 || std::ranges::any_of(device.peak, outside)) {
    map.fail("'compute' needs a rate between 1 GFLOP/s and 100,000 PFLOP/s for each of the device's dtypes");
  }
}

// The letters and the number that start a device's name, with a single letter that follows: h100, mi300x or rtx4090.
std::string chip_of(std::string_view name) {
  std::string letters = text::lower_case(name);
  for (const std::string_view vendor : {"nvidia", "amd"}) {
    if (letters.starts_with(vendor)) letters.erase(0, vendor.size());
  }
  const std::size_t digits = std::min(letters.size(), letters.find_first_of("0123456789"));
  std::size_t end = std::min(letters.size(), letters.find_first_not_of("0123456789", digits));
  const auto is_letter = [&](std::size_t at) {
    return at < letters.size() && letters[at] >= 'a' && letters[at] <= 'z';
  };
  if (is_letter(end) && !is_letter(end + 1)) ++end;
  letters.resize(end);
  std::erase_if(letters, [](char letter) { return letter == '-' || letter == '_' || letter == ' '; });
  return letters;
}

bool may_be_same_chip(std::string_view typed, std::string_view name) { return chip_of(typed) == chip_of(name); }

std::string changes_from(const Node& map, const hardware::Device& base, const hardware::Device& device) {
  const KeyTexts usual = described_device(base);
  KeyTexts changed = described_device(device);
  const Node* compute = map.find("compute");
  const bool by_dtype = compute != nullptr && lists_dtypes(*compute);
  std::erase_if(changed, [&](const auto& key) {
    const bool given = map.find(key.first) != nullptr || (by_dtype && compute->find(key.first) != nullptr);
    if (by_dtype && key.first == "compute") return true;
    return !given || std::ranges::find(usual, key) != usual.end();
  });
  return name_suffix(changed);
}

}  // namespace

const Key& compute_key() {
  static const Key key{"compute", Measure::flop_rate, 1e9, hardware::kMostFlops,
                       "Dense 16-bit peak, or a peak for each dtype"};
  return key;
}

std::vector<std::string> device_key_names() {
  return key_names(hardware::pool_keys(),
                   key_names(hardware::device_keys(), {"name", "base", "architecture", "compute"}));
}

std::vector<DeviceChoice> read_device_map(const Node& map, const DeviceChoice* base) {
  if (base == nullptr) {
    for (const char* key : {"memory", "memory_bandwidth", "compute", "link"}) {
      if (map.find(key) != nullptr) continue;
      map.fail(fmt::format("'{}' is missing; give memory, memory_bandwidth, compute and link, or a 'base'", key));
    }
  }
  DeviceChoice start = base != nullptr ? *base : DeviceChoice{.pool = {.device = {.name = "custom"}}};
  const hardware::Device usual = start.pool.device;
  start.has_own_domain = start.has_own_domain || map.find("link_domain") != nullptr;
  const Node* name = map.find("name");
  if (name != nullptr) start.pool.device.name = name->label();
  if (const Node* architecture = map.find("architecture")) {
    start.pool.device.architecture = text::lower_case(architecture->label());
  }
  const std::vector<KeyValues> figures = read_combinations(map, keys_of(hardware::device_keys()));
  const std::vector<KeyValues> peaks = read_peaks(map, usual);
  const std::vector<KeyValues> defaults = read_combinations(map, keys_of(hardware::pool_keys()));
  check_axis_size(map, figures.size() * peaks.size() * defaults.size());
  std::vector<DeviceChoice> choices;
  for (std::size_t index = 0; index < figures.size() * peaks.size(); ++index) {
    DeviceChoice choice = start;
    hardware::Device& device = choice.pool.device;
    assign_keys(hardware::device_keys(), figures[index / peaks.size()], device);
    assign_keys(hardware::peak_keys(), peaks[index % peaks.size()], device);
    settle_memory(map, usual, device);
    check_peaks(map, device);
    if (base != nullptr && name == nullptr) device.name += changes_from(map, usual, device);
    for (const KeyValues& values : defaults)
      assign_keys(hardware::pool_keys(), values, choices.emplace_back(choice).pool);
  }
  return choices;
}

DeviceLibrary::DeviceLibrary(const Node* section) {
  if (section == nullptr || section->is_null()) return;
  if (!section->is_map()) section->fail("expected names, each with the keys of a device");
  for (Node entry : section->items) {
    entry.check_keys(device_key_names());
    if (const Node* name = entry.find("name")) name->fail("the key above is the device's name; leave this out");
    entry.set("name", entry.key);
    std::vector<DeviceChoice> choices = described(entry);
    const std::string name = choices.front().pool.device.name;
    if (!own_.emplace(name, std::move(choices)).second) entry.fail("this device is given twice; keep one");
  }
}

std::vector<DeviceChoice> DeviceLibrary::read(const Node& node) const {
  std::vector<DeviceChoice> choices;
  for (const Node* entry : node.entries()) {
    for (DeviceChoice& choice : entry->is_map() ? described(*entry) : named(*entry)) {
      choices.push_back(std::move(choice));
    }
    check_axis_size(node, choices.size());
  }
  return choices;
}

std::vector<DeviceChoice> DeviceLibrary::named(const Node& name) const {
  const std::string& text = name.scalar("a device's name");
  const CatalogueDevice* listed = find_device(text);
  if (const auto own = own_.find(listed != nullptr ? listed->pool.device.name : text); own != own_.end()) {
    return own->second;
  }
  if (listed != nullptr) return {{listed->pool, listed->pool.device.name}};
  std::vector<std::string> names = device_names();
  for (const auto& [own_name, choices] : own_) {
    if (same_word(own_name, text)) return choices;
    names.push_back(own_name);
  }
  // Another chip is no slip of the finger, however near its name.
  std::erase_if(names,
                [&](const std::string& other) { return !own_.contains(other) && !may_be_same_chip(text, other); });
  const std::string advice =
      names.empty() ? "choose another, or describe it under 'devices'" : text::suggestion(text, names);
  name.fail(
      fmt::format("unknown device {}; {} ('ranksweep devices' lists them)", tables::quoted_excerpt(text), advice));
}

std::vector<DeviceChoice> DeviceLibrary::described(const Node& map) const {
  map.check_keys(device_key_names());
  if (const Node* memory = map.find("memory");
      memory != nullptr && memory->text.ends_with("GB") && map.find("usable_memory") == nullptr) {
    text::warn(memory->located(fmt::format("{} is {}; where a data sheet says GB, write GiB",
                                           tables::quoted_excerpt(memory->text),
                                           text::human_bytes(read_value(*memory, hardware::device_keys().front())))));
  }
  // A device that is named after one of the catalogue starts from that one.
  Node own = map;
  if (const CatalogueDevice* listed = map.find("name") != nullptr ? find_device(map.find("name")->text) : nullptr) {
    own.set("name", listed->pool.device.name);
    if (map.find("base") == nullptr) own.set("base", listed->pool.device.name);
  }
  const Node* bases = own.find("base");
  if (bases == nullptr) return read_device_map(own, nullptr);
  std::vector<DeviceChoice> choices;
  for (const DeviceChoice& base : read(*bases)) {
    for (DeviceChoice& choice : read_device_map(own, &base)) choices.push_back(std::move(choice));
    check_axis_size(map, choices.size());
  }
  return choices;
}

KeyTexts described_device(const hardware::Device& device) {
  KeyTexts keys;
  if (!device.architecture.empty()) keys.emplace_back("architecture", yaml_word(device.architecture));
  write_keys(hardware::device_keys(), device, keys);
  keys.emplace_back("compute", value_text(sixteen_bit_peak(device), compute_key()));
  write_keys(hardware::peak_keys(), device, keys);
  return keys;
}

KeyTexts devices_texts(const std::vector<const hardware::Device*>& devices) {
  KeyTexts entries;
  for (const hardware::Device* device : devices) {
    KeyTexts keys = described_device(*device);
    const auto peaks = keys.end() - std::ssize(hardware::peak_keys());
    std::prev(peaks)->second = flow_map({peaks, keys.end()});
    keys.erase(peaks, keys.end());
    entries.emplace_back(device->name, flow_map(keys));
  }
  return entries;
}

}  // namespace ranksweep::spec
