// Sends a job to Slurm. Its resolved spec, its scripts and its logs go into the folder OUT.h5.job.
#pragma once

#include "jobs/runner/job.hpp"
#include "jobs/slurm/batch_script.hpp"

namespace ranksweep::slurm {

struct Submission {
  std::string command;  // "run" or "trace"
  std::string output;
  bool force = false;
  bool dry_run = false;
  format::Format format = format::Format::table;
  SlurmOptions slurm;
};

// `spec` is the resolved spec, which refers to no other file. Prints the job's id, or with dry_run its scripts.
void submit_job(const Submission& submission, const runner::Job& job, const std::string& spec);

}  // namespace ranksweep::slurm
