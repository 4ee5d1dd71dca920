// The values that an axis takes in one setting, with `auto` written out.
#pragma once

#include <vector>

#include "space/sweep.hpp"

namespace ranksweep {

// Every axis of the result lists at least one value, and keeps its `automatic` mark.
LayoutAxes axis_values(const LayoutAxes& axes, const Setting& setting);

}  // namespace ranksweep
