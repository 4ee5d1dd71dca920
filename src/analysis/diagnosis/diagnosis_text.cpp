#include "analysis/diagnosis/diagnosis_text.hpp"

#include <fmt/core.h>

#include "analysis/advice/outlook.hpp"
#include "analysis/advice/phrases.hpp"
#include "analysis/diagnosis/causes.hpp"
#include "analysis/diagnosis/changes.hpp"
#include "analysis/diagnosis/findings.hpp"
#include "io/text/text.hpp"

namespace ranksweep::diagnosis {
namespace {

// Fewer lines than this can show no stall and no drift.
constexpr std::size_t kFewLines = 5;
constexpr double kJustOutside = 1.15;

class Diagnosis {
 public:
  Diagnosis(const RunLog& log, const search::Space& space)
      : log_(log), point_(space.point(0)), outlook_(point_, detail_, space.sweep().own_record) {
    if (is_slow()) causes_ = causes_of(point_, measured());
  }

  format::Table change_table() const {
    format::Table table{{{"change"}, {"flags"}, {"step_time_s"}, {"scaled_step_time_s"}, {"peak_memory_gib"}}};
    for (const Change& change : changes_) {
      const training::Estimate& after = change.relief.estimate;
      table.rows.push_back({change.relief.change, change.flags(), after.step_time,
                            measured() * after.step_time / predicted(), after.memory.total() / kGiB});
    }
    return table;
  }

  std::string json() const {
    format::Table findings{{{"kind"}, {"text"}, {"seconds"}}};
    for (const Finding& each : pace_.findings) findings.rows.push_back({each.kind, each.text, each.seconds});
    format::Table causes{{{"kind"}, {"text"}, {"size"}}};
    for (const Cause& each : causes_) causes.rows.push_back({each.kind, each.text, each.size});
    return format::to_json(
               format::Value::Object{{"log", log_.path},
                                     {"model", point_.model.name},
                                     {"cluster", point_.cluster.name},
                                     {"layout", advice::layout_text(point_.layout)},
                                     {"measured_step_time_s", measured()},
                                     {"mean_step_time_s", pace_.mean_seconds},
                                     {"measured_lines", static_cast<std::int64_t>(pace_.lines)},
                                     {"predicted_step_time_s", predicted()},
                                     {"step_time_low_s", outlook_.range.low * predicted()},
                                     {"step_time_high_s", outlook_.range.high * predicted()},
                                     {"verdict", is_slow()    ? "slower"
                                                 : is_quick() ? "faster"
                                                              : "within"},
                                     {"measured_peak_memory_gib", log_.facts.number({"peak_allocated_gib"})},
                                     {"predicted_peak_memory_gib", detail_.estimate.memory.total() / kGiB},
                                     {"measured_reserved_memory_gib", log_.facts.number({"peak_reserved_gib"})},
                                     {"reserved_memory_gib", outlook_.reserve.total() / kGiB},
                                     {"findings", format::to_value(findings)},
                                     {"causes", format::to_value(causes)},
                                     {"changes", format::to_value(change_table())}}) +
           "\n";
  }

