#include "analysis/calibration/record.hpp"

#include <cmath>
#include <map>
#include <set>

#include "core/accuracy/range.hpp"

namespace ranksweep::calibration {
namespace {

// A few runs say little about other jobs, so their error is averaged with that of a few imagined ones.
constexpr double kDoubtedRuns = 5;
constexpr double kDoubtedError = 0.1;

double rounded(double value) { return std::round(value * 1000) / 1000 + 0.0; }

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
    errors.push_back({pair.first, pair.second, {sums.runs, rounded(error)}});
  }
}

std::vector<hardware::KnownRun> known_runs(const Calibration& calibration, const std::vector<Prediction>& held_out) {
  std::vector<hardware::KnownRun> known;
  for (std::size_t row = 0; row < calibration.runs.size(); ++row) {
    const spec::MeasuredRun& run = calibration.runs[row];
    hardware::KnownRun& each = known.emplace_back(accuracy::describe_run(*run.point));
    each.id = run.id;
    each.source = run.source;
    each.error = std::max(-0.999, rounded(step_time_error(run, calibration.fitted[row])));
    each.held_out_error = std::max(-0.999, rounded(step_time_error(run, held_out[row])));
  }
  return known;
}

hardware::TrackRecord record_of_sources(const std::vector<hardware::KnownRun>& runs) {
  hardware::TrackRecord record{accuracy::thinned(runs), accuracy::fit_widths(runs)};
  if (!record.widths) return {};
  auto& [dense_low, dense_high, experts_low, experts_high] = *record.widths;
  for (double* width : {&dense_low, &dense_high, &experts_low, &experts_high}) *width = rounded(*width);
  return record;
}

void set_held_out_ranges(const std::vector<hardware::KnownRun>& known, std::vector<Prediction>& predictions) {
  std::set<std::string> sources;
  for (const hardware::KnownRun& run : known) sources.insert(run.source);
  for (const std::string& source : sources) {
    std::vector<hardware::KnownRun> others = known;
    std::erase_if(others, [&](const hardware::KnownRun& run) { return run.source == source; });
    const hardware::TrackRecord record = record_of_sources(others);
    for (std::size_t row = 0; row < known.size(); ++row) {
      if (known[row].source != source) continue;
      const accuracy::Range range = accuracy::range_of(known[row], record);
      predictions[row].low = range.low * predictions[row].step_time;
      predictions[row].high = range.high * predictions[row].step_time;
    }
  }
}

}  // namespace

void record_errors(const CalibrationRequest& request, Calibration& calibration) {
  record_evidence(request, calibration);
  if (!request.fresh && std::ranges::any_of(calibration.runs, &spec::MeasuredRun::is_date_assumed))
    calibration.profile.software_date = Month::unknown();
  hardware::TrackRecord& record = calibration.profile.record;
  if (!calibration.source_held_out.empty()) {
    const std::vector<hardware::KnownRun> known = known_runs(calibration, calibration.source_held_out);
    record = record_of_sources(known);
    return set_held_out_ranges(known, calibration.source_held_out);
  }
  // Without a cross-validation, the fit before this one is the only one that did not see the runs.
  const std::vector<hardware::KnownRun> known =
      known_runs(calibration, calibration.held_out.empty() ? calibration.before : calibration.held_out);
  if (record.widths) record = {};
  std::erase_if(record.runs, [&](const hardware::KnownRun& old) {
    return std::ranges::any_of(known,
                               [&](const auto& run) { return run.id == old.id && accuracy::distance(run, old) == 0; });
  });
  record.runs.insert(record.runs.end(), known.begin(), known.end());
}

}  // namespace ranksweep::calibration
