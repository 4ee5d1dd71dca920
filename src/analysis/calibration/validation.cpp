#include "analysis/calibration/validation.hpp"

#include <fmt/core.h>

#include <cmath>
#include <map>

#include "core/accuracy/range.hpp"
#include "core/layers/parameters.hpp"
#include "core/parallel/training_keys.hpp"
#include "core/training/legality.hpp"
#include "io/spec/catalogue.hpp"

namespace ranksweep::calibration {
namespace {

struct RunningMean {
  double sum = 0;
  int count = 0;

  void add(double value) {
    if (std::isnan(value)) return;
    sum += value;
    ++count;
  }
  double value() const { return count > 0 ? sum / count : kUnknown; }
};

// Equal for runs that differ in their layouts alone.
std::string job_of(const spec::MeasuredRun& run) {
  const model::Model& model = run.point->model;
  const parallel::Training& training = run.point->training;
  std::string job =
      fmt::format("{}|{} {} {} {} {}|{} {} {} {} {}", run.source, layers::count_parameters(model, training.seq_len),
                  model.layers, model.hidden, model.heads, model.top_k, training.seq_len, training.global_batch,
                  name_of(training.dtype), name_of(training.stack), training.flash_attention);
  const std::vector<parallel::TrainingKey>& keys = parallel::training_keys();
  for (const auto* key = find_key(keys, "optimizer_dtype"); key != keys.data() + keys.size(); ++key)
    job += " " + cell_text(*key, key->get(training));
  job += fmt::format(" {}", model.mtp_layers);
  for (const hardware::Pool& pool : run.point->cluster.pools) {
    job += fmt::format("|{} {} {} {}", pool.device.name, pool.gpus, pool.gpus_per_node, pool.network);
  }
  return job;
}

Accuracy accuracy_of(const std::vector<std::size_t>& rows, const std::vector<spec::MeasuredRun>& runs,
                     const std::vector<Prediction>& predictions) {
  Accuracy accuracy;
  RunningMean error, bias, memory, loss, dense, experts, held, reserve;
  std::vector<double> half_widths;
  std::map<std::string, std::vector<std::size_t>> jobs;
  for (const std::size_t row : rows) {
    const spec::MeasuredRun& run = runs[row];
    ++accuracy.runs;
    if (!run.point) {
      ++accuracy.unmodelled;
      continue;
    }
    const double miss = step_time_error(run, predictions[row]);
    error.add(std::abs(miss));
    bias.add(miss);
    accuracy.max_error = std::fmax(accuracy.max_error, std::abs(miss));
    memory.add(std::abs(memory_error(run, predictions[row])));
    const bool ran = run.oom ? !*run.oom : !std::isnan(run.step_time);
    accuracy.wrongly_out_of_memory += ran && !predictions[row].fits ? 1 : 0;
    accuracy.wrongly_fitting += run.oom.value_or(false) && predictions[row].fits ? 1 : 0;
    const Prediction& prediction = predictions[row];
    reserve.add(std::abs(reserve_error(run, prediction)));
    accuracy.ran += ran ? 1 : 0;
    accuracy.ran_out_of_memory += ran && prediction.verdict == accuracy::MemoryVerdict::out_of_memory ? 1 : 0;
    accuracy.ran_tight += ran && prediction.verdict == accuracy::MemoryVerdict::tight ? 1 : 0;
    if (std::isnan(miss)) continue;
    jobs[job_of(run)].push_back(row);
    (run.point->model.has_experts() ? experts : dense).add(std::abs(miss));
    if (std::isnan(prediction.low)) continue;
    held.add(prediction.low <= run.step_time && run.step_time <= prediction.high ? 1 : 0);
    half_widths.push_back((prediction.high - prediction.low) / 2 / prediction.step_time);
  }
  for (const auto& [job, members] : jobs) {
    const parallel::Layout& first = runs[members[0]].point->layout;
    if (std::ranges::all_of(members, [&](std::size_t row) { return runs[row].point->layout == first; })) continue;
    // A layout that is predicted not to fit would not be picked. Of repeated measurements, the slower counts.
    const std::size_t pick = std::ranges::min(members, {}, [&](std::size_t row) {
      return std::tuple(!predictions[row].fits, predictions[row].step_time, -runs[row].step_time);
    });
    const std::size_t best = std::ranges::min(members, {}, [&](std::size_t row) { return runs[row].step_time; });
    loss.add(runs[pick].step_time / runs[best].step_time - 1);
  }
  accuracy.mean_error = error.value();
  accuracy.bias = bias.value();
  accuracy.memory_runs = memory.count;
  accuracy.memory_error = memory.value();
  accuracy.ranked_jobs = loss.count;
  accuracy.pick_loss = loss.value();
  accuracy.dense_error = dense.value();
  accuracy.experts_error = experts.value();
  accuracy.range_held = held.value();
  std::ranges::sort(half_widths);
  if (!half_widths.empty()) accuracy.half_width = half_widths[half_widths.size() / 2];
  accuracy.reserve_runs = reserve.count;
  accuracy.reserve_error = reserve.value();
  return accuracy;
}

}  // namespace

void check_runs(std::vector<spec::MeasuredRun>& runs) {
  for (spec::MeasuredRun& run : runs) {
    if (!run.point) continue;
    if (const Rule* broken = training::check_layout(run.point->setting(), run.point->layout)) {
      run.problem = training::explain_rule(*broken, run.point->setting(), run.point->layout);
      run.point.reset();
    }
  }
}

std::vector<Prediction> predict_runs(const std::vector<spec::MeasuredRun>& runs, const hardware::TrackRecord& own) {
  std::vector<Prediction> predictions(runs.size());
  for (std::size_t row = 0; row < runs.size(); ++row) {
    if (!runs[row].point) continue;
    const parallel::Point& point = *runs[row].point;
    const training::DetailedEstimate detail = training::estimate_point(point);
    const training::Estimate& estimate = detail.estimate;
    const accuracy::Reserve reserve = accuracy::reserve_of(point, detail);
    const accuracy::Range range = accuracy::range_of(accuracy::describe_run(point), spec::built_in_record(), own);
    predictions[row] = {.step_time = estimate.step_time,
                        .peak_memory = estimate.memory.total(),
                        .fits = estimate.fits,
                        .reserved_memory = reserve.total(),
                        .verdict = reserve.verdict,
                        .low = range.low * estimate.step_time,
                        .high = range.high * estimate.step_time};
  }
  return predictions;
}

double step_time_error(const spec::MeasuredRun& run, const Prediction& prediction) {
  return prediction.step_time / run.step_time - 1;
}

double memory_error(const spec::MeasuredRun& run, const Prediction& prediction) {
  return run.memory_kind.empty() || run.memory_kind == "allocated" ? prediction.peak_memory / run.peak_memory - 1
                                                                   : kUnknown;
}

bool measures_reserve(const spec::MeasuredRun& run) {
  return !std::isnan(run.peak_memory) && (run.memory_kind == "reserved" || run.memory_kind == "device");
}

double reserve_error(const spec::MeasuredRun& run, const Prediction& prediction) {
  return measures_reserve(run) ? prediction.reserved_memory / run.peak_memory - 1 : kUnknown;
}

Validation compare_runs(const std::vector<spec::MeasuredRun>& runs, const std::vector<Prediction>& predictions) {
  std::vector<std::size_t> all;
  std::map<std::string, std::vector<std::size_t>> by_source;
  for (std::size_t row = 0; row < runs.size(); ++row) {
    all.push_back(row);
    by_source[runs[row].source].push_back(row);
  }
  Validation validation{{}, accuracy_of(all, runs, predictions)};
  RunningMean of_sources, dense, experts;
  for (const std::size_t row : all) {
    const std::vector<std::size_t>& rows = by_source[runs[row].source];
    if (rows[0] != row) continue;
    validation.sources.push_back(accuracy_of(rows, runs, predictions));
    validation.sources.back().source = runs[row].source;
    of_sources.add(validation.sources.back().mean_error);
    dense.add(validation.sources.back().dense_error);
    experts.add(validation.sources.back().experts_error);
  }
  validation.dense_mean_of_sources = dense.value();
  validation.experts_mean_of_sources = experts.value();
  validation.mean_of_sources = of_sources.value();
  return validation;
}

}  // namespace ranksweep::calibration
