// The `html` command: one offline page that shows what suits its inputs.
#pragma once

#include <string>
#include <vector>

#include "analysis/reports/baselines.hpp"
#include "analysis/reports/per_core.hpp"

namespace ranksweep::web {

// Stands for the default of each analysis: one step for per-core figures, and otherwise none.
inline constexpr std::int64_t kUsualWarmup = -1;

struct HtmlOptions {
  std::vector<std::string> inputs;
  std::string title;             // empty: the inputs' names
  std::string show = "auto";     // one of html_subjects()
  datasets::InputOptions input;  // its `column` may be a list with commas
  reports::BaselineOptions baselines;
  reports::PerCoreOptions per_core;
  std::int64_t bins = 30;
  double alpha = 0.05;
  double threshold = 0.15;
  std::int64_t max_points = 10'000;  // of a sweep
  std::string ranks;                 // of a trace, with commas: those that keep every event
};

std::vector<std::string> html_subjects();

// `command` is recorded in the page. Warnings go to warn(), and into the page too.
// Throws RunError when the program was built without the chart library.
std::string html_report(const HtmlOptions& options, const std::string& command);

}  // namespace ranksweep::web
