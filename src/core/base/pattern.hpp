#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace ranksweep::inline base {

// Writes out the repeats of one of Megatron's patterns, such as "Et*3|(tt|)*2L" or "[0]*3+[1]*58", without its
// brackets, commas and plus signs. Empty if another character is not among `letters`, or the result is absurdly long.
std::optional<std::string> expanded_pattern(std::string_view pattern, std::string_view letters);

}  // namespace ranksweep::inline base
