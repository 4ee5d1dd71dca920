// The nearest values that make an illegal layout legal.
#pragma once

#include <string>
#include <vector>

#include "core/parallel/point.hpp"

namespace ranksweep::web {

struct KeyChange {
  std::string_view key;  // of the layout or of the training
  std::string text;
};
using Repair = std::vector<KeyChange>;

// For each key that the broken rule names, the nearest legal values below and above its own. Then one repair of several
// keys, where that keeps more of the degrees or no one key will do. `point` is illegal, and not normalised.
std::vector<Repair> repairs_of(const parallel::Point& point);

}  // namespace ranksweep::web
