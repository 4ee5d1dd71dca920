// The commands that compare datasets with each other.
#include <memory>

#include "report/fairness_report.hpp"
#include "report/hogging.hpp"
#include "report/options.hpp"
#include "report/significance.hpp"
#include "report/tenancy.hpp"

namespace ranksweep {
namespace {

using SharedRunReport = std::function<Report(const SharedRun&, RowLimit)>;

Action define_against_baselines(Command& command, Need baselines, const SharedRunReport& report_on) {
  struct Arguments : AnalysisArguments {
    BaselineOptions baselines;
    RowLimit top;
  };
  const auto given = std::make_shared<Arguments>();
  add_analysis_arguments(command, *given);
  add_baseline_options(command, given->baselines, baselines);
  add_row_limit(command, given->top);
  return [given, report_on] {
    Notes notes;
    const SharedRun run = load_shared_run(given->inputs, given->input, given->baselines, notes);
    print_report(report_on(run, given->top), notes, given->format);
  };
}

Action define_fairness(Command& command) {
  command.example("ranksweep-report fairness trace.h5 --group-by rank");
  command.example("ranksweep-report fairness shared/ --baseline solo/");
  return define_against_baselines(command, Need::optional, fairness_report);
}

Action define_tenancy(Command& command) {
  command.example("ranksweep-report tenancy shared/ --baseline solo/");
  return define_against_baselines(command, Need::optional, [](const SharedRun& run, RowLimit top) {
    return tenancy_report(run, tenancy_of(run), top);
  });
}

Action define_hogging(Command& command) {
  const auto threshold = std::make_shared<double>(Hogging().threshold);
  command.option("--threshold", *threshold, "How far from the mean slowdown a fair tenant may be");
  command.example("ranksweep-report hogging shared/ --baseline solo/");
  command.example("ranksweep-report hogging trace.h5 --group-by rank --baseline calm.h5");
  return define_against_baselines(command, Need::required, [threshold](const SharedRun& run, RowLimit top) {
    return hogging_report(run, hogging_of(run, *threshold), top);
  });
}

Action define_significance(Command& command) {
  struct Arguments : AnalysisArguments {
    double alpha = Significance().alpha;
    RowLimit top;
  };
  const auto given = std::make_shared<Arguments>();
  add_analysis_arguments(command, *given);
  command.option("--alpha", given->alpha, "The level of the tests");
  add_row_limit(command, given->top);
  command.example("ranksweep-report significance before=old.log after=new.log --warmup 5 --alpha 0.01");
  return [given] {
    Notes notes;
    const std::vector<Dataset> datasets = load_datasets(given->inputs, given->input, notes);
    const Significance result = significance_of(datasets, given->alpha, given->top);
    if (!given->top && given->format == Format::csv && std::ssize(result.pairs.listed) < result.pairs.total) {
      notes.emplace_back("only the pairs that differ most are listed; --top 0 lists all");
    }
    print_report(significance_report(datasets, result, given->top), notes, given->format);
  };
}

const CommandRegistration kFairnessCommand(31, "fairness", "Whether ranks or tenants get equal shares",
                                           define_fairness);
const CommandRegistration kSignificanceCommand(32, "significance", "Whether datasets really differ, and which pairs do",
                                               define_significance);
const CommandRegistration kTenancyCommand(33, "tenancy", "Tenants' total throughput, and shared against solo",
                                          define_tenancy);
const CommandRegistration kHoggingCommand(34, "hogging", "Which tenants or ranks hog, and which starve",
                                          define_hogging);

}  // namespace
}  // namespace ranksweep
