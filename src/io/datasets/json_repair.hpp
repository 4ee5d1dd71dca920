// For JSON that a strict parser has refused.
#pragma once

#include <string>
#include <string_view>

namespace ranksweep::datasets {

// The text without comments, Markdown fences or trailing commas, and with null for Python's NaN and Infinity.
// Every line keeps its number.
std::string repaired_json(std::string_view text);

// Where and how the text breaks JSON's syntax; empty when it does not.
std::string json_fault(std::string_view text);

}  // namespace ranksweep::datasets
