// The steps of the logs that do not state each step's time in full, or at all.
#pragma once

#include "io/datasets/log_lines.hpp"
#include "io/datasets/row_source.hpp"

namespace ranksweep::datasets {

class BriefSteps {
 public:
  // False when the line is no step.
  bool take(std::string_view line, std::size_t number);
  // Of the most telling kind that was found, each with its seconds. Adds the facts that follow from them.
  std::vector<BriefStep> timed(Source& source) const;
  // FLOPs of one GPU in a step, where Megatron Bridge states them.
  double bridge_flops() const;

 private:
  std::vector<BriefStep> timed_by_clock(Source& source) const;
  std::vector<BriefStep> timed_by_bar(Source& source) const;

  std::vector<BriefStep> bridge_, titan_, bars_;
};

}  // namespace ranksweep::datasets
