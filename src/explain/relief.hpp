// What would relieve a point's bottleneck. Each change is estimated afresh.
#pragma once

#include <string>
#include <vector>

#include "cost/estimate.hpp"

namespace ranksweep {

struct Relief {
  std::string change;
  Estimate estimate;
};

// For a point that fits, the changes that make it faster and still fit, the greatest gain first. For one that does
// not, those that save memory, with the fastest that fit first.
std::vector<Relief> reliefs_for(const Point& point, const Estimate& estimate);

}  // namespace ranksweep
