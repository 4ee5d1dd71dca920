// The steps of a training log, and the job that its head describes.
#pragma once

#include <optional>
#include <vector>

#include "core/base/arithmetic.hpp"
#include "io/datasets/facts.hpp"
#include "io/spec/spec.hpp"

namespace ranksweep::diagnosis {

// One line of the log, which may stand for several steps.
struct LoggedStep {
  double iteration = kUnknown;
  double seconds = 0;       // of one step
  double clock = kUnknown;  // when it was written
  double batch = kUnknown;
  int run = 0;         // a restart begins another
  bool saves = false;  // a checkpoint follows it
};

struct RunLog {
  std::string path;
  std::vector<LoggedStep> steps;  // never empty, and all with the last batch
  datasets::RunFacts facts;
};

// `column` and `unit` are for tables, and may be empty. Throws InputError, and passes its notes to warn().
RunLog read_run_log(const std::string& path, const std::string& column, const std::string& unit);

// The options, with what they leave open taken from the log.
spec::SpecOptions completed_options(spec::SpecOptions options, const RunLog& log);

// Warns where the job that was given is not the one in the log.
void warn_of_mismatches(const parallel::Point& point, const RunLog& log);

}  // namespace ranksweep::diagnosis
