#include "io/spec/fabric_section.hpp"

#include <fmt/core.h>

#include "core/fabric/topology.hpp"
#include "core/hardware/hardware_keys.hpp"
#include "io/text/errors.hpp"
#include "io/text/text.hpp"

namespace ranksweep::spec {
namespace {

fabric::Failure read_failure(const Node& entry) {
  const FabricKeys& keys = fabric_section_keys();
  entry.check_keys(key_names(keys.owners, {"links", "start", "end", "capacity"}));
  fabric::Failure failure;
  int owners = 0;
  for (std::size_t tier = 0; tier < keys.owners.size(); ++tier) {
    const Node* owner = entry.find(keys.owners[tier].name);
    if (owner == nullptr) continue;
    ++owners;
    failure = {static_cast<fabric::Tier>(tier), static_cast<int>(read_value(*owner, keys.owners[tier]))};
  }
  if (owners != 1)
    entry.fail("give one of 'node', 'leaf' and 'pod', as in {leaf: 0, links: [0, 1], start: 1 s, end: 2 s}");
  if (const Node* links = entry.find("links")) {
    for (const double cable : read_axis(*links, keys.links)) failure.cables.push_back(static_cast<int>(cable));
  }
  if (const Node* start = entry.find("start")) failure.start = read_value(*start, keys.start);
  if (const Node* end = entry.find("end")) failure.end = read_value(*end, keys.end);
  if (const Node* capacity = entry.find("capacity")) failure.capacity = read_value(*capacity, keys.capacity);
  if (failure.end <= failure.start) entry.fail("this failure ends before it starts; give a later 'end', or none");
  return failure;
}

void check_failure(const Node& entry, const fabric::Failure& failure, const fabric::Topology& topology) {
  const std::string_view tier = name_of(failure.tier);
  const int owners = topology.owners(failure.tier);
  if (owners == 0) entry.fail("a fabric of two tiers has no pods; give nodes_per_pod, or fail a leaf's links");
  if (failure.owner >= owners)
    entry.fail(fmt::format("there is no {} {}; with {} to a leaf, give 0 to {}", tier, failure.owner,
                           text::counted(topology.fabric().nodes_per_leaf, "node"), owners - 1));
  const int cables = topology.cables_of(failure.tier, failure.owner);
  for (const int cable : failure.cables) {
    if (cable >= cables)
      entry.fail(fmt::format("{} {} has no link {}; give 0 to {}", tier, failure.owner, cable, cables - 1));
  }
}

void check_fabric(const Node& section, const fabric::Fabric& fabric, const hardware::Cluster& cluster) {
  if (fabric.nodes_per_pod % fabric.nodes_per_leaf != 0) {
    section.find("nodes_per_pod")
        ->fail(fmt::format("a pod of {} nodes would split a leaf; give a multiple of nodes_per_leaf, which is {}",
                           fabric.nodes_per_pod, fabric.nodes_per_leaf));
  }
  if (fabric.topology != fabric::Cabling::rail) return;
  for (const hardware::Pool& pool : cluster.pools) {
    if (pool.gpus_per_node == cluster.pools.front().gpus_per_node && pool.domain_size() >= pool.gpus_per_node) continue;
    section.find("topology")
        ->fail(fmt::format(
            "rails need nodes with equal numbers of GPUs, all joined by their own link, which those of '{}' are "
            "not; use 'clos'",
            text::printable(cluster.name)));
  }
}

void warn_of_idle_fabric_keys(const Node& section, const std::vector<fabric::Fabric>& fabrics) {
  const auto warn_unless = [&](std::string_view key, std::string_view needed, auto uses_it) {
    const Node* node = section.find(key);
    if (node != nullptr && std::ranges::none_of(fabrics, uses_it))
      text::warn(node->located(fmt::format("this has no effect without {}", needed)));
  };
  using fabric::Fabric;
  warn_unless("connections", "routing: ecmp", [](const Fabric& one) { return one.routing == fabric::Routing::ecmp; });
  warn_unless("spray_efficiency", "routing: spray",
              [](const Fabric& one) { return one.routing == fabric::Routing::spray; });
  warn_unless("pod_oversubscription", "nodes_per_pod", [](const Fabric& one) { return one.nodes_per_pod > 0; });
}

std::string failure_text(const fabric::Failure& failure) {
  const FabricKeys& keys = fabric_section_keys();
  KeyTexts texts{{std::string(name_of(failure.tier)), std::to_string(failure.owner)}};
  if (!failure.cables.empty())
    texts.emplace_back("links",
                       axis_text(std::vector<double>(failure.cables.begin(), failure.cables.end()), keys.links));
  texts.emplace_back("start", value_text(failure.start, keys.start));
  if (failure.end != fabric::kForever) texts.emplace_back("end", value_text(failure.end, keys.end));
  texts.emplace_back("capacity", value_text(failure.capacity, keys.capacity));
  return flow_map(texts);
}

}  // namespace

const FabricKeys& fabric_section_keys() {
  constexpr double kLast = hardware::kMostGpus - 1;
  static const FabricKeys keys{
      .placement = {"placement", Measure::choice, 0, 0, "How a job's nodes are chosen", {"packed", "spread", "random"}},
      .load_intervals = {"load_intervals", Measure::whole, 1, 1000,
                         "The most intervals in which a link's load is stored"},
      .owners = {{"node", Measure::whole, 0, kLast, "The node whose cards fail, from 0"},
                 {"leaf", Measure::whole, 0, kLast, "The leaf whose uplinks fail, from 0"},
                 {"pod", Measure::whole, 0, kLast, "The pod whose links to the core fail, from 0"}},
      .links = {"links", Measure::whole, 0, kLast, "Which of them, from 0; by default all"},
      .start = {"start", Measure::seconds, 0, 10 * kDay, "When it starts"},
      .end = {"end", Measure::seconds, 0, 10 * kDay, "When it is over; by default never"},
      .capacity = {"capacity", Measure::fraction, 0, 1, "The share of each link's rate that is left"}};
  return keys;
}

FabricSpec read_fabric(const Node& section, const std::vector<hardware::Cluster>& clusters) {
  const FabricKeys& keys = fabric_section_keys();
  if (section.is_list()) section.fail("give one map, whose values may be lists, as in {oversubscription: [1, 4]}");
  section.check_keys(key_names(fabric::fabric_keys(), {"placement", "failures", "load_intervals"}));
  FabricSpec spec;
  for (const KeyValues& values : read_combinations(section, keys_of(fabric::fabric_keys())))
    assign_keys(fabric::fabric_keys(), values, spec.fabrics.emplace_back());
  warn_of_idle_fabric_keys(section, spec.fabrics);
  if (const Node* placement = section.find("placement")) {
    spec.placements.clear();
    for (const double policy : read_axis(*placement, keys.placement))
      spec.placements.push_back({static_cast<fabric::Policy>(static_cast<int>(policy))});
  }
  if (const Node* intervals = section.find("load_intervals"))
    spec.load_intervals = static_cast<int>(read_value(*intervals, keys.load_intervals));
  const std::vector<const Node*> failures = section.listed("failures");
  for (const Node* entry : failures) spec.failures.push_back(read_failure(*entry));

  check_axis_size(section, clusters.size() * spec.fabrics.size());
  for (const hardware::Cluster& cluster : clusters) {
    for (const fabric::Fabric& fabric : spec.fabrics) {
      check_fabric(section, fabric::with_leaf_size(fabric, cluster), cluster);
      if (failures.empty()) continue;
      const fabric::Topology topology(fabric, cluster);
      for (std::size_t index = 0; index < failures.size(); ++index)
        check_failure(*failures[index], spec.failures[index], topology);
    }
  }
  return spec;
}

KeyTexts fabric_texts(const FabricSpec& fabric) {
  const FabricKeys& keys = fabric_section_keys();
  KeyTexts texts;
  for (const Field<fabric::Fabric>& key : fabric::fabric_keys()) {
    std::vector<KeyValue> values(fabric.fabrics.size());
    std::ranges::transform(fabric.fabrics, values.begin(), key.get);
    drop_repeats(values);
    if (!key.choices.empty() || values != std::vector{key.get({})})
      texts.emplace_back(key.name, axis_text(values, key));
  }
  std::vector<std::string> policies(fabric.placements.size());
  std::ranges::transform(fabric.placements, policies.begin(),
                         [](const fabric::Placement& one) { return name_of(one.policy); });
  texts.emplace_back("placement", flow_axis(policies));
  std::vector<std::string> failures(fabric.failures.size());
  std::ranges::transform(fabric.failures, failures.begin(), failure_text);
  if (!failures.empty()) texts.emplace_back("failures", flow_list(failures));
  texts.emplace_back(keys.load_intervals.name, std::to_string(fabric.load_intervals));
  return texts;
}

}  // namespace ranksweep::spec
