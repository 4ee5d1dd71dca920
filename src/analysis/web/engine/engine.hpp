// The analyzer page's two questions. This is pure code, which the build compiles to WebAssembly.
//
// Each takes a request (see request.hpp) and answers with a JSON object, whose figures are named as result columns are.
// It has "problem" when the request describes no point.
#pragma once

#include <string>
#include <string_view>

namespace ranksweep::web {

// "setting" and the normalised "layout". Then "figures", "outlook", "stages", "pools" and "gaps"; or else the "rule"
// that is broken, what it "asks", the figures that are "named" in it, all that as "illegal", and "repairs".
std::string answer_estimate(std::string_view request);

// The fastest "layout" that is "roomy", leaving the "headroom" free; else the fastest that "fits"; else the nearest
// miss. Also how many "points" are legal. The request's own layout is not read. `progress` gets the share of a search
// that is over, in steps of a percent.
std::string answer_best(std::string_view request, void (*progress)(double share));

}  // namespace ranksweep::web
