// Short descriptions that `estimate` and `plan` share. Users' names in them are not yet made safe for any format.
#pragma once

#include <string>
#include <vector>

#include "core/training/estimate.hpp"
#include "io/format/table.hpp"

namespace ranksweep::advice {

std::string numbers_text(const std::vector<int>& numbers);
std::string pool_order_text(const hardware::Cluster& cluster, const parallel::Arrangement& arrangement);

// "tp 4, pp 8, dp 4", then every other key that is not at its default.
std::string layout_text(const parallel::Layout& layout);
std::string job_text(const parallel::Setting& setting);
std::string pool_text(const hardware::Pool& pool);

// That of the least known pool.
hardware::Evidence evidence_for(const parallel::Setting& setting);

// "needs 112.4 GiB on stage 0, which is 33.2 GiB more than the 79.2 GiB that h100-sxm can use"
std::string overflow_text(const parallel::Point& point, const training::DetailedEstimate& detail);

// Empty unless the host's launches hold the devices up.
std::string host_text(const training::DetailedEstimate& detail);

// Empty without tokens or prices.
std::string run_text(const parallel::Setting& setting, double tokens_per_s);

// A line of text that is safe in the format.
std::string paragraph(std::string_view text, format::Format format);

}  // namespace ranksweep::advice
