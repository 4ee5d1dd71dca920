// What each stack can launch as it is shipped. A layout beyond that is legal, but `auto` leaves it out.
#pragma once

#include <string>
#include <vector>

#include "core/parallel/point.hpp"

namespace ranksweep::parallel {

// What the point needs beyond its stack, a sentence each; empty when it launches as it is.
std::vector<std::string> launch_gaps(const Point& point);

struct EnvironmentSetting {
  std::string_view name;
  std::string_view value;  // empty: it must not be set
};

// What Megatron needs of its environment to start the point.
std::vector<EnvironmentSetting> launch_environment(const Point& point);

}  // namespace ranksweep::parallel
