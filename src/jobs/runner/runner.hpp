// Runs a job alone, under mpirun or under srun, and merges its blocks into one file.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "io/format/table.hpp"
#include "jobs/runner/job.hpp"

namespace ranksweep::runner {

struct RunOptions {
  std::string output;
  bool dry_run = false;
  bool force = false;
  bool no_merge = false;
  std::int64_t threads = 0;  // in each rank; 0 means default_thread_count()
  std::int64_t shards = 0;   // for the job's maker; 0: one file
  std::string task;          // "I/N": only the I-th of N shares of the blocks, from 0, and no merge
  format::Format format = format::Format::table;
};

// For --threads, where 0 is the default. Throws InputError beyond the limit.
int thread_count(std::int64_t threads);

using JobMaker = std::function<std::unique_ptr<Job>()>;

// Runs a `run` or `trace` command: starts MPI if there is a launcher, checks the output and the disk, resumes,
// computes, shows progress, merges and prints the summary. Load the spec inside `make_job`, so that its errors and
// warnings appear once and not once a rank.
void run_job(const RunOptions& options, const JobMaker& make_job);

// A process's place among those that share some work.
struct Seat {
  int rank = 0;
  int ranks = 1;
  int threads = 1;
};

// Makes a job that takes long to make, with the work shared between the ranks.
class SharedMaker {
 public:
  virtual ~SharedMaker() = default;
  // Loads the inputs, and returns a checksum of them. The ranks go on only if theirs agree.
  virtual std::uint32_t load() = 0;
  // Does one rank's share, and returns what the others need of it.
  virtual std::string survey(const Seat& seat) = 0;
  virtual std::unique_ptr<Job> make(const std::vector<std::string>& shares) = 0;
};

void run_job(const RunOptions& options, SharedMaker& maker);

// Throws what run_job would before it starts: the output may not be replaced, the parts are another job's, or the disk
// is too small.
void check_can_run(const Job& job, const std::string& output, bool force);

}  // namespace ranksweep::runner
