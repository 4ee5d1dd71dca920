#pragma once

#include <string_view>

namespace ranksweep::inline base {

// A rule of legality. Each is a constant beside the check that applies it. A check returns the first rule that is
// broken, or null.
struct Rule {
  std::string_view name;     // in output, such as "tp_divides_heads"
  std::string_view text;     // what it asks, such as "tp must divide heads"
  std::string_view figures;  // the keys whose values show why it was broken, with spaces between
};

}  // namespace ranksweep::inline base
