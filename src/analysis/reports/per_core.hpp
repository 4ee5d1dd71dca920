// The `per-core` command: training runs side by side, for each GPU core.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "analysis/reports/report.hpp"
#include "io/datasets/load.hpp"

namespace ranksweep::reports {

// Each list holds NAME=VALUE, where NAME is a run or a device, or else a bare VALUE for every run.
struct PerCoreOptions {
  std::vector<std::string> devices, gpus, cores, prices, models, dtypes;
  std::string reference;  // the run that ratios are taken against; empty: the one with the longest step
};

// A figure that is not known is NaN, and a text empty.
struct TrainingRun {
  std::string name, path;
  std::string device;            // as the file reports it
  std::string catalogue_device;  // the catalogue's name for it
  std::string cores_from;        // --cores, catalogue, multiprocessors or spec
  std::string dtype, model;
  double cores = kUnknown;  // of one GPU
  double gpus = kUnknown;
  double total_steps = kUnknown, total_time_s = kUnknown;  // with the warm-up
  double step_time_s = kUnknown, median_step_time_s = kUnknown, min_step_time_s = kUnknown, max_step_time_s = kUnknown;
  double batch = kUnknown, seq_len = kUnknown, tokens_per_step = kUnknown;
  double tokens_per_gpu_step = kUnknown;  // where a log says only that
  double average_memory_gib = kUnknown, peak_memory_gib = kUnknown;
  double peak_flops = kUnknown;  // of one GPU
  double share_of_peak = kUnknown;
  double price = kUnknown;                                    // of one GPU
  std::vector<std::pair<std::string, std::string>> versions;  // of hardware and software, as recorded

  double steps_per_s() const { return 1 / step_time_s; }
  double tokens_per_s() const { return tokens_per_step / step_time_s; }
  double tokens_per_s_per_gpu() const { return gpus > 0 ? tokens_per_s() / gpus : tokens_per_gpu_step / step_time_s; }
  double steps_per_s_per_core() const { return steps_per_s() / cores; }
  double tokens_per_s_per_core() const { return tokens_per_s_per_gpu() / cores; }
};

// Reads benchmark files, logs and tables of step times; a sweep file gives its best point for each device.
// The command's default for `input.warmup` is 1.
std::vector<TrainingRun> load_training_runs(const std::vector<std::string>& inputs, const datasets::InputOptions& input,
                                            const PerCoreOptions& options, datasets::Notes& notes);
Report per_core_report(const std::vector<TrainingRun>& runs, const PerCoreOptions& options = {});

}  // namespace ranksweep::reports
