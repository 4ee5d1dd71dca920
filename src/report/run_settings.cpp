#include "report/run_settings.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "data/dataset_names.hpp"
#include "report/device_match.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"
#include "tabular/cell_text.hpp"

namespace ranksweep {

bool names_run(const std::string& name, const TrainingRun& run) {
  const std::vector<std::string> wanted = words_in(name);
  const auto says = [&](const std::string& device) {
    const std::vector<std::string> words = words_in(device);
    return !std::ranges::search(words, wanted).empty();
  };
  return name_matches(name, run.name) || says(run.device) || says(run.catalogue_device);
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
    const int closeness = entry.name.empty() ? 0 : (name_matches(entry.name, run.name) ? 2 : 1);
    if (closeness < closest) continue;
    closest = closeness;
    value = entry.value;
  }
  return value;
}

double RunSettings::number_for(const TrainingRun& run, double fallback) {
  const std::optional<std::string> text = text_for(run);
  if (!text) return fallback;
  const std::optional<double> number = parse_number(*text, DecimalMark::point);
  if (!(number > 0)) throw InputError(fmt::format("{}: '{}' is not a number above zero", option_, *text));
  return *number;
}

void RunSettings::require_all_used(const std::vector<TrainingRun>& runs) const {
  for (const Entry& entry : entries_) {
    if (entry.used) continue;
    const auto is_meant = [&](const TrainingRun& run) { return entry.name.empty() || names_run(entry.name, run); };
    throw InputError(fmt::format("{}: {}", option_,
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
  return fmt::format("no run or device is named '{}'; {}", name, suggestion(name, names));
}

}  // namespace ranksweep
