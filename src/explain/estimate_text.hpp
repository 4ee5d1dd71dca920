// What `estimate` prints.
#pragma once

#include "output/table.hpp"
#include "space/space.hpp"

namespace ranksweep {

// The space has one point.
std::string render_estimate(const Space& space, Format format);

}  // namespace ranksweep
