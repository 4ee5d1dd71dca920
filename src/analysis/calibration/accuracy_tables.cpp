#include "analysis/calibration/accuracy_tables.hpp"

#include <fmt/core.h>

#include <cmath>

namespace ranksweep::calibration {
namespace {

format::Table run_table(const std::vector<spec::MeasuredRun>& runs, const std::vector<Prediction>& predictions) {
  format::Table table{{{"id"},
                       {"source"},
                       {"device"},
                       {"stack"},
                       {"predicted_step_time_s", "predicted", format::Style::seconds},
                       {"measured_step_time_s", "measured", format::Style::seconds},
                       {"step_time_error", "error", format::Style::signed_percent},
                       {"predicted_peak_memory_gib", "GiB predicted", format::Style::one_decimal},
                       {"measured_peak_memory_gib", "GiB measured", format::Style::one_decimal},
                       {"memory_error", "error", format::Style::signed_percent},
                       {"fits"},
                       {"problem"},
                       {"step_time_low_s", "low", format::Style::seconds},
                       {"step_time_high_s", "high", format::Style::seconds},
                       {"memory_verdict", "verdict"},
                       {"reserved_memory_gib", "GiB reserved", format::Style::one_decimal},
                       {"reserved_memory_error", "error", format::Style::signed_percent}}};
  for (std::size_t row = 0; row < runs.size(); ++row) {
    const spec::MeasuredRun& run = runs[row];
    const Prediction& prediction = predictions[row];
    table.rows.push_back(
        {run.id, run.source, run.point ? format::Value(run.point->cluster.pools[0].device.name) : format::Value(),
         run.point ? format::Value(name_of(run.point->training.stack)) : format::Value(), prediction.step_time,
         run.step_time, step_time_error(run, prediction), prediction.peak_memory / kGiB, run.peak_memory / kGiB,
         memory_error(run, prediction), run.point ? format::Value(prediction.fits) : format::Value(), run.problem,
         prediction.low, prediction.high, run.point ? format::Value(name_of(prediction.verdict)) : format::Value(),
         prediction.reserved_memory / kGiB, reserve_error(run, prediction)});
  }
  return table;
}

format::Table source_table(const std::vector<Accuracy>& sources) {
  format::Table table{{{"source"},
                       {"runs"},
                       {"unmodelled", "not modelled"},
                       {"mean_abs_error", "mean error", format::Style::percent},
                       {"max_abs_error", "max", format::Style::percent},
                       {"bias", "bias", format::Style::signed_percent},
                       {"memory_runs", "with memory"},
                       {"memory_mean_abs_error", "memory error", format::Style::percent},
                       {"wrongly_out_of_memory", "false OOM"},
                       {"wrongly_fitting", "missed OOM"},
                       {"ranked_jobs", "ranked jobs"},
                       {"pick_loss", "pick loss", format::Style::percent},
                       {"range_held", "in range", format::Style::percent},
                       {"median_half_width"},
                       {"dense_mean_abs_error"},
                       {"experts_mean_abs_error"},
                       {"reserved_memory_runs"},
                       {"reserved_memory_mean_abs_error"},
                       {"ran"},
                       {"ran_but_called_out_of_memory"},
                       {"ran_but_called_tight"}}};
  for (const Accuracy& each : sources) {
    table.rows.push_back({each.source,
                          each.runs,
                          each.unmodelled,
                          each.mean_error,
                          each.max_error,
                          each.bias,
                          each.memory_runs,
                          each.memory_error,
                          each.wrongly_out_of_memory,
                          each.wrongly_fitting,
                          each.ranked_jobs,
                          each.pick_loss,
                          each.range_held,
                          each.half_width,
                          each.dense_error,
                          each.experts_error,
                          each.reserve_runs,
                          each.reserve_error,
                          each.ran,
                          each.ran_out_of_memory,
                          each.ran_tight});
  }
  return table;
}

format::Value::Object validation_object(const Validation& validation) {
  format::Value::Object summary = std::get<format::Value::Object>(
      std::get<format::Value::Array>(format::to_value(source_table({validation.all})).data)[0].data);
  summary[0] = {"mean_of_sources", validation.mean_of_sources};
  summary.emplace_back("dense_mean_of_sources", validation.dense_mean_of_sources);
  summary.emplace_back("experts_mean_of_sources", validation.experts_mean_of_sources);
  return {{"summary", summary}, {"sources", format::to_value(source_table(validation.sources))}};
}

// Those columns, in that order.
format::Table columns_of(const format::Table& table, const std::vector<std::string>& keys) {
  format::Table chosen{{}, std::vector<std::vector<format::Value>>(table.rows.size())};
  for (const std::string& key : keys) {
    const auto index = std::ranges::find(table.columns, key, &format::TableColumn::key) - table.columns.begin();
    chosen.columns.push_back(table.columns[index]);
    for (std::size_t row = 0; row < table.rows.size(); ++row) chosen.rows[row].push_back(table.rows[row][index]);
  }
  return chosen;
}

std::string percent(double share) { return format::display(share, format::Style::percent); }

}  // namespace

std::string render_validation(const std::vector<spec::MeasuredRun>& runs, const std::vector<Prediction>& predictions,
                              format::Format format) {
  format::Table rows = run_table(runs, predictions);
  if (format == format::Format::csv) return format::render(rows, format);
  const Validation validation = compare_runs(runs, predictions);
  if (format == format::Format::json) {
    format::Value::Object object = validation_object(validation);
    object.emplace_back("runs", format::to_value(rows));
    return format::to_json(object) + "\n";
  }
  // The id names its source well enough for a person.
  rows = columns_of(rows, {"id", "device", "stack", "predicted_step_time_s", "step_time_low_s", "step_time_high_s",
                           "measured_step_time_s", "step_time_error", "predicted_peak_memory_gib",
                           "measured_peak_memory_gib", "memory_error", "memory_verdict", "problem"});
  const format::Table sources = columns_of(
      source_table(validation.sources),
      {"source", "runs", "unmodelled", "mean_abs_error", "max_abs_error", "bias", "range_held", "memory_runs",
       "memory_mean_abs_error", "wrongly_out_of_memory", "wrongly_fitting", "ranked_jobs", "pick_loss"});
  std::string text = format::render(rows, format) + "\n" + format::render(sources, format) + "\n";
  const Accuracy& all = validation.all;
  if (!std::isnan(all.mean_error)) {
    text += fmt::format("Step time: {} mean error over the sources, {} over the runs, {} at worst.\n",
                        percent(validation.mean_of_sources), percent(all.mean_error), percent(all.max_error));
  }
  if (!std::isnan(all.range_held)) {
    text += fmt::format("Range: it held {} of the runs, and is meant to hold 80%. Its median half-width is {}.\n",
                        percent(all.range_held), percent(all.half_width));
  }
  if (all.reserve_runs > 0)
    text += fmt::format("Reserved memory: {} mean error (runs that report it: {}).\n", percent(all.reserve_error),
                        all.reserve_runs);
  if (all.ran_out_of_memory + all.ran_tight > 0) {
    text += fmt::format("Of the {} that ran, {} are called out of memory and {} tight.\n", all.ran,
                        all.ran_out_of_memory, all.ran_tight);
  }
  if (all.memory_runs > 0)
    text += fmt::format("Allocated memory: {} mean error (runs that report it: {}).\n", percent(all.memory_error),
                        all.memory_runs);
  if (all.ranked_jobs > 0) {
    text += fmt::format(
        "Pick loss: the predicted best layout ran {} slower than the best, on average (jobs with several: {}).\n",
        percent(all.pick_loss), all.ranked_jobs);
  }
  if (all.unmodelled > 0)
    text +=
        fmt::format("{} of {} runs could not be modelled; the problem column says why.\n", all.unmodelled, all.runs);
  return text;
}

std::string render_calibration(const Calibration& calibration, format::Format format) {
  const bool has_held_out = !calibration.held_out.empty();
  const Validation before = compare_runs(calibration.runs, calibration.before);
  const Validation fitted = compare_runs(calibration.runs, calibration.fitted);
  const Validation held_out = has_held_out ? compare_runs(calibration.runs, calibration.held_out) : Validation{};
  const bool has_source_held_out = !calibration.source_held_out.empty();
  const Validation source_held_out =
      has_source_held_out ? compare_runs(calibration.runs, calibration.source_held_out) : Validation{};
  if (format == format::Format::json) {
    format::Value::Object object = {{"timings", format::Value::Object{{"count", calibration.timings},
                                                                      {"error_before", calibration.timing_error_before},
                                                                      {"error_after", calibration.timing_error_after}}},
                                    {"before", validation_object(before)},
                                    {"fitted", validation_object(fitted)}};
    format::Value::Object crossed = validation_object(held_out);
    crossed.emplace_back("holds_out", calibration.holds_out_models ? "models" : "runs");
    if (has_held_out) crossed.emplace_back("runs", format::to_value(run_table(calibration.runs, calibration.held_out)));
    object.emplace_back("cross_validated", has_held_out ? format::Value(crossed) : format::Value());
    format::Value::Object unseen = validation_object(source_held_out);
    if (has_source_held_out)
      unseen.emplace_back("runs", format::to_value(run_table(calibration.runs, calibration.source_held_out)));
    object.emplace_back("source_left_out", has_source_held_out ? format::Value(unseen) : format::Value());
    return format::to_json(object) + "\n";
  }
  format::Table table{{{"source"},
                       {"count"},
                       {"error_before", "before", format::Style::percent},
                       {"error_fitted", "fitted", format::Style::percent},
                       {"error_cross_validated", "cross-validated", format::Style::percent}}};
  if (calibration.timings > 0) {
    table.rows.push_back(
        {"timings", calibration.timings, calibration.timing_error_before, calibration.timing_error_after, kUnknown});
  }
  for (std::size_t index = 0; index < before.sources.size(); ++index) {
    const Accuracy& source = before.sources[index];
    table.rows.push_back({source.source.empty() ? "runs" : source.source, source.runs, source.mean_error,
                          fitted.sources[index].mean_error,
                          has_held_out ? held_out.sources[index].mean_error : kUnknown});
  }
  if (before.sources.size() > 1) {
    table.rows.push_back({"mean of the sources", before.all.runs, before.mean_of_sources, fitted.mean_of_sources,
                          held_out.mean_of_sources});
  }
  if (has_source_held_out) {
    table.columns.push_back({"error_source_left_out", "source left out", format::Style::percent});
    auto row = table.rows.begin();
    if (calibration.timings > 0) (row++)->emplace_back(kUnknown);
    for (const Accuracy& source : source_held_out.sources) (row++)->emplace_back(source.mean_error);
    row->emplace_back(source_held_out.mean_of_sources);
  }
  std::string text = format::render(table, format);
  if (format == format::Format::csv) return text;
  text += "\nThese are mean absolute errors of time.";
  if (has_held_out) {
    text += fmt::format(" Cross-validated: each {} is predicted by a fit without it.\nExpect that error on new runs.",
                        calibration.holds_out_models ? "model" : "run");
    if (held_out.mean_of_sources > before.mean_of_sources)
      text += " It is above the error before, so this profile does not help.";
  }
  return text + "\n";
}

}  // namespace ranksweep::calibration
