// Numbers as people write them, with their units.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/base/keys.hpp"

namespace ranksweep::spec {

// Empty when the text is no finite number with a unit of that measure.
std::optional<double> parse_quantity(std::string_view text, Measure measure);

// The shortest usual spelling that parses to exactly this value.
std::string quantity_text(double value, Measure measure);

// What would work in place of a text that `parse_quantity` refused.
std::string quantity_advice(std::string_view text, Measure measure);

}  // namespace ranksweep::spec
