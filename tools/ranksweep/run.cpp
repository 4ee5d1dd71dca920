#include "jobs/sweep/sweep_job.hpp"
#include "ranksweep/options.hpp"

namespace ranksweep {
namespace {

cli::Action define_run(cli::Command& command) {
  struct Options {
    spec::SpecOptions spec;
    runner::RunOptions run;
  };
  const auto options = std::make_shared<Options>();
  add_spec_options(command, options->spec);
  add_megatron_args_option(command, options->spec);
  add_run_options(command, options->run);
  command.example("ranksweep run sweeps/quickstart.yaml -o results.h5");
  command.example("mpirun -n 4 ranksweep run sweeps/quickstart.yaml --set layout.tp=2,4,8 -o results.h5");
  return [options] { sweep::run_sweep(options->run, [&] { return spec::load_spec(options->spec); }); };
}

const cli::CommandRegistration kRunCommand(10, "run", "Evaluate every legal point of a sweep into an HDF5 file",
                                           define_run);

}  // namespace
}  // namespace ranksweep
