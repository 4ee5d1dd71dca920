// What would make a job faster on the same GPUs, as flags.
#pragma once

#include "analysis/advice/relief.hpp"

namespace ranksweep::diagnosis {

struct Change {
  advice::Relief relief;
  std::vector<std::string> added;        // flags with their values
  std::vector<std::string> removed;      // names of flags
  std::vector<std::string> environment;  // shell commands

  // Ready for a shell, with the rest in a comment.
  std::string flags() const;
};

// The greatest gain first. None changes the batch. The best layout of all is among them if it beats the single changes.
std::vector<Change> changes_for(const parallel::Point& point, const training::Estimate& estimate);

}  // namespace ranksweep::diagnosis
