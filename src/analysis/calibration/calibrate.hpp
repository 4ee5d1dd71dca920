// From files of measurements to a profile.
#pragma once

#include <string>
#include <vector>

#include "analysis/calibration/timings.hpp"
#include "analysis/calibration/validation.hpp"

namespace ranksweep::calibration {

struct CalibrationRequest {
  std::vector<std::string> inputs;  // tables of runs, tables of timings and nccl-tests output, in any mix
  TimingHints hints;
  hardware::Profile start;  // over the built-in profile
  bool fresh = false;       // ignore the built-in profile, and fit by architecture: how that profile itself is made
  bool cross_validate = true;
};

struct Calibration {
  hardware::Profile profile;  // `start`, with what was fitted

  int timings = 0;
  double timing_error_before = kUnknown;  // mean absolute
  double timing_error_after = kUnknown;

  std::vector<spec::MeasuredRun> runs;  // those with a point and a step time
  std::vector<Prediction> before;
  std::vector<Prediction> fitted;
  std::vector<Prediction> held_out;  // empty when nothing could be held out
  bool holds_out_models = false;     // else single runs, because all are of one model
  // Of a fresh fit on several sources. The ranges too are made without the run's source.
  std::vector<Prediction> source_held_out;
};

struct Measurements {
  std::vector<Observation> timings;
  std::vector<spec::MeasuredRun> runs;  // those with a point and a step time
};

// Reads the request's inputs, and the files that they name. Throws InputError.
Measurements read_inputs(const CalibrationRequest& request);

// Timings are fitted first, and runs then start from their result. Throws InputError.
Calibration calibrate(const CalibrationRequest& request, Measurements measurements);

}  // namespace ranksweep::calibration
