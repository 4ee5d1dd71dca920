#include <memory>

#include "run/runner.hpp"
#include "tracing/from_results.hpp"

namespace ranksweep {
namespace {

struct TraceArguments {
  SpecOptions spec;
  FromOptions from;
  RunOptions run;
};

Action define_trace(Command& command) {
  const auto arguments = std::make_shared<TraceArguments>();
  add_spec_options(command, arguments->spec);
  add_megatron_args_option(command, arguments->spec);
  add_from_options(command, arguments->from);
  add_run_options(command, arguments->run);
  command.example("ranksweep trace sweeps/reference-job.yaml --set trace.jitter=2% -o trace.h5");
  command.example("ranksweep trace --from results.h5 --top 3 --set trace.steps=2 -o best.h5");
  return [arguments] { run_job(arguments->run, [&] { return load_trace_job(arguments->spec, arguments->from); }); };
}

const CommandRegistration kTraceCommand(40, "trace", "Synthesise every rank's timeline for each point of a spec",
                                        define_trace);

}  // namespace
}  // namespace ranksweep
