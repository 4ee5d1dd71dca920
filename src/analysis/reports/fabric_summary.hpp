// What the jobs of one scenario lose to each other, and which links they meet on.
#pragma once

#include "analysis/reports/report.hpp"
#include "io/store/stored_scenario.hpp"

namespace ranksweep::reports {

// "leaf 3 uplinks, up", "node 0 card 7, down"
std::string link_name(const timeline::LinkRows& links, std::size_t link);

// Up to `count` rows of the links, by falling mean load; 0 gives all.
std::vector<std::size_t> busiest_links(const timeline::LinkRows& links, std::size_t count);

// Its sections are the jobs, the busiest links and the tiers.
Report fabric_report(const store::StoredScenario& scenario, RowLimit top = {});

}  // namespace ranksweep::reports
