// Numbers as people write them, with their units.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace ranksweep::spec {

// What a key's value is. All are held as doubles, in the program's own units.
enum class Measure : std::uint8_t {
  flag,
  choice,    // an index into the key's choices
  whole,     // 8192, 8_192, 1e3
  count,     // the same, or 70B
  real,      // 2.5
  fraction,  // 0.02, 2%
  bytes,     // this and the rest need a unit
  byte_rate,
  bit_rate,  // a byte rate that is written out in bits
  flop_rate,
  seconds,
  frequency,
  watts,
};

constexpr bool needs_unit(Measure measure) { return measure >= Measure::bytes; }

// Empty when the text is no finite number with a unit of that measure.
std::optional<double> parse_quantity(std::string_view text, Measure measure);

// The shortest usual spelling that parses to exactly this value.
std::string quantity_text(double value, Measure measure);

// What would work in place of a text that `parse_quantity` refused.
std::string quantity_advice(std::string_view text, Measure measure);

}  // namespace ranksweep::spec
