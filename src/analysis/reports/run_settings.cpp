#include "analysis/reports/run_settings.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "io/datasets/dataset_names.hpp"
#include "io/datasets/device_match.hpp"
#include "io/tables/cell_text.hpp"
#include "io/text/errors.hpp"
#include "io/text/text.hpp"

namespace ranksweep::reports {

bool names_run(const std::string& name, const TrainingRun& run) {
  const std::vector<std::string> wanted = datasets::words_in(name);
  const auto says = [&](const std::string& device) {
    const std::vector<std::string> words = datasets::words_in(device);
    return !std::ranges::search(words, wanted).empty();
  };
  return datasets::name_matches(name, run.name) || says(run.device) || says(run.catalogue_device);
}

RunSettings::RunSettings(std::string option, const std::vector<std::string>& entries) : option_(std::move(option)) {
  for (const std::string& entry : entries) {
    const std::size_t sign = entry.rfind('=');
    entries_.push_back({sign == std::string::npos ? "" : entry.substr(0, sign), entry.substr(sign + 1)});
  }
}

std::optional<std::string> RunSettings::text_for(const TrainingRun& run) {
  std::optional<std::string> value;
  int closest = 0;
  for (Entry& entry : entries_) {
    if (!entry.name.empty() && !names_run(entry.name, run)) continue;
    entry.used = true;
    const int closeness = entry.name.empty() ? 0 : (datasets::name_matches(entry.name, run.name) ? 2 : 1);
    if (closeness < closest) continue;
    closest = closeness;
    value = entry.value;
  }
  return value;
}

double RunSettings::number_for(const TrainingRun& run, double fallback) {
  const std::optional<std::string> text = text_for(run);
  if (!text) return fallback;
  const std::optional<double> number = tables::parse_number(*text, tables::DecimalMark::point);
  if (!(number > 0)) throw text::InputError(fmt::format("{}: '{}' is not a number above zero", option_, *text));
  return *number;
}

void RunSettings::require_all_used(const std::vector<TrainingRun>& runs) const {
  for (const Entry& entry : entries_) {
    if (entry.used) continue;
    const auto is_meant = [&](const TrainingRun& run) { return entry.name.empty() || names_run(entry.name, run); };
    throw text::InputError(fmt::format("{}: {}", option_,
                                       std::ranges::any_of(runs, is_meant)
                                           ? "it does not apply to a sweep's points, which their spec describes"
                                           : run_suggestion(entry.name, runs)));
  }
}

std::string run_suggestion(const std::string& name, const std::vector<TrainingRun>& runs) {
  std::vector<std::string> names;
  for (const TrainingRun& run : runs) {
    for (const std::string& known : {run.name, run.catalogue_device}) {
      if (!known.empty() && std::ranges::find(names, known) == names.end()) names.push_back(known);
    }
  }
  return fmt::format("no run or device is named '{}'; {}", name, text::suggestion(name, names));
}

}  // namespace ranksweep::reports
