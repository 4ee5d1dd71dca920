#include "analysis/reports/summary.hpp"

#include <memory>

#include "ranksweep-report/options.hpp"

namespace ranksweep {
namespace {

cli::Action define_summary(cli::Command& command) {
  const auto given = std::make_shared<AnalysisArguments>();
  const auto top = std::make_shared<reports::RowLimit>();
  add_analysis_arguments(command, *given);
  command.option("--top", *top, "How many best points, slowest ranks or datasets to list; 0 lists all");
  command.example("ranksweep-report summary sweep.h5 --where 'gpus == 512'");
  command.example("ranksweep-report summary runs/");
  return [given, top] {
    datasets::Notes notes;
    reports::Report report = reports::summary_report(given->inputs, given->input, *top, notes);
    reports::print_report(std::move(report), notes, given->format);
  };
}

const cli::CommandRegistration kSummaryCommand(10, "summary", "What a sweep, a trace or measured files hold",
                                               define_summary);

}  // namespace
}  // namespace ranksweep
