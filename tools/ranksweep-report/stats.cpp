#include <fmt/core.h>

#include <memory>

#include "analysis/reports/distribution.hpp"
#include "io/datasets/grouping.hpp"
#include "io/tables/cell_text.hpp"
#include "io/text/errors.hpp"
#include "ranksweep-report/options.hpp"

namespace ranksweep {
namespace {

struct StatsArguments : AnalysisArguments {
  std::string percentiles = "50,90,95,99";
  reports::DistributionOptions distribution;
};

std::vector<double> listed_percents(const std::string& list) {
  std::vector<double> percents;
  for (const std::string& entry : datasets::comma_separated({list})) {
    const auto percent = tables::parse_number(entry.substr(entry.starts_with('p') ? 1 : 0));
    if (!percent) throw text::InputError(fmt::format("--percentiles: '{}' is not a number; write 50,99,99.9", entry));
    percents.push_back(*percent);
  }
  return percents;
}

cli::Action define_stats(cli::Command& command) {
  const auto given = std::make_shared<StatsArguments>();
  add_analysis_arguments(command, *given);
  command.option("--percentiles", given->percentiles, "The percentiles to show");
  command.option("--bins", given->distribution.bins, "Bins of the histogram; 0 draws none");
  add_row_limit(command, given->distribution.top);
  command.example("ranksweep-report stats trace.h5 --column duration_ns --group-by pipeline_stage");
  command.example("ranksweep-report stats 'runs/**/events.jsonl' --percentiles 50,99,99.9");
  return [given] {
    given->distribution.percents = listed_percents(given->percentiles);
    datasets::Notes notes;
    const std::vector<datasets::Dataset> datasets = datasets::load_datasets(given->inputs, given->input, notes);
    reports::print_report(reports::distribution_report(datasets, given->distribution), notes, given->format);
  };
}

const cli::CommandRegistration kStatsCommand(30, "stats", "Mean, spread, percentiles and a histogram of a column",
                                             define_stats);

}  // namespace
}  // namespace ranksweep
