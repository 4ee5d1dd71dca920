// Faults that would each, alone, slow a job from its predicted step to a measured one.
#pragma once

#include <string>
#include <vector>

#include "core/parallel/point.hpp"

namespace ranksweep::diagnosis {

struct Cause {
  std::string kind;
  std::string text;  // with the size that it would need
  double size = 0;   // in the text's unit
};

// The likelier first. Those that could not explain it at any believable size are left out.
std::vector<Cause> causes_of(const parallel::Point& point, double measured_seconds);

}  // namespace ranksweep::diagnosis
