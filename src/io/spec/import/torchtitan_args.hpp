// Writes the torchtitan options that launch a point, in the names of its release 0.2.2.
#pragma once

#include <string>

#include "core/parallel/arrangement.hpp"

namespace ranksweep::spec {

// One option a line, after comments with the launcher's GPUs and whatever the options cannot say. Throws InputError
// unless the point's stack is torchtitan.
std::string torchtitan_arguments(const parallel::Point& point, const parallel::Arrangement& arrangement);

// `target` is "megatron" or "torchtitan", as for --emit.
std::string launch_arguments(std::string_view target, const parallel::Point& point,
                             const parallel::Arrangement& arrangement);

}  // namespace ranksweep::spec
