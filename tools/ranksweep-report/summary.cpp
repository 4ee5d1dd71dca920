#include "report/summary.hpp"

#include <memory>

#include "report/options.hpp"

namespace ranksweep {
namespace {

Action define_summary(Command& command) {
  const auto given = std::make_shared<AnalysisArguments>();
  const auto top = std::make_shared<RowLimit>();
  add_analysis_arguments(command, *given);
  command.option("--top", *top, "How many best points, slowest ranks or datasets to list; 0 lists all");
  command.example("ranksweep-report summary sweep.h5 --where 'gpus == 512'");
  command.example("ranksweep-report summary runs/");
  return [given, top] {
    Notes notes;
    Report report = summary_report(given->inputs, given->input, *top, notes);
    print_report(std::move(report), notes, given->format);
  };
}

const CommandRegistration kSummaryCommand(10, "summary", "What a sweep, a trace or measured files hold",
                                          define_summary);

}  // namespace
}  // namespace ranksweep
