#include <memory>

#include "jobs/runner/runner.hpp"
#include "jobs/trace/from_results.hpp"
#include "ranksweep/options.hpp"

namespace ranksweep {
namespace {

struct TraceArguments {
  spec::SpecOptions spec;
  trace::FromOptions from;
  runner::RunOptions run;
};

void add_from_options(cli::Command& command, trace::FromOptions& options) {
  command.option("--from", options.path,
                 "Trace the best points of this sweep file, as `ranksweep-report best` lists them");
  command.option("--top", options.top, "With --from: how many points; 10 by default, and 0 for all that fit");
  command.option("--by", options.by, "With --from: the column to rank by; tokens_per_s by default");
  command.option("--where", options.where, "With --from: only the points that pass this filter");
  command.repeated("--group-by", options.group_by, "With --from: the best points for each value of this column");
}

cli::Action define_trace(cli::Command& command) {
  const auto arguments = std::make_shared<TraceArguments>();
  add_spec_options(command, arguments->spec);
  add_megatron_args_option(command, arguments->spec);
  add_from_options(command, arguments->from);
  add_run_options(command, arguments->run);
  command.example("ranksweep trace sweeps/reference-job.yaml --set trace.jitter=2% -o trace.h5");
  command.example("ranksweep trace --from results.h5 --top 3 --set trace.steps=2 -o best.h5");
  return [arguments] {
    runner::run_job(arguments->run,
                    [&] { return trace::load_trace_job(arguments->spec, arguments->from, arguments->run.shards); });
  };
}

const cli::CommandRegistration kTraceCommand(40, "trace", "Synthesise every rank's timeline for each point of a spec",
                                             define_trace);

}  // namespace
}  // namespace ranksweep
