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

constexpr double kMostBytes = 0x1p50;
constexpr double kMostRate = 1e16;
constexpr double kMostFlops = 1e20;

template <hardware::Dtype Type>
void add_peak(Fields<hardware::Device>& fields) {
  fields.add(
      {name_of(Type), Measure::flop_rate, 0, kMostFlops, "Dense peak; 0 where the device lacks the dtype"},
      [](const hardware::Device& device) { return device.peak_for(Type); },
      [](hardware::Device& device, double value) { device.peak[index_of(Type)] = value; });
}

bool lists_dtypes(const Node& compute) { return compute.is_map() && compute.find("from") == nullptr; }

// Each entry sets the peaks of one variant. One rate is the 16-bit peak, and scales the base's other peaks with it.
std::vector<KeyValues> read_peaks(const Node& map, const hardware::Device& base) {
  const Node* compute = map.find("compute");
  if (compute == nullptr) return {compute_fields().values(base)};
  if (lists_dtypes(*compute)) {
    compute->check_keys(key_names(compute_fields().keys()));
    return read_combinations(*compute, compute_fields().keys());
  }
  std::vector<KeyValues> variants;
  for (const double rate : read_axis(*compute, compute_key())) {
    hardware::Device device = base;
    set_sixteen_bit_peak(device, rate);
    variants.push_back(compute_fields().values(device));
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
  const auto outside = [](double peak) { return peak > 0 && (peak < compute_key().least || peak > kMostFlops); };
  if (std::ranges::max(device.peak) == 0 || std::ranges::any_of(device.peak, outside)) {
    map.fail("'compute' needs a rate between 1 GFLOP/s and 100,000 PFLOP/s for each of the device's dtypes");
  }
}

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

const Fields<hardware::Device>& device_fields() {
  static const Fields<hardware::Device> fields =
      Fields<hardware::Device>()
          .add<&hardware::Device::memory>({"memory", Measure::bytes, 0x1p20, kMostBytes, "Nominal memory"})
          .add<&hardware::Device::usable_memory>(
              {"usable_memory", Measure::bytes, 1, kMostBytes, "What the driver leaves"})
          .add<&hardware::Device::memory_bandwidth>(
              {"memory_bandwidth", Measure::byte_rate, 1e6, kMostRate, "Of that memory"})
          .add<&hardware::Device::link>(
              {"link", Measure::byte_rate, 1e6, kMostRate, "To the node's other GPUs, each way"})
          .add<&hardware::Device::link_kind>(
              choice_key<hardware::LinkKind>("link_kind", "How the GPUs of a node reach each other"))
          .add<&hardware::Device::link_peers>(
              {"link_peers", Measure::whole, 1, 1024, "GPUs that a mesh's link is summed over"})
          .add<&hardware::Device::cores>(
              {"cores", Measure::whole, 0, 1e9, "CUDA cores or stream processors; 0: unknown"})
          .add<&hardware::Device::power>({"power", Measure::watts, 1, 1e6, "Rated power"});
  return fields;
}

const Fields<hardware::Device>& compute_fields() {
  static const Fields<hardware::Device> fields = [] {
    Fields<hardware::Device> peaks;
    add_peak<hardware::Dtype::bf16>(peaks);
    add_peak<hardware::Dtype::fp16>(peaks);
    add_peak<hardware::Dtype::fp32>(peaks);
    add_peak<hardware::Dtype::fp8>(peaks);
    add_peak<hardware::Dtype::int8>(peaks);
    return peaks;
  }();
  return fields;
}

const Key& compute_key() {
  static const Key key{"compute", Measure::flop_rate, 1e9, kMostFlops, "Dense 16-bit peak, or a peak for each dtype"};
  return key;
}

const Fields<hardware::Pool>& pool_fields() {
  static const Fields<hardware::Pool> fields =
      Fields<hardware::Pool>()
          .add<&hardware::Pool::gpus_per_node>({"gpus_per_node", Measure::whole, 1, kMostGpus, "GPUs in a node"})
          .add<&hardware::Pool::network>(
              {"network", Measure::bit_rate, 1.25e5, kMostRate, "For each GPU and direction"})
          .add<&hardware::Pool::link_domain>(
              {"link_domain", Measure::whole, 0, kMostGpus, "GPUs that the link joins; 0: a node"})
          .add<&hardware::Pool::oversubscription>(
              {"oversubscription", Measure::real, 1, 1000, "Of the network's spine"})
          .add<&hardware::Pool::gpus_per_leaf>(
              {"gpus_per_leaf", Measure::whole, 0, kMostGpus, "GPUs under one leaf switch"})
          .add<&hardware::Pool::price>({"price", Measure::real, 0, 1e9, "Of a GPU-hour, in any currency"});
  return fields;
}

std::vector<std::string> device_key_names() {
  return key_names(pool_fields().keys(),
                   key_names(device_fields().keys(), {"name", "base", "architecture", "compute"}));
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
  const Node* name = map.find("name");
  if (name != nullptr) start.pool.device.name = name->label();
  if (const Node* architecture = map.find("architecture")) {
    start.pool.device.architecture = text::lower_case(architecture->label());
  }
  const std::vector<KeyValues> figures = read_combinations(map, device_fields().keys());
  const std::vector<KeyValues> peaks = read_peaks(map, usual);
  const std::vector<KeyValues> defaults = read_combinations(map, pool_fields().keys());
  check_axis_size(map, figures.size() * peaks.size() * defaults.size());
  std::vector<DeviceChoice> choices;
  for (std::size_t index = 0; index < figures.size() * peaks.size(); ++index) {
    DeviceChoice choice = start;
    hardware::Device& device = choice.pool.device;
    device_fields().apply(figures[index / peaks.size()], device);
    compute_fields().apply(peaks[index % peaks.size()], device);
    settle_memory(map, usual, device);
    check_peaks(map, device);
    if (base != nullptr && name == nullptr) device.name += changes_from(map, usual, device);
    for (const KeyValues& values : defaults) pool_fields().apply(values, choices.emplace_back(choice).pool);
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
  name.fail(fmt::format("unknown device {}; {} ('ranksweep devices' lists them)", tables::quoted_excerpt(text),
                        text::suggestion(text, names)));
}

std::vector<DeviceChoice> DeviceLibrary::described(const Node& map) const {
  map.check_keys(device_key_names());
  if (const Node* memory = map.find("memory");
      memory != nullptr && memory->text.ends_with("GB") && map.find("usable_memory") == nullptr) {
    text::warn(memory->located(fmt::format("{} is {}; where a data sheet says GB, write GiB",
                                           tables::quoted_excerpt(memory->text),
                                           text::human_bytes(read_value(*memory, device_fields().keys().front())))));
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
  device_fields().write(device, keys);
  keys.emplace_back("compute", value_text(sixteen_bit_peak(device), compute_key()));
  compute_fields().write(device, keys);
  return keys;
}

KeyTexts devices_texts(const std::vector<const hardware::Device*>& devices) {
  KeyTexts entries;
  for (const hardware::Device* device : devices) {
    KeyTexts keys = described_device(*device);
    const auto peaks = keys.end() - std::ssize(compute_fields().keys());
    std::prev(peaks)->second = flow_map({peaks, keys.end()});
    keys.erase(peaks, keys.end());
    entries.emplace_back(device->name, flow_map(keys));
  }
  return entries;
}

}  // namespace ranksweep::spec
