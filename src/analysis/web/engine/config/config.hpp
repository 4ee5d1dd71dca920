// A Hugging Face config that is dropped on the analyzer, read by the command line's own code.
#pragma once

#include <string>
#include <string_view>

namespace ranksweep::web {

// The request is the file's name on a line, then its values from the root on, depth first, each as four fields between
// tabs: the kind (null, scalar, list or map), the number of its items, its key and its text.
//
// The answer is a JSON object: the "family", the model's other "keys" as they would be typed, and "warnings".
// Throws InputError.
std::string answer_config(std::string_view request);

}  // namespace ranksweep::web
