// Predictions beside measured runs.
#pragma once

#include <string>
#include <vector>

#include "core/accuracy/reserve.hpp"
#include "io/spec/import/measured_runs.hpp"

namespace ranksweep::calibration {

// Normalises each run's layout. A run that is illegal loses its point, and gets the reason as its problem.
void check_runs(std::vector<spec::MeasuredRun>& runs);

struct Prediction {
  double step_time = kUnknown;
  double peak_memory = kUnknown;
  bool fits = false;
  double reserved_memory = kUnknown;
  accuracy::MemoryVerdict verdict = accuracy::MemoryVerdict::fits;
  double low = kUnknown;  // the step time's range
  double high = kUnknown;
};

// One for each run; unknown where the run has no point.
std::vector<Prediction> predict_runs(const std::vector<spec::MeasuredRun>& runs, const hardware::TrackRecord& own = {});

// Signed, as a share of the measurement. Memory compares only where allocated tensors were measured.
double step_time_error(const spec::MeasuredRun& run, const Prediction& prediction);
double memory_error(const spec::MeasuredRun& run, const Prediction& prediction);
// Where the allocator's reserve or the device's whole use was measured.
bool measures_reserve(const spec::MeasuredRun& run);
double reserve_error(const spec::MeasuredRun& run, const Prediction& prediction);

// Means are unknown where nothing was measured.
struct Accuracy {
  std::string source;
  int runs = 0;
  int unmodelled = 0;
  double mean_error = kUnknown;  // of the step time, absolute
  double max_error = kUnknown;
  double bias = kUnknown;
  int memory_runs = 0;
  double memory_error = kUnknown;
  int wrongly_out_of_memory = 0;  // runs that ran, though predicted not to fit
  int wrongly_fitting = 0;
  int ranked_jobs = 0;            // jobs that were measured in several layouts
  double pick_loss = kUnknown;    // how much slower the predicted best layout was measured to be than the best
  double dense_error = kUnknown;  // of the step time, for each kind of model
  double experts_error = kUnknown;
  double range_held = kUnknown;  // the share of the runs inside their range
  double half_width = kUnknown;  // of the range, over the prediction; the median
  int reserve_runs = 0;
  double reserve_error = kUnknown;
  int ran = 0;
  int ran_out_of_memory = 0;  // of those, by their verdict
  int ran_tight = 0;
};

struct Validation {
  std::vector<Accuracy> sources;  // in order of appearance
  Accuracy all;
  double mean_of_sources = kUnknown;  // so that a source with many rows does not drown the others
  double dense_mean_of_sources = kUnknown;
  double experts_mean_of_sources = kUnknown;
};

Validation compare_runs(const std::vector<spec::MeasuredRun>& runs, const std::vector<Prediction>& predictions);

}  // namespace ranksweep::calibration
