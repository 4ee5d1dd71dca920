// The scripts that `submit` hands to sbatch. Every path and option in them is quoted.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace ranksweep::slurm {

struct SlurmOptions {
  // A count of 0 or an empty text leaves the choice to Slurm.
  std::int64_t nodes = 0;
  std::int64_t tasks = 0;
  std::int64_t threads = 0;
  std::int64_t array = 0;
  std::string time;
  std::string partition;
  std::string account;
  std::vector<std::string> extra;  // sbatch options
  std::vector<std::string> setup;  // shell lines, such as "module load openmpi"
  std::string launcher = "auto";
  std::string mpi;  // srun's plugin; empty: the first that works
  std::int64_t max_requeues = 10;
};

// What a script runs. Its paths are absolute, since the job may start in another folder.
struct BatchJob {
  std::string program;
  std::string command;  // "run" or "trace"
  std::string spec;
  std::string output;
  std::string log_folder;
  bool force = false;
  std::int64_t shards = 0;
};

// The script of the job that computes the blocks. Both functions throw InputError for an option that a script
// cannot carry.
std::string compute_script(const BatchJob& job, const SlurmOptions& options);
// The script of the one-core job that merges after an array.
std::string merge_script(const BatchJob& job, const SlurmOptions& options);

}  // namespace ranksweep::slurm
