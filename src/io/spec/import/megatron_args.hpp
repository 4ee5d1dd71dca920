// Writes the Megatron-LM arguments that launch a point. SpecOptions::megatron_args reads them.
#pragma once

#include <string>

#include "core/parallel/arrangement.hpp"

namespace ranksweep::spec {

// The shell commands that give Megatron the environment that it needs for the point.
std::vector<std::string> environment_commands(const parallel::Point& point);

// One flag a line. Comments above them give the launcher's GPUs and environment, what the arguments cannot say (such as
// the cluster) and what the point needs beyond its stack. The layout must have passed `check_layout`, and `arrangement`
// comes from `estimate_point`.
std::string megatron_arguments(const parallel::Point& point, const parallel::Arrangement& arrangement);

}  // namespace ranksweep::spec
