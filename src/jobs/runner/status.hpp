#pragma once

#include <cstdint>
#include <string>

#include "io/format/table.hpp"
#include "io/store/schema.hpp"

namespace ranksweep::runner {

// Where a Slurm job's spec, scripts and logs go.
std::string job_folder_of(const std::string& output);

// The file in that folder which holds the output's kind and Slurm's job id: "sweep 1234".
std::string submission_path(const std::string& output);

// Notes in that file that Slurm took the job, for `status` to tell until the job has saved any work.
void record_submission(const std::string& output, store::FileKind kind, std::int64_t job_id);

// What the `status` command prints: the job's state, from submitted to done, and how far it is.
std::string describe_status(const std::string& output, format::Format format);

// Prints that whenever the job has moved on, until it is done. Throws Stopped once nothing is left that would finish
// it.
void watch_status(const std::string& output, format::Format format);

}  // namespace ranksweep::runner
