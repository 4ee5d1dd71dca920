// What a benchmark file or a training log says about its run.
#pragma once

#include "analysis/reports/per_core.hpp"

namespace ranksweep::reports {

// The times, the step's size, the memory and the versions, with the first `warmup` steps left out of the means.
// Throws InputError when the dataset holds no usable step times.
TrainingRun measured_training_run(const datasets::Dataset& dataset, std::int64_t warmup, datasets::Notes& notes);

// Notes each stored summary that disagrees with what the run's steps and its device give.
void check_stored_summary(const TrainingRun& run, const datasets::RunFacts& facts, bool all_steps,
                          datasets::Notes& notes);

}  // namespace ranksweep::reports
