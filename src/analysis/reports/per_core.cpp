#include "analysis/reports/per_core.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "analysis/reports/run_settings.hpp"
#include "analysis/reports/wording.hpp"
#include "io/tables/cell_text.hpp"
#include "io/text/errors.hpp"
#include "io/text/text.hpp"

namespace ranksweep::reports {
namespace {

format::Value text_or_null(const std::string& text) { return text.empty() ? format::Value() : format::Value(text); }

// A column with no heading is left out of the table for people.
void add_run(format::Table& table, const TrainingRun& run, const TrainingRun& reference) {
  const bool first = table.rows.empty();
  std::vector<format::Value>& row = table.rows.emplace_back();
  const auto add = [&](const char* key, const char* heading, format::Value value,
                       format::Style style = format::Style::plain) {
    if (first) table.columns.push_back({key, heading, style});
    row.push_back(std::move(value));
  };
  const auto ratio = [&](double (TrainingRun::*figure)() const) { return (run.*figure)() / (reference.*figure)(); };
  add("name", "", run.name);
  add("device", "device", text_or_null(run.device));
  add("catalogue_device", "", text_or_null(run.catalogue_device));
  add("gpus", "GPUs", whole_or_real(run.gpus), format::Style::commas);
  add("cores", "cores in one GPU", whole_or_real(run.cores), format::Style::commas);
  add("cores_from", "", text_or_null(run.cores_from));
  add("total_steps", "total steps", whole_or_real(run.total_steps), format::Style::commas);
  add("total_time_s", "total time", run.total_time_s, format::Style::seconds);
  add("step_time_s", "mean step time, s", run.step_time_s);
  add("median_step_time_s", "median step time, s", run.median_step_time_s);
  add("min_step_time_s", "", run.min_step_time_s);
  add("max_step_time_s", "", run.max_step_time_s);
  add("tokens_per_step", "tokens in a step", whole_or_real(run.tokens_per_step), format::Style::commas);
  add("steps_per_s", "steps/s", run.steps_per_s());
  add("tokens_per_s", "tokens/s", run.tokens_per_s(), format::Style::commas);
  add("tokens_per_s_per_gpu", "tokens/s/GPU", run.tokens_per_s_per_gpu(), format::Style::commas);
  add("steps_per_s_per_core", "steps/s/core", run.steps_per_s_per_core());
  add("tokens_per_s_per_core", "tokens/s/core", run.tokens_per_s_per_core());
  add("average_memory_gib", "average memory, GiB", run.average_memory_gib, format::Style::one_decimal);
  add("peak_memory_gib", "peak memory, GiB", run.peak_memory_gib, format::Style::one_decimal);
  add("speed_ratio", "ratio of steps/s", ratio(&TrainingRun::steps_per_s), format::Style::two_decimals);
  add("per_core_ratio", "ratio of steps/s/core", ratio(&TrainingRun::steps_per_s_per_core),
      format::Style::two_decimals);
  add("tokens_ratio", "ratio of tokens/s", ratio(&TrainingRun::tokens_per_s), format::Style::two_decimals);
  add("tokens_per_core_ratio", "ratio of tokens/s/core", ratio(&TrainingRun::tokens_per_s_per_core),
      format::Style::two_decimals);
  add("model", "model", text_or_null(run.model));
  add("dtype", "", text_or_null(run.dtype));
  add("peak_tflops", "peak TFLOP/s of one GPU", run.peak_flops / 1e12, format::Style::one_decimal);
  add("tokens_per_s_per_peak_tflops", "tokens/s per peak TFLOP/s",
      run.tokens_per_s_per_gpu() / (run.peak_flops / 1e12));
  add("share_of_peak", "share of peak FLOP/s", run.share_of_peak, format::Style::percent);
  add("price", "price of one GPU", run.price, format::Style::commas);
  add("price_per_core", "price per core", run.price / run.cores);
  add("price_per_steps_per_s", "price of one GPU per step/s", run.price / run.steps_per_s());
  add("price_per_tokens_per_s", "price per token/s", run.price / run.tokens_per_s_per_gpu());
  add("path", "", run.path);
}

// One column for each run, in as many tables as keep the lines short. A figure that no run has is left out.
void add_side_by_side(const std::string& title, const format::Table& table, const std::vector<TrainingRun>& runs,
                      Report& report) {
  constexpr std::size_t kAbreast = 4;
  for (std::size_t first = 0; first < runs.size(); first += kAbreast) {
    const std::size_t end = std::min(first + kAbreast, runs.size());
    ReportSection section{first == 0 ? title : title + ", continued"};
    section.table.columns.push_back({"figure", " "});
    for (std::size_t run = first; run < end; ++run) section.table.columns.push_back({runs[run].name});
    for (std::size_t figure = 0; figure < table.columns.size(); ++figure) {
      if (std::ranges::all_of(table.rows, [&](const auto& row) { return row[figure].is_null(); })) continue;
      std::vector<format::Value>& row = section.table.rows.emplace_back(1, table.columns[figure].heading);
      for (std::size_t run = first; run < end; ++run)
        row.emplace_back(format::display(table.rows[run][figure], table.columns[figure].style));
    }
    if (!section.table.rows.empty()) report.sections.push_back(std::move(section));
  }
}

format::Table versions_table(const std::vector<TrainingRun>& runs) {
  format::Table table{{{"device", "device"},
                       {"catalogue_device", "in the catalogue"},
                       {"cores_from", "cores from"},
                       {"dtype", "dtype of the peak"}}};
  for (const TrainingRun& run : runs) {
    std::vector<format::Value>& row = table.rows.emplace_back();
    for (const std::string& text : {run.device, run.catalogue_device, run.cores_from, run.dtype})
      row.push_back(text_or_null(text));
    for (const auto& [title, text] : run.versions) {
      const std::size_t column =
          std::ranges::find(table.columns, title, &format::TableColumn::key) - table.columns.begin();
      if (column == table.columns.size()) table.columns.push_back({title, title});
      row.resize(table.columns.size());
      row[column] = text;
    }
  }
  for (std::vector<format::Value>& row : table.rows) row.resize(table.columns.size());
  return table;
}

const TrainingRun& reference_run(const std::vector<TrainingRun>& runs, const std::string& name) {
  if (name.empty()) return *std::ranges::max_element(runs, {}, &TrainingRun::step_time_s);
  const auto named = std::ranges::find(runs, name, &TrainingRun::name);
  if (named != runs.end()) return *named;
  const auto is_meant = [&](const TrainingRun& run) { return names_run(name, run); };
  const auto meant = std::ranges::count_if(runs, is_meant);
  if (meant == 0) throw text::InputError("--reference: " + run_suggestion(name, runs));
  if (meant > 1)
    throw text::InputError(fmt::format("--reference: '{}' fits {} runs; give one run's name", name, meant));
  return *std::ranges::find_if(runs, is_meant);
}

bool steps_differ(const TrainingRun& run, const TrainingRun& other) {
  return std::islessgreater(run.tokens_per_step, other.tokens_per_step) || std::islessgreater(run.gpus, other.gpus);
}

bool compares_by_tokens(const TrainingRun& run, const TrainingRun& reference) {
  return steps_differ(run, reference) && run.tokens_per_s() > 0 && reference.tokens_per_s() > 0;
}

double speed_over(const TrainingRun& run, const TrainingRun& reference) {
  return compares_by_tokens(run, reference) ? run.tokens_per_s() / reference.tokens_per_s()
                                            : run.steps_per_s() / reference.steps_per_s();
}

std::string comparison_of(const TrainingRun& run, const TrainingRun& reference) {
  const bool by_tokens = compares_by_tokens(run, reference);
  const double speed = speed_over(run, reference);
  const double per_core = by_tokens ? run.tokens_per_s_per_core() / reference.tokens_per_s_per_core()
                                    : run.steps_per_s_per_core() / reference.steps_per_s_per_core();
  return fmt::format("{} makes {:.2f}× the {} of {}{}.", run.name, speed, by_tokens ? "tokens/s" : "steps/s",
                     reference.name, std::isnan(per_core) ? "" : fmt::format(", and {:.2f}× per core", per_core));
}

}  // namespace

Report per_core_report(const std::vector<TrainingRun>& runs, const PerCoreOptions& options) {
  const TrainingRun& reference = reference_run(runs, options.reference);
  Report report{"Throughput per GPU core"};
  std::vector<std::string> unlike;
  std::vector<const TrainingRun*> rivals;
  for (const TrainingRun& run : runs) {
    add_run(report.csv, run, reference);
    if (&run != &reference) rivals.push_back(&run);
    if (steps_differ(run, reference)) unlike.push_back(run.name);
  }
  std::ranges::stable_sort(rivals, std::greater(), [&](const TrainingRun* run) { return speed_over(*run, reference); });
  rivals.resize(std::min<std::size_t>(rivals.size(), 10));
  for (const TrainingRun* run : rivals) report.verdict.push_back(comparison_of(*run, reference));
  if (runs.size() == 1) {
    report.verdict.push_back(fmt::format("{} takes {} a step. There is no other run to compare it with.",
                                         reference.name, text::human_seconds(reference.step_time_s)));
  }
  if (!unlike.empty()) {
    report.notes.push_back(
        fmt::format("the steps of {} differ from those of {} in tokens or in GPUs, so steps/s do not "
                    "compare; go by tokens/s/core",
                    name_list(unlike), reference.name));
  }
  const auto other_model = std::ranges::find_if(runs, [&](const TrainingRun& run) {
    return !run.model.empty() && !reference.model.empty() && run.model != reference.model;
  });
  if (other_model != runs.end()) {
    report.notes.push_back(fmt::format("{} trains {} but {} trains {}, so only their shares of peak FLOP/s compare",
                                       other_model->name, other_model->model, reference.name, reference.model));
  }
  add_side_by_side("Performance", headed_columns(report.csv), runs, report);
  std::string& remark = report.sections.back().remark;
  remark = "Ratios are against " + reference.name + ". Cores of different vendors are not alike";
  const bool all_shares = std::ranges::all_of(runs, [](const TrainingRun& run) { return run.share_of_peak > 0; });
  remark += all_shares ? ", so see the share of peak FLOP/s too." : "; --model adds the share of peak FLOP/s.";
  add_side_by_side("Hardware and software", versions_table(runs), runs, report);

  format::Value::Array objects = std::get<format::Value::Array>(format::to_value(report.csv).data);
  for (std::size_t index = 0; index < runs.size(); ++index) {
    format::Value::Object versions;
    for (const auto& [title, text] : runs[index].versions) versions.emplace_back(tables::column_key(title), text);
    std::get<format::Value::Object>(objects[index].data).emplace_back("versions", versions);
  }
  report.json = {{"reference", reference.name}, {"runs", objects}};
  return report;
}

}  // namespace ranksweep::reports
