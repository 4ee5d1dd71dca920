// The values of one option such as --cores, each for every run or for those that a name picks.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/reports/per_core.hpp"

namespace ranksweep::reports {

// Whether `name` is the run's own, its catalogue device's, or whole words of its device's reported name.
bool names_run(const std::string& name, const TrainingRun& run);

class RunSettings {
 public:
  // Each entry is NAME=VALUE or a bare VALUE.
  RunSettings(std::string option, const std::vector<std::string>& entries);

  // A run's own name wins over its device's, and that over a bare value. Among equals the last wins.
  std::optional<std::string> text_for(const TrainingRun& run);
  // `fallback` when none applies. Throws InputError unless it is a number above zero.
  double number_for(const TrainingRun& run, double fallback);

  // Throws InputError for a NAME that picked no run.
  void require_all_used(const std::vector<TrainingRun>& runs) const;

 private:
  struct Entry {
    std::string name, value;
    bool used = false;
  };
  std::string option_;
  std::vector<Entry> entries_;
};

// "did you mean ...", from the runs' and their devices' names.
std::string run_suggestion(const std::string& name, const std::vector<TrainingRun>& runs);

}  // namespace ranksweep::reports
