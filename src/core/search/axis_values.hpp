// The values that an axis takes in one setting, with `auto` written out.
#pragma once

#include <vector>

#include "core/search/sweep.hpp"

namespace ranksweep::search {

// Every axis of the result lists at least one value, and keeps its `automatic` mark.
LayoutAxes axis_values(const LayoutAxes& axes, const parallel::Setting& setting);

}  // namespace ranksweep::search
