// The commands that compare datasets with each other.
#include <memory>

#include "analysis/reports/fairness_report.hpp"
#include "analysis/reports/hogging.hpp"
#include "analysis/reports/significance.hpp"
#include "analysis/reports/tenancy.hpp"
#include "ranksweep-report/options.hpp"

namespace ranksweep {
namespace {

using SharedRunReport = std::function<reports::Report(const reports::SharedRun&, reports::RowLimit)>;

cli::Action define_against_baselines(cli::Command& command, const SharedRunReport& report_on) {
  struct Arguments : AnalysisArguments {
    reports::BaselineOptions baselines;
    reports::RowLimit top;
  };
  const auto given = std::make_shared<Arguments>();
  add_analysis_arguments(command, *given);
  add_baseline_options(command, given->baselines);
  add_row_limit(command, given->top);
  return [given, report_on] {
    datasets::Notes notes;
    const reports::SharedRun run = reports::load_shared_run(given->inputs, given->input, given->baselines, notes);
    reports::print_report(report_on(run, given->top), notes, given->format);
  };
}

cli::Action define_fairness(cli::Command& command) {
  command.example("ranksweep-report fairness trace.h5 --group-by rank");
  command.example("ranksweep-report fairness shared/ --baseline solo/");
  return define_against_baselines(command, reports::fairness_report);
}

cli::Action define_tenancy(cli::Command& command) {
  command.example("ranksweep-report tenancy shared/ --baseline solo/");
  return define_against_baselines(command, [](const reports::SharedRun& run, reports::RowLimit top) {
    return reports::tenancy_report(run, reports::tenancy_of(run), top);
  });
}

cli::Action define_hogging(cli::Command& command) {
  const auto threshold = std::make_shared<double>(reports::Hogging().threshold);
  command.option("--threshold", *threshold, "How far from the mean slowdown a fair tenant may be");
  command.example("ranksweep-report hogging shared/ --baseline solo/");
  command.example("ranksweep-report hogging trace.h5 --group-by rank --baseline calm.h5");
  command.example("ranksweep-report hogging jobs.h5");
  return define_against_baselines(command, [threshold](const reports::SharedRun& run, reports::RowLimit top) {
    return reports::hogging_report(run, reports::hogging_of(run, *threshold), top);
  });
}

cli::Action define_significance(cli::Command& command) {
  struct Arguments : AnalysisArguments {
    double alpha = reports::Significance().alpha;
    reports::RowLimit top;
  };
  const auto given = std::make_shared<Arguments>();
  add_analysis_arguments(command, *given);
  command.option("--alpha", given->alpha, "The level of the tests");
  add_row_limit(command, given->top);
  command.example("ranksweep-report significance before=old.log after=new.log --warmup 5 --alpha 0.01");
  return [given] {
    datasets::Notes notes;
    const std::vector<datasets::Dataset> datasets = datasets::load_datasets(given->inputs, given->input, notes);
    const reports::Significance result = reports::significance_of(datasets, given->alpha, given->top);
    if (!given->top && given->format == format::Format::csv && std::ssize(result.pairs.listed) < result.pairs.total) {
      notes.emplace_back("only the pairs that differ most are listed; --top 0 lists all");
    }
    reports::print_report(reports::significance_report(datasets, result, given->top), notes, given->format);
  };
}

const cli::CommandRegistration kFairnessCommand(31, "fairness", "Whether ranks or tenants get equal shares",
                                                define_fairness);
const cli::CommandRegistration kSignificanceCommand(32, "significance",
                                                    "Whether datasets really differ, and which pairs do",
                                                    define_significance);
const cli::CommandRegistration kTenancyCommand(33, "tenancy", "Tenants' total throughput, and shared against solo",
                                               define_tenancy);
const cli::CommandRegistration kHoggingCommand(34, "hogging", "Which tenants or ranks hog, and which starve",
                                               define_hogging);

}  // namespace
}  // namespace ranksweep
