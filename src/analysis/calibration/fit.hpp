// Fits profile constants to measured times.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/parallel/point.hpp"

namespace ranksweep::calibration {

struct Observation {
  parallel::Point point;  // carries the constants; their values here are what the fit is pulled toward
  std::function<double(const parallel::Point&)> predict;
  double seconds = 0;
  double weight = 1;
  bool depends_on_stack = true;
  std::string fold;  // observations of one fold are held out together
};

// Whether devices of one architecture share their fitted constants.
enum class FitScope { device, architecture };

struct FitResult {
  hardware::Profile profile;  // only the constants that the observations bear on
  // Predicted seconds, for each observation.
  std::vector<double> before;
  std::vector<double> fitted;
  std::vector<double> held_out;  // from a fit without its fold; empty unless there are several folds
};

// Minimises the absolute relative errors, plus a pull on each constant that its `spread` sets, within its bounds.
FitResult fit_constants(std::vector<Observation> observations, FitScope scope);

}  // namespace ranksweep::calibration
