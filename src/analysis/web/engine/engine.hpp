// The analyzer page's two questions. This is pure code, which the build compiles to WebAssembly.
//
// Each takes a request (see request.hpp) and answers with a JSON object, whose figures are named as result columns are.
// It has "problem" when the request describes no point.
#pragma once

#include <string>
#include <string_view>

namespace ranksweep::web {

// "setting" and the normalised "layout"; then "rule" and "illegal", or else "figures", "stages", "pools" and "gaps".
std::string answer_estimate(std::string_view request);

// The fastest "layout" that is "roomy", leaving the headroom free; else the fastest that "fits"; else the nearest miss.
// Also how many "points" are legal. The request's own layout is not read.
std::string answer_best(std::string_view request);

}  // namespace ranksweep::web
