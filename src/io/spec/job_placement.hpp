// A job's `placement`, and whether the jobs have room.
#pragma once

#include "io/spec/node.hpp"
#include "io/spec/spec.hpp"

namespace ranksweep::spec {

// A policy, a list of nodes, or a list of either, which is an axis.
std::vector<fabric::Placement> read_placements(const Node& node);
std::string placements_text(const std::vector<fabric::Placement>& placements);

// `entries` are the jobs as they were written. Refuses more nodes than a pool has, and lists that do not suit their
// jobs or overlap.
void check_placements(const std::vector<const Node*>& entries, const Spec& spec);

}  // namespace ranksweep::spec
