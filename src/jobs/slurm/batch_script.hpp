// The scripts that `submit` hands to sbatch. Every path and option in them is quoted.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace ranksweep::slurm {

struct SlurmOptions {
  // 0 or empty: Slurm's default.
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
  std::int64_t max_requeues = 10;
};

// Paths are absolute.
struct BatchJob {
  std::string program;
  std::string command;  // "run" or "trace"
  std::string spec;
  std::string output;
  std::string log_folder;
  bool force = false;
};

// Each throws InputError for an option that a script cannot carry.
std::string compute_script(const BatchJob& job, const SlurmOptions& options);
// The one-core job that follows an array.
std::string merge_script(const BatchJob& job, const SlurmOptions& options);

}  // namespace ranksweep::slurm
