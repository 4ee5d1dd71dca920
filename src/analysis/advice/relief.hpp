// What would relieve a point's bottleneck. Each change is estimated afresh.
#pragma once

#include <string>
#include <vector>

#include "core/training/estimate.hpp"

namespace ranksweep::advice {

struct Relief {
  std::string change;
  training::Estimate estimate;
};

// For a point that fits, the changes that make it faster and still fit, the greatest gain first. For one that does
// not, those that save memory, with the fastest that fit first.
std::vector<Relief> reliefs_for(const parallel::Point& point, const training::Estimate& estimate);

}  // namespace ranksweep::advice
