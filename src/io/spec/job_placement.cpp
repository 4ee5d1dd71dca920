#include "io/spec/job_placement.hpp"

#include <fmt/core.h>

#include <map>
#include <set>

#include "io/spec/fabric_section.hpp"
#include "io/spec/trace_section.hpp"
#include "io/text/text.hpp"

namespace ranksweep::spec {
namespace {

bool names_nodes(const Node& node) {
  return node.is_map() || (node.is_scalar() && node.text.find_first_of("-0123456789") == 0);
}

fabric::Placement read_node_list(const Node& list) {
  fabric::Placement placement{fabric::Policy::nodes};
  for (const Node* entry : list.entries()) {
    for (const RankRange& range : read_ranges(*entry, trace_keys().node)) {
      for (int node = range.first; node <= range.last; ++node) placement.nodes.push_back(node);
      check_axis_size(list, placement.nodes.size());
    }
  }
  return placement;
}

void check_node_list(const Node& written, const fabric::Request& request, const hardware::Cluster& machine) {
  const std::vector<int>& nodes = request.placement.nodes;
  if (std::ssize(nodes) != request.nodes)
    written.fail(fmt::format("this lists {}, but the job's GPUs take {}", text::counted(std::ssize(nodes), "node"),
                             request.nodes));
  const int first = fabric::first_node(machine, request.pool);
  const int end = fabric::first_node(machine, request.pool + 1);
  const int rack = fabric::nodes_per_domain(machine.pools[request.pool]);
  std::set<int> seen;
  std::map<int, int> rack_runs;
  for (int index = 0; index < request.nodes; ++index) {
    const int node = nodes[index];
    if (node < first || node >= end)
      written.fail(fmt::format("there is no node {} for this job; give {} to {}", node, first, end - 1));
    if (!seen.insert(node).second) written.fail(fmt::format("node {} is listed twice", node));
    const int run = index / request.nodes_per_domain;
    if (rack_runs.try_emplace((node - first) / rack, run).first->second != run || std::ssize(rack_runs) != run + 1) {
      written.fail(
          fmt::format("node {} breaks up a link domain; list the nodes in runs of {}, each from a rack of its own, "
                      "where a rack has {} nodes",
                      node, request.nodes_per_domain, rack));
    }
  }
}

}  // namespace

std::vector<fabric::Placement> read_placements(const Node& node) {
  const std::vector<const Node*> entries = node.entries();
  if (std::ranges::all_of(entries, [](const Node* entry) { return names_nodes(*entry); }))
    return {read_node_list(node)};
  std::vector<fabric::Placement> placements;
  for (const Node* entry : entries) {
    if (names_nodes(*entry))
      entry->fail("beside a policy, put nodes in a list of their own, as in [packed, [0, 2, 4]]");
    const fabric::Placement placement =
        entry->is_list() ? read_node_list(*entry)
                         : fabric::Placement{static_cast<fabric::Policy>(
                               static_cast<int>(read_value(*entry, fabric_section_keys().placement)))};
    if (std::ranges::count(placements, placement) == 0) placements.push_back(placement);
  }
  return placements;
}

std::string placements_text(const std::vector<fabric::Placement>& placements) {
  std::vector<std::string> texts;
  for (const fabric::Placement& placement : placements) {
    std::vector<std::string> nodes(placement.nodes.size());
    std::ranges::transform(placement.nodes, nodes.begin(), [](int node) { return std::to_string(node); });
    texts.push_back(nodes.empty() ? std::string(name_of(placement.policy)) : flow_list(nodes));
  }
  return flow_axis(texts);
}

void check_placements(const std::vector<const Node*>& entries, const Spec& spec) {
  for (std::size_t index = 0; index < spec.fabric.machines.size(); ++index) {
    const hardware::Cluster& machine = spec.fabric.machines[index];
    std::vector<int> taken(machine.pools.size());
    std::map<int, const JobSpec*> listers;
    auto entry = entries.begin();
    for (const JobSpec& job : spec.fabric.jobs) {
      const Node& written = **entry++;
      const hardware::Pool& part = spec.sweep.setting(job.points[index].setting).cluster->pools.front();
      const int wanted = fabric::request_for(job.pool, part, {}).nodes;
      const int left = fabric::request_for(job.pool, machine.pools[job.pool], {}).nodes - taken[job.pool];
      if (wanted > left) {
        written.fail(
            fmt::format("job '{}' does not fit: it takes {} of {} GPUs, and the jobs before it leave {}; jobs "
                        "do not share nodes, so give them fewer GPUs or a larger cluster",
                        job.name, text::counted(wanted, "node"), part.gpus_per_node, left));
      }
      taken[job.pool] += wanted;
      for (const fabric::Placement& placement : job.placements) {
        if (placement.policy != fabric::Policy::nodes) continue;
        check_node_list(*written.find("placement"), fabric::request_for(job.pool, part, placement), machine);
        for (const int node : placement.nodes) {
          const JobSpec* lister = listers.try_emplace(node, &job).first->second;
          if (lister == &job) continue;
          written.find("placement")
              ->fail(fmt::format("jobs '{}' and '{}' overlap on node {}; give each its own nodes", lister->name,
                                 job.name, node));
        }
      }
    }
  }
}

}  // namespace ranksweep::spec
