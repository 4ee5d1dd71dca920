#include "run/runner.hpp"
#include "sweep/sweep_job.hpp"

namespace ranksweep {
namespace {

Action define_run(Command& command) {
  struct Options {
    SpecOptions spec;
    RunOptions run;
  };
  const auto options = std::make_shared<Options>();
  add_spec_options(command, options->spec);
  add_megatron_args_option(command, options->spec);
  add_run_options(command, options->run);
  command.example("ranksweep run sweeps/quickstart.yaml -o results.h5");
  command.example("mpirun -n 4 ranksweep run sweeps/quickstart.yaml --set layout.tp=2,4,8 -o results.h5");
  return [options] { run_job(options->run, [&] { return make_sweep_job(load_spec(options->spec)); }); };
}

const CommandRegistration kRunCommand(10, "run", "Evaluate every legal point of a sweep into an HDF5 file", define_run);

}  // namespace
}  // namespace ranksweep
