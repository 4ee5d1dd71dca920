// The jobs of one scenario on their fabric: together, and each alone.
#pragma once

#include "core/timeline/fabric_tables.hpp"
#include "core/timeline/shared_run.hpp"
#include "jobs/trace/prepared_trace.hpp"

namespace ranksweep::trace {

// A job's steps on the fabric, in nanoseconds. They are too few when it was cut off.
struct StepEnds {
  std::int64_t start = 0;
  std::vector<std::int64_t> shared, solo;
};

class FabricRun {
 public:
  // Places the traces, which must outlive it, as must `spec`.
  FabricRun(const spec::FabricSpec& spec, Scenario scenario, std::span<PreparedTrace> traces, std::int64_t seed);

  const Scenario& scenario() const { return scenario_; }
  const fabric::Topology& topology() const { return topology_; }

  // Runs all jobs, and returns each one's log of its `ranks`.
  std::vector<timeline::OperationLog> run(const std::vector<std::span<const int>>& ranks);
  // These two follow a run, and run the jobs alone as they need to.
  const StepEnds& steps_of(std::size_t job);
  timeline::FabricTables tables();

 private:
  timeline::SharingJob sharing_job(std::size_t job, std::span<const int> ranks) const;

  const spec::FabricSpec& spec_;
  Scenario scenario_;
  fabric::Topology topology_;
  std::span<const PreparedTrace> traces_;
  std::int64_t seed_;
  std::vector<timeline::QueuedOperations> queued_;  // by job, as are the next two
  std::vector<StepEnds> steps_;
  std::vector<bool> has_run_alone_;
  std::vector<fabric::LinkLoad> loads_;
  double interval_ = 0;
  double end_ = 0;
};

}  // namespace ranksweep::trace
