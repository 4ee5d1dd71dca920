#include "io/spec/cluster_section.hpp"

#include <fmt/core.h>

#include "io/spec/catalogue.hpp"
#include "io/spec/entry_names.hpp"
#include "io/text/errors.hpp"
#include "io/text/text.hpp"

namespace ranksweep::spec {
namespace {

// "512 x h100-sxm", or a device's name alone.
Node pool_of_text(std::string_view text, const Origin& origin) {
  Node pool{.key = "pools", .origin = origin};
  text = text::trimmed(text);
  const std::size_t digits = text.find_first_not_of("0123456789_.e-");
  if (digits == std::string_view::npos) {
    Node{.key = "cluster", .origin = origin}.fail(
        fmt::format("'{}' names no device; write it as in '512 x h100-sxm'", text));
  }
  for (const std::string_view times : {"x", "X", "*", "×"}) {
    const std::string_view rest = text::trimmed(text.substr(digits));
    if (digits == 0 || !rest.starts_with(times)) continue;
    pool.set("gpus", std::string(text.substr(0, digits)));
    text = text::trimmed(rest.substr(times.size()));
    break;
  }
  pool.set("device", std::string(text));
  return pool;
}

void open_pools(Node& pools) {
  Node opened{.kind = Node::Kind::list, .key = "pools", .origin = pools.origin};
  for (const Node* entry : pools.entries()) {
    if (entry->is_map()) {
      opened.items.push_back(*entry);
      continue;
    }
    for (const std::string& part : text::split(entry->scalar("a pool, such as '512 x h100-sxm'"), '+')) {
      opened.items.push_back(pool_of_text(part, entry->origin));
    }
  }
  pools = std::move(opened);
}

// A rack's name is also one of its GPU's, so a count before it could be of either.
void check_rack_count(const Node& device, const Node& counts) {
  constexpr int kRack = 72;
  constexpr int kLeastGpusOfARack = 8;
  if (!device.is_scalar() || !text::lower_case(device.text).ends_with("nvl72")) return;
  const CatalogueDevice* listed = find_device(device.text);
  if (listed == nullptr) return;
  for (const double count : read_axis(counts, gpus_key())) {
    if (std::fmod(count, kRack) == 0) continue;
    const std::string advice = fmt::format("write '{0} x {2}' for {0} GPUs, or '{1} x {2}' for {0} racks", count,
                                           count * kRack, listed->pool.device.name);
    if (count < kLeastGpusOfARack)
      device.fail(fmt::format("'{}' names a rack, but a cluster counts GPUs; {}", device.text, advice));
    return text::warn(device.located(fmt::format("this counts GPUs, not racks; {}", advice)));
  }
}

// A pool before the cluster's own keys are applied.
struct PoolChoice {
  hardware::Pool pool;
  KeyValues own;
  bool has_own_domain = false;
};

std::vector<PoolChoice> read_pool(const Node& pool, const Node& cluster, const DeviceLibrary& devices,
                                  const ProfileLayers& profiles) {
  pool.check_keys(pool_key_names());
  const Node* device = pool.find("device") != nullptr ? pool.find("device") : cluster.find("device");
  if (device == nullptr) pool.fail("'device' is missing; write it as in '512 x h100-sxm' or 'device: h100-sxm'");
  std::vector<DeviceChoice> kinds = devices.read(*device);
  const Node* gpus = pool.find("gpus");
  if (gpus == nullptr && cluster.find("gpus") == nullptr) {
    pool.fail(fmt::format("the number of GPUs is missing; write it as in '8 x {}' or 'gpus: 8'",
                          kinds.front().pool.device.name));
  }
  const std::vector<double> counts = gpus != nullptr ? read_axis(*gpus, gpus_key()) : std::vector<double>{0};
  const std::vector<KeyValues> combinations = read_combinations(pool, keys_of(hardware::pool_keys()));
  check_axis_size(pool, kinds.size() * counts.size() * combinations.size());
  for (const Node* named : device->entries()) check_rack_count(*named, gpus != nullptr ? *gpus : *cluster.find("gpus"));
  const bool gives_domain = pool.find("link_domain") != nullptr || cluster.find("link_domain") != nullptr;
  std::vector<PoolChoice> choices;
  for (DeviceChoice& kind : kinds) {
    profiles.fit(kind.pool.device, kind.base);
    for (const double count : counts) {
      kind.pool.gpus = static_cast<int>(count);
      for (const KeyValues& own : combinations)
        choices.push_back({kind.pool, own, gives_domain || kind.has_own_domain});
    }
  }
  return choices;
}

void check_cluster(const Node& entry, hardware::Cluster& cluster) {
  if (cluster.gpus() > hardware::kMostGpus)
    entry.fail(fmt::format("a cluster may have at most {} GPUs", text::with_commas(hardware::kMostGpus)));
  for (hardware::Pool& pool : cluster.pools) {
    if (pool.network == 0) {
      if (cluster.is_mixed() || pool.gpus > pool.domain_size()) {
        entry.fail(
            fmt::format("'{}' has no usual network; give the pool one, as in 'network: 400 Gb/s'", pool.device.name));
      }
      pool.network = pool.device.link;  // Nothing crosses it.
    }
    if (pool.domain_size() % pool.gpus_per_node != 0 && pool.gpus_per_node % pool.domain_size() != 0) {
      entry.fail(fmt::format("a link_domain of {} does not suit {} GPUs in a node; make one a multiple of the other",
                             pool.link_domain, pool.gpus_per_node));
    }
  }
}

void warn_of_hidden_keys(const Node& entry, const Node& pools) {
  for (const std::string& key : pool_key_names()) {
    const Node* shared = entry.find(key);
    if (shared != nullptr &&
        std::ranges::all_of(pools.items, [&](const Node& pool) { return pool.find(key) != nullptr; })) {
      text::warn(shared->located("every pool has its own, so this has no effect"));
    }
  }
}

void append_clusters(Node entry, const DeviceLibrary& devices, const ProfileLayers& profiles,
                     std::vector<hardware::Cluster>& clusters) {
  open_cluster(entry);
  std::vector<std::string> known = pool_key_names();
  known.insert(known.end(), {"name", "pools", "pool_link"});
  entry.check_keys(known);
  const Node& pool_nodes = *entry.find("pools");
  if (pool_nodes.items.size() > hardware::kMostPools)
    pool_nodes.fail(fmt::format("give at most {} pools", hardware::kMostPools));

  warn_of_hidden_keys(entry, pool_nodes);

  const std::vector<KeyValues> shared = read_combinations(entry, keys_of(hardware::pool_keys()));
  const std::vector<KeyValues> sizes = read_combinations(entry, {gpus_key(), pool_link_key()});
  std::vector<std::vector<PoolChoice>> pools;
  std::size_t count = shared.size() * sizes.size();
  for (const Node& pool : pool_nodes.items) {
    pools.push_back(read_pool(pool, entry, devices, profiles));
    count *= pools.back().size();
    check_axis_size(entry, clusters.size() + count);
  }
  for (std::size_t number = 0; number < count; ++number) {
    std::size_t rest = number;
    const auto pick = [&](const auto& axis) -> const auto& {
      const std::size_t index = rest % axis.size();
      rest /= axis.size();
      return axis[index];
    };
    const KeyValues& defaults = pick(shared);
    const KeyValues& size = pick(sizes);
    hardware::Cluster cluster{.pools = std::vector<hardware::Pool>(pools.size()),
                              .pool_link = size[1].is_given() ? size[1].number : 0};
    if (const Node* name = entry.find("name")) cluster.name = name->label();
    for (std::size_t index = pools.size(); index-- > 0;) {
      const PoolChoice& choice = pick(pools[index]);
      hardware::Pool& pool = cluster.pools[index] = choice.pool;
      if (pool.gpus == 0) pool.gpus = static_cast<int>(size[0].number);
      assign_keys(hardware::pool_keys(), defaults, pool);
      assign_keys(hardware::pool_keys(), choice.own, pool);
      if (!choice.has_own_domain)
        pool.link_domain = hardware::gpus_taken_of_rack(pool.link_domain, pool.gpus, pool.gpus_per_node);
    }
    check_cluster(entry, cluster);
    clusters.push_back(std::move(cluster));
  }
}

void name_devices(std::vector<hardware::Cluster>& clusters) {
  std::vector<hardware::Device*> devices;
  std::vector<std::string> names;
  for (hardware::Cluster& cluster : clusters) {
    for (hardware::Pool& pool : cluster.pools) {
      devices.push_back(&pool.device);
      names.push_back(pool.device.name);
    }
  }
  tell_apart(names, [&](std::size_t index) { return described_device(*devices[index]); });
  for (std::size_t index = 0; index < devices.size(); ++index) devices[index]->name = names[index];
}

KeyTexts described_pool(const hardware::Pool& pool) {
  KeyTexts keys{{"device", yaml_word(pool.device.name)}, {"gpus", std::to_string(pool.gpus)}};
  write_keys(hardware::pool_keys(), pool, keys);
  return keys;
}

// Each key with its values in all the pools.
KeyTexts described_cluster(const hardware::Cluster& cluster) {
  KeyTexts keys;
  for (const std::string& name : pool_key_names()) {
    std::vector<std::string> values;
    for (const hardware::Pool& pool : cluster.pools) {
      const KeyTexts own = described_pool(pool);
      const auto found = std::ranges::find(own, name, &KeyTexts::value_type::first);
      values.push_back(found == own.end() ? "none" : found->second);
    }
    const bool alike = name != "gpus" && std::ranges::count(values, values.front()) == std::ssize(values);
    keys.emplace_back(name, alike ? values.front() : text::joined(values, "+"));
  }
  if (cluster.pool_link > 0) keys.emplace_back("pool_link", value_text(cluster.pool_link, pool_link_key()));
  return keys;
}

}  // namespace

const Key& gpus_key() {
  static const Key key{"gpus", Measure::whole, 1, hardware::kMostGpus, "GPUs in the pool"};
  return key;
}

const Key& pool_link_key() {
  static const Key key{"pool_link", Measure::bit_rate, 1.25e5, 1e16, "Between pools, for each GPU and direction"};
  return key;
}

std::vector<std::string> pool_key_names() { return key_names(hardware::pool_keys(), {"device", "gpus"}); }

void open_cluster(Node& entry) {
  if (entry.is_scalar()) {
    Node pools = entry;
    entry.kind = Node::Kind::null;
    entry.set("pools", std::move(pools));
  }
  if (entry.find("pools") == nullptr) {
    entry.set("pools", Node{.kind = Node::Kind::map, .origin = entry.origin});
  }
  open_pools(*entry.find("pools"));
}

std::vector<hardware::Cluster> read_clusters(const Node& section, const DeviceLibrary& devices,
                                             const ProfileLayers& profiles) {
  std::vector<hardware::Cluster> clusters;
  for (const Node* entry : section.entries()) append_clusters(*entry, devices, profiles, clusters);
  name_devices(clusters);
  for (hardware::Cluster& cluster : clusters) {
    if (cluster.name.empty()) cluster.name = name_of_pools(cluster);
  }
  name_entries(clusters, described_cluster);
  return clusters;
}

std::vector<const hardware::Device*> devices_of(const std::vector<hardware::Cluster>& clusters) {
  std::vector<const hardware::Device*> devices;
  std::set<std::string_view> seen;
  for (const hardware::Cluster& cluster : clusters) {
    for (const hardware::Pool& pool : cluster.pools) {
      if (seen.insert(pool.device.name).second) devices.push_back(&pool.device);
    }
  }
  return devices;
}

std::string name_of_pools(const hardware::Cluster& cluster) {
  std::string name;
  for (const hardware::Pool& pool : cluster.pools)
    name += fmt::format("{}{} x {}", name.empty() ? "" : " + ", pool.gpus, pool.device.name);
  return name;
}

std::string cluster_text(const hardware::Cluster& cluster) {
  std::vector<std::string> pools;
  pools.reserve(cluster.pools.size());
  for (const hardware::Pool& pool : cluster.pools) pools.push_back(flow_map(described_pool(pool)));
  KeyTexts keys;
  // A name that only repeats the pools is left out, so that it follows them when they are overridden.
  if (cluster.name != name_of_pools(cluster)) keys.emplace_back("name", yaml_word(cluster.name));
  keys.emplace_back("pools", flow_list(pools));
  if (cluster.pool_link > 0) keys.emplace_back("pool_link", value_text(cluster.pool_link, pool_link_key()));
  return flow_map(keys);
}

}  // namespace ranksweep::spec
