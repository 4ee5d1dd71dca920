// What a log's step times show by themselves, without the model.
#pragma once

#include "analysis/diagnosis/run_log.hpp"

namespace ranksweep::diagnosis {

struct Finding {
  std::string kind;  // warm-up, stalls, periodic stalls, drift or restart
  std::string text;
  double seconds = kUnknown;  // that it cost in all
};

struct Pace {
  double steady_seconds = 0;  // the median step after the warm-up
  double mean_seconds = 0;    // with the stalls
  std::size_t lines = 0;      // that those come from
  std::vector<Finding> findings;
};

Pace pace_of(const RunLog& log);

}  // namespace ranksweep::diagnosis
