// The `analyzer` command: the estimate as one offline page, with the catalogue and the cost model inside.
#pragma once

#include <string>

#include "core/hardware/profile.hpp"

namespace ranksweep::web {

// `own` is applied over the built-in profile, and `own_name` is its file's name, or empty.
// Throws RunError when the program was built without the WebAssembly toolchain.
std::string analyzer_page(const hardware::Profile& own, const std::string& own_name);

}  // namespace ranksweep::web
