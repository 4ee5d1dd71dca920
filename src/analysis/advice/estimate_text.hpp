// What `estimate` prints.
#pragma once

#include "core/search/space.hpp"
#include "io/format/table.hpp"

namespace ranksweep::advice {

// The space has one point.
std::string render_estimate(const search::Space& space, format::Format format);
// What that prints as JSON.
format::Value estimate_value(const search::Space& space);

}  // namespace ranksweep::advice
