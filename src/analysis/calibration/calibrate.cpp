#include "analysis/calibration/calibrate.hpp"

#include <fmt/core.h>

#include <cmath>
#include <map>
#include <memory>
#include <set>

#include "core/training/estimator.hpp"
#include "io/spec/catalogue.hpp"
#include "io/text/errors.hpp"
#include "io/text/text_file.hpp"

namespace ranksweep::calibration {
namespace {

constexpr std::size_t kMostInputBytes = std::size_t{256} << 20;
// One source's runs share their machine and their software, so together they count as this many independent ones.
constexpr double kRunsPerSource = 30;
constexpr double kMostRunWeight = 2;
constexpr std::size_t kMostRunFolds = 10;
// A few runs say little about other jobs, so their error is averaged with that of a few imagined ones.
constexpr double kDoubtedRuns = 5;
constexpr double kDoubtedError = 0.1;
// A fit that leaves more than this has been given measurements of something other than what the model describes.
constexpr double kMostFittedError = 0.35;

void set_constants(const CalibrationRequest& request, const hardware::Profile& profile, parallel::Point& point,
                   bool with_stack) {
  for (hardware::Pool& pool : point.cluster.pools) {
    if (request.fresh) {
      pool.device.profile = {};
      hardware::apply_profile(profile, pool.device);
    } else {
      spec::apply_profiles(profile, pool.device);
    }
  }
  if (!with_stack) return;
  point.training.profile =
      request.fresh ? hardware::StackProfile{} : spec::stack_profile(profile, point.training.stack);
  hardware::apply_profile(profile, point.training.stack, point.training.profile);
}

FitResult fit_into(const CalibrationRequest& request, std::vector<Observation> observations, FitScope scope,
                   hardware::Profile& profile) {
  for (Observation& observation : observations)
    set_constants(request, profile, observation.point, observation.depends_on_stack);
  FitResult result = fit_constants(std::move(observations), scope);
  for (auto& [device, values] : result.profile.devices) {
    values.merge(profile.devices[device]);
    profile.devices[device] = values;
  }
  for (auto& [stack, values] : result.profile.stacks) {
    values.merge(profile.stacks[stack]);
    profile.stacks[stack] = values;
  }
  return result;
}

void fit_timings(const CalibrationRequest& request, const std::vector<Observation>& timings, Calibration& calibration) {
  const FitResult result =
      fit_into(request, timings, request.fresh ? FitScope::architecture : FitScope::device, calibration.profile);
  const auto mean_error = [&](const std::vector<double>& predicted) {
    double sum = 0;
    for (std::size_t row = 0; row < timings.size(); ++row) sum += std::abs(predicted[row] / timings[row].seconds - 1);
    return sum / timings.size();
  };
  calibration.timings = static_cast<int>(timings.size());
  calibration.timing_error_before = mean_error(result.before);
  calibration.timing_error_after = mean_error(result.fitted);
  if (calibration.timing_error_after <= kMostFittedError) return;
  const hardware::Pool& pool = timings[0].point.cluster.pools[0];
  throw text::InputError(fmt::format(
      "no constants within their bounds explain these timings: the error stays at {:.0f}%. They were taken to be of {} "
      "with {:g} Gb/s a GPU; give the real hardware, as in --cluster '{{device: {}, gpus: 16, network: 25 Gb/s}}'",
      100 * calibration.timing_error_after, pool.device.name, pool.network * 8e-9, pool.device.name));
}

void record_evidence(const CalibrationRequest& request, Calibration& calibration) {
  std::map<std::pair<std::string, hardware::Stack>, hardware::Evidence> pairs;
  for (std::size_t row = 0; row < calibration.held_out.size(); ++row) {
    const spec::MeasuredRun& run = calibration.runs[row];
    for (const hardware::Pool& pool : run.point->cluster.pools) {
      hardware::Evidence& evidence = pairs[{pool.device.name, run.point->training.stack}];
      ++evidence.runs;
      evidence.mean_error += std::abs(step_time_error(run, calibration.held_out[row]));
    }
  }
  std::vector<hardware::Profile::MeasuredPair>& errors = calibration.profile.errors;
  std::erase_if(errors,
                [&](const hardware::Profile::MeasuredPair& old) { return pairs.contains({old.device, old.stack}); });
  for (const auto& [pair, sums] : pairs) {
    const double doubt = request.fresh ? 0 : kDoubtedRuns;
    const double error = (sums.mean_error + doubt * kDoubtedError) / (sums.runs + doubt);
    errors.push_back({pair.first, pair.second, {sums.runs, std::round(error * 1000) / 1000}});
  }
}

// Devices without runs of their own take the constants of their architecture's most measured device.
void share_with_architectures(Calibration& calibration) {
  std::map<std::string, std::map<std::string, int>> runs_of;
  for (const spec::MeasuredRun& run : calibration.runs) {
    for (const hardware::Pool& pool : run.point->cluster.pools) ++runs_of[pool.device.architecture][pool.device.name];
  }
  std::map<std::string, hardware::Profile::Values>& devices = calibration.profile.devices;
  for (const auto& [architecture, counts] : runs_of) {
    if (architecture.empty()) continue;
    const std::string chosen =
        std::ranges::max_element(counts, {}, [](const auto& count) { return count.second; })->first;
    const hardware::Profile::Values timed = devices[architecture];
    for (const auto& [name, count] : counts) devices[name].insert(timed.begin(), timed.end());
    devices[architecture] = devices[chosen];
    devices.erase(chosen);
  }
}

void fit_runs(const CalibrationRequest& request, Calibration& calibration) {
  const std::vector<spec::MeasuredRun>& runs = calibration.runs;
  std::map<std::string, int> source_sizes;
  std::set<int> widths;  // one model goes under several labels, and with fewer layers too
  for (const spec::MeasuredRun& run : runs) {
    ++source_sizes[run.source];
    widths.insert(run.point->model.hidden);
  }
  calibration.holds_out_models = widths.size() > 1;
  training::Estimator estimator;
  const auto predict = [&estimator](const parallel::Point& point) {
    return estimator.evaluate(point.setting(), point.layout, 0).step_time;
  };
  std::vector<Observation> observations;
  for (const spec::MeasuredRun& run : runs) {
    const std::size_t fold =
        calibration.holds_out_models ? run.point->model.hidden : observations.size() % kMostRunFolds;
    observations.push_back({*run.point, predict, run.step_time,
                            std::min(kMostRunWeight, kRunsPerSource / source_sizes[run.source]), true,
                            request.cross_validate ? std::to_string(fold) : ""});
  }
  const FitResult result = fit_into(request, std::move(observations), FitScope::device, calibration.profile);
  if (request.fresh) share_with_architectures(calibration);
  const std::vector<Prediction> memory = predict_runs(runs);
  const auto with_times = [&](const std::vector<double>& seconds) {
    std::vector<Prediction> predictions(memory.begin(), memory.begin() + std::ssize(seconds));
    for (std::size_t row = 0; row < seconds.size(); ++row) predictions[row].step_time = seconds[row];
    return predictions;
  };
  calibration.before = with_times(result.before);
  calibration.fitted = with_times(result.fitted);
  calibration.held_out = with_times(result.held_out);
  if (const double error = compare_runs(runs, calibration.fitted).mean_of_sources; error > kMostFittedError) {
    throw text::InputError(
        fmt::format("no constants within their bounds explain these runs: the error stays at {:.0f}%. Check that "
                    "step_time_s is in seconds, and that the devices and networks are right; 'validate' shows each run",
                    100 * error));
  }
  record_evidence(request, calibration);
}

}  // namespace

Measurements read_inputs(const CalibrationRequest& request) {
  Measurements measured;
  for (const std::string& path : request.inputs) {
    const std::string text = path.ends_with(".gz") ? "" : text::read_text_file(path, kMostInputBytes);
    std::vector<Observation> more;
    if (is_nccl_tests_output(text)) {
      more = read_nccl_tests(text, path, request.hints);
    } else if (const tables::TextTable table = tables::read_text_table(path); is_timing_table(table)) {
      for (const std::string& note : table.notes) text::warn(note);
      more = read_timing_table(table, request.hints);
    } else {
      std::vector<spec::MeasuredRun> rows = spec::read_measured_runs(path);
      check_runs(rows);
      for (spec::MeasuredRun& run : rows) {
        if (run.point && !std::isnan(run.step_time)) {
          measured.runs.push_back(std::move(run));
        } else {
          text::warn(fmt::format("{}:{}: run {} is left out: {}", path, run.line, run.id,
                                 run.point ? "it has no step_time_s" : run.problem));
        }
      }
    }
    measured.timings.insert(measured.timings.end(), more.begin(), more.end());
  }
  return measured;
}

Calibration calibrate(const CalibrationRequest& request, Measurements measurements) {
  Calibration calibration{.profile = request.start, .runs = std::move(measurements.runs)};
  const std::vector<Observation>& timings = measurements.timings;
  if (timings.empty() && calibration.runs.empty()) {
    throw text::InputError("there is nothing to fit: give runs that have a step_time_s, timings, or nccl-tests output");
  }
  if (!timings.empty()) fit_timings(request, timings, calibration);
  if (!calibration.runs.empty()) fit_runs(request, calibration);
  return calibration;
}

}  // namespace ranksweep::calibration
