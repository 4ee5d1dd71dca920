#include "jobs/slurm/submit.hpp"

#include "cli/command.hpp"
#include "jobs/sweep/sweep_job.hpp"
#include "jobs/trace/trace_job.hpp"
#include "ranksweep/options.hpp"

namespace ranksweep {
namespace {

cli::Action define_submit(cli::Command& command) {
  struct Options {
    spec::SpecOptions spec;
    slurm::Submission submission;
    std::int64_t shards = 0;
  };
  const auto options = std::make_shared<Options>();
  slurm::Submission& submission = options->submission;
  slurm::SlurmOptions& slurm = submission.slurm;
  command.choice("COMMAND", submission.command, {"run", "trace"}, "What the job does", cli::Need::required);
  add_spec_options(command, options->spec);
  add_megatron_args_option(command, options->spec);
  command.option("-o,--output", submission.output, "The HDF5 file to write", cli::Need::required);
  command.option("-N,--nodes", slurm.nodes, "Nodes", 1);
  command.option("-n,--tasks,--ntasks", slurm.tasks, "MPI ranks, on all nodes together", 1);
  command.option("-c,--threads,--cpus-per-task", slurm.threads, "Cores, and so threads, for each rank", 1);
  command.option("-t,--time", slurm.time, "Time limit of each attempt: minutes, H:MM:SS or D-HH:MM:SS");
  command.option("-p,--partition", slurm.partition, "Partition");
  command.option("-A,--account", slurm.account, "Account");
  command.option("--array", slurm.array, "Split the work over N independent tasks, and chain a job that merges", 1);
  add_shards_option(command, options->shards);
  command.repeated("--sbatch", slurm.extra, "Another sbatch option, as in --sbatch=--qos=long");
  command.repeated("--setup", slurm.setup, "A shell line to run first, as in --setup 'module load openmpi'");
  command.choice("--launcher", slurm.launcher, {"auto", "srun", "mpirun"},
                 "How ranks start; auto takes srun where one of its MPI plugins works");
  command.option("--mpi", slurm.mpi, "srun's MPI plugin, such as pmix_v4, in place of trying the usual ones");
  command.option("--max-requeues", slurm.max_requeues, "How often a stopped job may requeue itself");
  command.flag("--force", submission.force, "Replace the output if it exists");
  command.flag("--dry-run", submission.dry_run, "Check the spec and print the script, and submit nothing");
  command.format(submission.format);
  command.example("ranksweep submit run sweep.yaml -o results.h5 --nodes 4 --tasks 128 --time 2:00:00");
  command.example("ranksweep submit trace corpus.yaml -o traces.h5 --array 16 --threads 8 --account my-project");
  return [options] {
    const spec::Spec spec =
        (options->submission.command == "run" ? spec::load_spec : spec::load_trace_spec)(options->spec);
    const auto job = options->submission.command == "run" ? sweep::make_sweep_job(spec, options->shards)
                                                          : trace::make_trace_job(spec, {}, options->shards);
    slurm::submit_job(options->submission, *job, spec.resolved_text);
  };
}

const cli::CommandRegistration kSubmitCommand(60, "submit", "Send a sweep or a trace job to Slurm", define_submit);

}  // namespace
}  // namespace ranksweep
