// Files that the build puts into the program. See assets.cmake.
#pragma once

#include <map>
#include <string_view>

namespace ranksweep::web {

// Contents by name. A script's name is also what other scripts import it by.
using Assets = std::map<std::string_view, std::string_view>;

// "pages/FILE" for each file of scripts/pages; "chart-library" and "chart-licence" when the build found them.
Assets report_assets();
// "analyzer/FILE" for each file of scripts/analyzer; "engine" when the build could compile it to WebAssembly.
Assets analyzer_assets();

}  // namespace ranksweep::web
