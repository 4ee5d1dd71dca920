#include "analysis/calibration/calibrate.hpp"

#include <fmt/core.h>

#include <cmath>
#include <map>

#include "analysis/calibration/nccl_tests.hpp"
#include "analysis/calibration/record.hpp"
#include "analysis/calibration/relatives.hpp"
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
constexpr double kMostSourceRunWeight = 4;  // among the many sources of a fresh fit
constexpr std::size_t kMostRunFolds = 10;
// A fit that leaves more than this has been given measurements of something other than what the model describes.
constexpr double kMostFittedError = 0.35;

// FSDP's runs used the first FlashAttention, in Triton, which has about half the rate of the second (Dao, 2023).
hardware::StackProfile generic_constants(hardware::Stack stack) {
  return {.attention_share = stack == hardware::Stack::pytorch_fsdp ? 0.55 : 1};
}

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
      request.fresh ? generic_constants(point.training.stack) : spec::stack_profile(profile, point.training.stack);
  hardware::apply_profile(profile, point.training.stack, point.training.profile);
}

FitResult fit_into(const CalibrationRequest& request, std::vector<Observation> observations, FitScope scope,
                   hardware::Profile& profile, const hardware::Profile& pinned = {}) {
  for (Observation& observation : observations)
    set_constants(request, profile, observation.point, observation.depends_on_stack);
  FitResult result = fit_constants(std::move(observations), scope, pinned);
  for (const auto& [device, values] : result.profile.devices) {
    for (const auto& [name, value] : values) profile.devices[device][name] = value;
  }
  for (const auto& [stack, values] : result.profile.stacks) {
    for (const auto& [name, value] : values) profile.stacks[stack][name] = value;
  }
  return result;
}

// All-reduces alone cannot tell a quick link from a switch that sums. What they gain on a ring goes to the switch,
// since gathers would gain nothing by it.
std::vector<Observation> with_link_held(const CalibrationRequest& request, std::vector<Observation> timings,
                                        const hardware::Profile& profile) {
  if (std::ranges::count(timings, LinkUse::plain, &Observation::link_use) > 0) return timings;
  const Observation* longest = nullptr;
  for (const Observation& timing : timings) {
    if (timing.link_use != LinkUse::none && (longest == nullptr || timing.measured > longest->measured))
      longest = &timing;
  }
  if (longest == nullptr) return timings;
  parallel::Point on_ring = longest->point;
  set_constants(request, profile, on_ring, false);
  on_ring.cluster.pools[0].device.profile.switch_reduction = 1;
  if (longest->predict(on_ring) < longest->measured) return timings;
  for (Observation& timing : timings) timing.held = {"link_efficiency", "pair_efficiency"};
  return timings;
}

// Returns the constants that they bear on.
hardware::Profile fit_timings(const CalibrationRequest& request, const std::vector<Observation>& timings,
                              Calibration& calibration) {
  const FitResult result = fit_into(request, with_link_held(request, timings, calibration.profile),
                                    request.fresh ? FitScope::architecture : FitScope::device, calibration.profile);
  const auto mean_error = [&](const std::vector<double>& predicted) {
    double sum = 0;
    for (std::size_t row = 0; row < timings.size(); ++row) sum += std::abs(predicted[row] / timings[row].measured - 1);
    return sum / timings.size();
  };
  calibration.timings = static_cast<int>(timings.size());
  calibration.timing_error_before = mean_error(result.before);
  calibration.timing_error_after = mean_error(result.fitted);
  if (calibration.timing_error_after <= kMostFittedError) return result.profile;
  const hardware::Pool& pool = timings[0].point.cluster.pools[0];
  throw text::InputError(fmt::format(
      "no constants within their bounds explain these timings: the error stays at {:.0f}%. They were taken to be of {} "
      "with {:g} Gb/s a GPU; give the real hardware, as in --cluster '{{device: {}, gpus: 16, network: 25 Gb/s}}'",
      100 * calibration.timing_error_after, pool.device.name, pool.network * 8e-9, pool.device.name));
}

// So that each source weighs about the same.
std::vector<double> run_weights(const CalibrationRequest& request, const std::vector<spec::MeasuredRun>& runs) {
  std::map<std::string, int> source_sizes;
  for (const spec::MeasuredRun& run : runs) ++source_sizes[run.source];
  std::vector<double> weights(runs.size());
  std::ranges::transform(runs, weights.begin(), [&](const spec::MeasuredRun& run) {
    return run.weight *
           std::min(request.fresh ? kMostSourceRunWeight : kMostRunWeight, kRunsPerSource / source_sizes[run.source]);
  });
  return weights;
}

