// Short descriptions that `estimate` and `plan` share. Users' names in them are not yet made safe for any format.
#pragma once

#include <string>
#include <vector>

#include "cost/estimate.hpp"
#include "output/table.hpp"

namespace ranksweep {

std::string numbers_text(const std::vector<int>& numbers);  // 4,5,5,4
std::string stage_layers_text(const Layout& layout, const Arrangement& arrangement);
std::string pool_order_text(const Cluster& cluster, const Arrangement& arrangement);

// "tp 4, pp 8, dp 4", then every other key that is not at its default.
std::string layout_text(const Layout& layout);
std::string job_text(const Setting& setting);
std::string pool_text(const Pool& pool);

// That of the least known pool.
Evidence evidence_for(const Setting& setting);
std::string evidence_text(const Setting& setting);

// "needs 112.4 GiB on stage 0, which is 33.2 GiB more than the 79.2 GiB that h100-sxm can use"
std::string overflow_text(const Point& point, const DetailedEstimate& detail);

// Empty unless the host's launches hold the devices up.
std::string host_text(const DetailedEstimate& detail);

// Empty without tokens or prices.
std::string run_text(const Setting& setting, double tokens_per_s);

// A line of text that is safe in the format.
std::string paragraph(std::string_view text, Format format);

}  // namespace ranksweep