  std::string text(format::Format format) const {
    const auto line = [&](const std::string& words) { return advice::paragraph(words, format); };
    const auto item = [&](const std::string& words) {
      return (format == format::Format::markdown ? "- " : "  ") + line(words);
    };
    std::string text = line("Job:     " + advice::job_text(point_.setting()));
    for (const hardware::Pool& pool : point_.cluster.pools) text += line("Cluster: " + advice::pool_text(pool));
    text += line("Layout:  " + advice::layout_text(point_.layout)) + "\n" + line(verdict()) +
            line(advice::range_text(outlook_)) + line(memory());

    text += "\n" + line(!pace_.findings.empty()   ? "The log shows:"
                        : pace_.lines < kFewLines ? "The log is too short to show stalls or drift."
                                                  : "The log shows no warm-up, stall, drift or restart.");
    for (const Finding& finding : pace_.findings) text += item(finding.text);
    if (!causes_.empty())
      text += "\n" + line("Any one of these would explain the gap, and the log cannot tell them apart:");
    for (const Cause& cause : causes_) text += item(cause.text);
    if (is_slow() && measured() < kJustOutside * outlook_.range.high * predicted())
      text += item("the model's own error, since one sound run in five lies outside its range");

    text += "\n" + line(changes_.empty() ? "The model finds no change that gains on these GPUs."
                                         : "What would gain most on these GPUs, each by itself:");
    for (const Change& change : changes_) {
      const double ratio = predicted() / change.relief.estimate.step_time;
      const bool is_full = change.relief.estimate.utilization.memory > 1 - training::kUsualHeadroom;
      text += item(fmt::format("{}: {:.{}f}% faster, at {:.1f} GiB{}", change.relief.change, 100 * (ratio - 1),
                               ratio < 1.095 ? 1 : 0, change.relief.estimate.memory.total() / kGiB,
                               is_full ? ", which is nearly full" : ""));
      text += "      " + text::printable(change.flags()) + (format == format::Format::markdown ? "\n\n" : "\n");
    }
    if (!changes_.empty() && is_slow())
      text += line("These gains are the model's for a sound cluster, so find the cause of the gap first.");
    if (!changes_.empty() && !point_.setting().runs_on_current_stack())
      text += line("The flags have today's names, which an older Megatron may lack.");
    return text;
  }

 private:
  double measured() const { return pace_.steady_seconds; }
  double predicted() const { return detail_.estimate.step_time; }
  bool is_slow() const { return measured() > outlook_.range.high * predicted(); }
  bool is_quick() const { return measured() < outlook_.range.low * predicted(); }

  std::string verdict() const {
    const bool is_mean = !log_.facts.text({"only_the_mean"}).empty();
    const char* place = is_slow()    ? "slower than its range"
                        : is_quick() ? "faster than its range, so check that this is the job that ran"
                                     : "within its range";
    return fmt::format(
        "Measured {} a step ({}). The model has {}: the run takes {:.2f} times as long, {}.",
        text::human_seconds(measured()),
        is_mean ? "the run's mean" : "the median of " + text::counted(static_cast<std::int64_t>(pace_.lines), "line"),
        text::human_seconds(predicted()), measured() / predicted(), place);
  }

  std::string memory() const {
    std::vector<std::string> parts;
    for (const auto& [kind, expected] :
         {std::pair("allocated", detail_.estimate.memory.total()), {"reserved", outlook_.reserve.total()}}) {
      const double logged = log_.facts.number({fmt::format("peak_{}_gib", kind)});
      if (logged > 0)
        parts.push_back(fmt::format("{:.1f} GiB {}, where the model has {:.1f}", logged, kind, expected / kGiB));
    }
    if (parts.empty())
      return fmt::format("The log gives no memory. The model has {:.1f} GiB.", detail_.estimate.memory.total() / kGiB);
    return fmt::format("Memory: {}.{}", text::joined(parts, "; "),
                       point_.layout.pp > 1 ? " The log may lack the fullest stage." : "");
  }

  const RunLog& log_;
  parallel::Point point_;
  training::DetailedEstimate detail_ = training::estimate_point(point_);
  advice::Outlook outlook_;
  Pace pace_ = pace_of(log_);
  std::vector<Change> changes_ = changes_for(point_, detail_.estimate);
  std::vector<Cause> causes_;
};

}  // namespace

std::string render_diagnosis(const RunLog& log, const search::Space& space, format::Format format) {
  warn_of_mismatches(space.point(0), log);
  const Diagnosis diagnosis(log, space);
  if (format == format::Format::csv) return format::render(diagnosis.change_table(), format);
  return format == format::Format::json ? diagnosis.json() : diagnosis.text(format);
}

}  // namespace ranksweep::diagnosis
