#pragma once

#include <string>
#include <vector>

#include "io/datasets/input_files.hpp"

namespace ranksweep::datasets {

// Names each file that has no NAME= by what the regular expression captures in its path, joined with underscores.
// Groups written (?<batch>...) or (?P<batch>...) also become its facts. Throws InputError when it does not match.
void name_by_pattern(const std::string& pattern, std::vector<InputFile>& files);

}  // namespace ranksweep::datasets
