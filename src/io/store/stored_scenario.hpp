// Reads the jobs that shared a fabric, and its links. Every call throws InputError when the file is damaged.
#pragma once

#include "core/timeline/fabric_tables.hpp"
#include "io/store/reader.hpp"

namespace ranksweep::store {

bool has_fabric(const ResultFile& file);

// The columns of /results that may tell one point's scenarios apart, beside those of `trace`.
const std::vector<std::string>& scenario_keys();

struct StoredJob {
  std::int64_t trace = 0;
  std::string name, model, device, placement;
  double gpus = 0, batch = 0, seq_len = 0, steps = 0, steps_done = 0;
  double start = 0, end = 0, step_time = 0, solo_step_time = 0, slowdown = 0;  // seconds, and NaN where it was cut off

  bool is_cut_off() const { return steps_done < steps; }
};

struct StoredScenario {
  // Of that trace. The file must have a fabric.
  StoredScenario(const ResultFile& file, std::int64_t trace);

  // The rows have been checked, as have those of the members.
  timeline::LoadRows read_loads(const ResultFile& file) const;
  const StoredJob& job_of(std::int64_t trace) const { return jobs[trace - jobs.front().trace]; }

  std::int64_t number = 0;
  std::int64_t scenarios = 0;  // in the file
  std::string fabric;          // in words
  std::vector<StoredJob> jobs;
  timeline::StepRows steps;
  timeline::LinkRows links;
  timeline::LinkJobRows link_jobs;
};

}  // namespace ranksweep::store
