// What would relieve a point's bottleneck. Each change is estimated afresh.
#pragma once

#include <string>
#include <vector>

#include "core/training/estimate.hpp"

namespace ranksweep::advice {

// For a deeper model that does not fit, a search of every layout would hold up its estimate for minutes.
inline constexpr int kMostReplannedLayers = 256;

struct Relief {
  std::string change;
  training::Estimate estimate;
  parallel::Point point;
};

// Launchable changes on the same GPUs, each small. For a point that fits, those that raise its tokens a second and
// still fit, the greatest gain first. For one that does not, those that save memory, with the fastest that fit first.
std::vector<Relief> setting_reliefs(const parallel::Point& point, const training::Estimate& estimate,
                                    std::size_t count);

// The best of those, and then of better hardware. For a point that does not fit, the first is one that does, by several
// changes or on more GPUs if need be, unless nothing is found.
std::vector<Relief> reliefs_for(const parallel::Point& point, const training::Estimate& estimate);

// The best layout that `plan` would find, as a change to the point, if it takes at most `most_seconds`.
std::optional<Relief> replanned(const parallel::Point& point, double headroom, double most_seconds);

}  // namespace ranksweep::advice