double step_time_of(const parallel::Point& point) {
  thread_local training::Estimator estimator;
  return estimator.evaluate(point.setting(), point.layout, 0).step_time;
}

std::vector<Observation> step_time_observations(const CalibrationRequest& request, Calibration& calibration) {
  const std::vector<spec::MeasuredRun>& runs = calibration.runs;
  // One model goes under several labels, and with fewer layers too.
  const auto model_of = [](const spec::MeasuredRun& run) {
    const model::Model& model = run.point->model;
    return fmt::format("{} {} {}", model.hidden, model.experts, model.has_experts() ? model.expert_ffn : model.ffn);
  };
  calibration.holds_out_models =
      std::ranges::any_of(runs, [&](const spec::MeasuredRun& run) { return model_of(run) != model_of(runs[0]); });
  const std::vector<double> weights = run_weights(request, runs);
  std::vector<Observation> observations;
  for (std::size_t row = 0; row < runs.size(); ++row) {
    const spec::MeasuredRun& run = runs[row];
    observations.push_back({*run.point, step_time_of, run.step_time, weights[row]});
    if (!request.cross_validate) continue;
    observations.back().folds = {calibration.holds_out_models ? model_of(run) : std::to_string(row % kMostRunFolds),
                                 request.fresh ? run.source : ""};
  }
  return observations;
}

void fit_reserves(const CalibrationRequest& request, Calibration& calibration) {
  std::vector<Observation> observations;
  for (const spec::MeasuredRun& run : calibration.runs) {
    if (!measures_reserve(run)) continue;
    const auto predict = [detail = training::estimate_point(*run.point)](const parallel::Point& point) {
      return accuracy::reserve_of(point, detail).total();
    };
    observations.push_back({*run.point, predict, run.peak_memory, run.weight});
  }
  if (!observations.empty())
    fit_into(request, std::move(observations), request.fresh ? FitScope::architecture : FitScope::device,
             calibration.profile);
}

DeviceNames devices_of(const std::vector<Observation>& observations) {
  DeviceNames names;
  for (const Observation& observation : observations) {
    for (const hardware::Pool& pool : observation.point.cluster.pools) names.insert(pool.device.name);
  }
  return names;
}

void fit_runs(const CalibrationRequest& request, const hardware::Profile& pinned, const DeviceNames& timed,
              Calibration& calibration) {
  const std::vector<spec::MeasuredRun>& runs = calibration.runs;
  std::vector<Observation> observations = step_time_observations(request, calibration);
  const DeviceNames devices = devices_of(observations);
  if (request.fresh) start_from_timed_relatives(timed, devices, calibration.profile);
  const FitResult result = fit_into(request, std::move(observations), request.fresh ? FitScope::both : FitScope::device,
                                    calibration.profile, pinned);
  fit_reserves(request, calibration);
  if (request.fresh) extend_to_catalogue(devices, calibration.profile);
  std::vector<spec::MeasuredRun> refitted = runs;
  for (spec::MeasuredRun& run : refitted) set_constants(request, calibration.profile, *run.point, true);
  const auto with_times = [](std::vector<Prediction> predictions, const std::vector<double>& seconds) {
    predictions.resize(seconds.size());
    for (std::size_t row = 0; row < seconds.size(); ++row) {
      predictions[row].step_time = seconds[row];
      predictions[row].low = predictions[row].high = kUnknown;
    }
    return predictions;
  };
  const std::vector<Prediction> after = predict_runs(refitted);
  calibration.before = with_times(predict_runs(runs), result.before);
  calibration.fitted = with_times(after, result.fitted);
  calibration.held_out = with_times(after, result.held_out[index_of(Fold::model)]);
  calibration.source_held_out = with_times(after, result.held_out[index_of(Fold::source)]);
  if (const double error = compare_runs(runs, calibration.fitted).mean_of_sources; error > kMostFittedError) {
    throw text::InputError(
        fmt::format("no constants within their bounds explain these runs: the error stays at {:.0f}%. Check that "
                    "step_time_s is in seconds, and that the devices and networks are right; 'validate' shows each run",
                    100 * error));
  }
  record_errors(request, calibration);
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
      std::vector<spec::MeasuredRun> rows = spec::read_measured_runs(path, request.start);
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
  const hardware::Profile pinned = timings.empty() ? hardware::Profile{} : fit_timings(request, timings, calibration);
  if (request.fresh) share_amd_timings(calibration.profile);
  if (!calibration.runs.empty()) fit_runs(request, pinned, devices_of(timings), calibration);
  return calibration;
}

}  // namespace ranksweep::calibration
