#pragma once

#include <string>

#include "output/table.hpp"

namespace ranksweep {

// What the `status` command prints: whether the job is running, stopped, ready to merge or done, and how far it is.
std::string describe_status(const std::string& output, Format format);

}  // namespace ranksweep
