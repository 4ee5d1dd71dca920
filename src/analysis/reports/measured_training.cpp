#include "analysis/reports/measured_training.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/reports/wording.hpp"
#include "io/datasets/moments.hpp"
#include "io/datasets/percentiles.hpp"
#include "io/tables/cell_text.hpp"
#include "io/text/errors.hpp"
#include "io/text/text.hpp"

namespace ranksweep::reports {
namespace {

void note_slow_start(const TrainingRun& run, const datasets::Series& times, std::size_t skipped,
                     datasets::Notes& notes) {
  constexpr double kSlowStep = 1.5;
  constexpr double kNoticeable = 1.02;
  std::size_t slow = 0;
  while (slow < times.size() && times[slow] > kSlowStep * run.median_step_time_s) ++slow;
  if (slow == 0 || run.step_time_s < kNoticeable * run.median_step_time_s) return;
  notes.push_back(
      fmt::format("{}: it starts with {}, which lift its mean to {} against a median of {}; --warmup {} leaves "
                  "them out",
                  run.name, text::counted(skipped + slow, "slow step"), text::human_seconds(run.step_time_s),
                  text::human_seconds(run.median_step_time_s), skipped + slow));
}

// Benchmark files count in units of 10^9 bytes.
double memory_gib(const datasets::RunFacts& facts, std::string_view in_gib, datasets::Aliases in_gb) {
  return std::isnan(facts.number({in_gib})) ? facts.number(in_gb) * 1e9 / kGiB : facts.number({in_gib});
}

std::string recorded_dtype(const datasets::RunFacts& facts) {
  const std::string eight_bit = text::lower_case(facts.text({"fp8", "fp8_format"}));
  if (!eight_bit.empty() && eight_bit != "none" && eight_bit != "false") return "fp8";
  for (const std::string_view dtype : {"bf16", "fp16"}) {
    if (tables::parse_flag(facts.text({dtype})) == true) return std::string(dtype);
  }
  return text::lower_case(facts.text({"dtype", "precision"}));
}

void add_versions(const datasets::RunFacts& facts, TrainingRun& run) {
  const auto add = [&](const char* title, datasets::Aliases keys) {
    if (!facts.text(keys).empty()) run.versions.emplace_back(title, facts.text(keys));
  };
  add("platform", {"platform"});
  add("memory, GB", {"total_memory_gb"});
  add("software stack", {"software_stack"});
  add("stack version", {"software_version", "cuda_version", "rocm_version", "hip_version"});
  add("driver", {"driver_version"});
  add("PyTorch", {"pytorch_version", "torch_version"});
  add("TP", {"tensor_model_parallel_size"});
  add("PP", {"pipeline_model_parallel_size"});
  add("micro-batch", {"micro_batch_size"});
  add("recorded", {"timestamp"});
}

}  // namespace

TrainingRun measured_training_run(const datasets::Dataset& dataset, std::int64_t warmup, datasets::Notes& notes) {
  const std::optional<double> seconds = tables::seconds_in(dataset.unit);
  if (!seconds) {
    throw text::InputError(
        fmt::format("{}: '{}' has no unit of time; name it step_time_s or latency_ms, state one with --unit s, "
                    "or choose another with --column",
                    dataset.path, dataset.column));
  }
  const datasets::RunFacts& facts = *dataset.facts;
  const bool only_mean = !facts.text({"only_the_mean"}).empty();
  const std::size_t rows = dataset.values.size();
  std::size_t skipped = only_mean || !dataset.in_time_order
                            ? 0
                            : static_cast<std::size_t>(std::max<std::int64_t>(0, warmup - dataset.missing_at_start));
  if (skipped > 1 && skipped >= rows) {
    throw text::InputError(
        fmt::format("{}: --warmup {} leaves none of its {}", dataset.path, warmup, text::counted(rows, "step")));
  }
  if (skipped == rows) {
    notes.push_back(dataset.name + ": it has only one step, which is used though it may be a slow first one");
    skipped = 0;
  }
  if (warmup > 0 && !dataset.in_time_order)
    notes.push_back(dataset.name + ": its rows are sorted, so none counts as warm-up");

  datasets::Series times;
  datasets::Series tokens;
  for (std::size_t row = skipped; row < rows; ++row) {
    times.push_back(dataset.values[row] * *seconds);
    if (dataset.throughput.size() == rows) tokens.push_back(std::round(dataset.throughput[row] * times[row - skipped]));
  }
  const datasets::Moments moments = datasets::moments_of(times);
  if (!(moments.min > 0))
    throw text::InputError(fmt::format("{}: a step time of {} s is not above zero", dataset.path, moments.min));
  const double steps_per_row = std::fmax(1, facts.number({"steps_per_row"}));

  TrainingRun run{dataset.name, dataset.path, dataset.device};
  run.dtype = recorded_dtype(facts);
  run.gpus = dataset.gpus > 0 ? dataset.gpus : kUnknown;
  run.total_steps = only_mean ? facts.number({"total_steps"}) : static_cast<double>(rows) * steps_per_row;
  run.total_time_s = only_mean ? facts.number({"total_time_seconds"})
                               : datasets::moments_of(dataset.values).mean() * *seconds * run.total_steps;
  run.step_time_s = moments.mean();
  if (!only_mean) {
    run.median_step_time_s = datasets::median_of(times);
    run.min_step_time_s = moments.min;
    run.max_step_time_s = moments.max;
  }
  run.batch = dataset.batch;
  run.seq_len = dataset.seq_len;
  run.tokens_per_step = tokens.empty() ? run.batch * run.seq_len : datasets::moments_of(tokens).mean();
  run.tokens_per_gpu_step = facts.number({"tokens_per_gpu_step"});
  run.average_memory_gib = memory_gib(facts, "average_memory_gib", {"avg_memory_allocated_gb", "avg_memory_gb"});
  run.peak_memory_gib = memory_gib(facts, "peak_memory_gib", {"peak_memory_allocated_gb", "peak_memory_gb"});
  run.model = dataset.model;
  add_versions(facts, run);
  note_slow_start(run, times, skipped, notes);
  return run;
}

void check_stored_summary(const TrainingRun& run, const datasets::RunFacts& facts, bool all_steps,
                          datasets::Notes& notes) {
  std::vector<std::string> gaps;
  const auto check = [&](std::string_view key, double recomputed, double tolerance) {
    const double stored = facts.number({key});
    if (std::abs(stored / recomputed - 1) > tolerance) {
      gaps.push_back(fmt::format("it stores {} as {}, which should be {}", key, format::display(stored),
                                 format::display(recomputed)));
    }
  };
  if (run.cores_from != "--cores") check("gpu_cores", run.cores, 0);
  if (all_steps) {
    check("avg_step_time_seconds", run.step_time_s, 0.01);
    check("tokens_per_second", run.tokens_per_s(), 0.01);
  }
  if (!gaps.empty()) {
    notes.push_back(fmt::format("{}: its stored summary disagrees with its steps or its device, and is not used: {}",
                                run.name, text::joined(gaps, "; ")));
  }
}

}  // namespace ranksweep::reports
