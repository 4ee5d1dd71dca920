#include "jobs/trace/fabric_run.hpp"

#include <numeric>

#include "jobs/runner/signals.hpp"

namespace ranksweep::trace {

FabricRun::FabricRun(const spec::FabricSpec& spec, Scenario scenario, std::span<PreparedTrace> traces,
                     std::int64_t seed)
    : spec_(spec),
      scenario_(std::move(scenario)),
      topology_(scenario_.fabric, *scenario_.machine),
      traces_(traces),
      seed_(seed),
      has_run_alone_(traces.size()) {
  for (std::size_t job = 0; job < traces.size(); ++job) {
    traces[job].place(scenario_.jobs[job], topology_);
    steps_.push_back({std::llround(scenario_.jobs[job].start * 1e9)});
  }
}

timeline::SharingJob FabricRun::sharing_job(std::size_t job, std::span<const int> ranks) const {
  const PreparedTrace& trace = traces_[job];
  return {trace.wiring(), trace.variation(), queued_[job], trace.cards(), static_cast<double>(steps_[job].start),
          ranks};
}

std::vector<timeline::OperationLog> FabricRun::run(const std::vector<std::span<const int>>& ranks) {
  for (const PreparedTrace& trace : traces_.subspan(queued_.size()))
    queued_.push_back(timeline::queued_operations(trace.wiring(), trace.variation(), runner::throw_if_stop_requested));
  std::vector<timeline::SharingJob> jobs;
  double expected_end = 0;
  for (std::size_t job = 0; job < traces_.size(); ++job) {
    jobs.push_back(sharing_job(job, ranks[job]));
    expected_end = std::max(expected_end, scenario_.jobs[job].start + traces_[job].estimated_seconds());
  }
  // A little to spare, so that a run which keeps to its estimate uses nearly all the intervals.
  constexpr double kNanosToSpare = 1.05e9;
  fabric::Network network(topology_, spec_.failures, seed_, {spec_.load_intervals, expected_end * kNanosToSpare});
  std::vector<timeline::JobRun> runs = timeline::run_on_fabric(jobs, network, runner::throw_if_stop_requested);
  std::vector<timeline::OperationLog> logs;
  const bool is_first = interval_ == 0;
  for (std::size_t job = 0; job < runs.size(); ++job) {
    if (is_first) steps_[job].shared = std::move(runs[job].step_ends);
    end_ = std::max(end_, static_cast<double>(runs[job].log.duration));
    logs.push_back(std::move(runs[job].log));
  }
  if (is_first) loads_ = network.loads();
  interval_ = network.interval();
  return logs;
}

const StepEnds& FabricRun::steps_of(std::size_t job) {
  StepEnds& steps = steps_[job];
  if (has_run_alone_[job]) return steps;
  if (traces_.size() == 1) {
    steps.solo = steps.shared;
  } else {
    fabric::Network network(topology_, spec_.failures, seed_, {1, end_});
    steps.solo = timeline::run_on_fabric(std::array{sharing_job(job, {})}, network, runner::throw_if_stop_requested)
                     .front()
                     .step_ends;
  }
  has_run_alone_[job] = true;
  return steps;
}

timeline::FabricTables FabricRun::tables() {
  timeline::FabricTables tables;
  for (std::size_t job = 0; job < traces_.size(); ++job) {
    const StepEnds& steps = steps_of(job);
    for (std::size_t step = 0; step < steps.shared.size(); ++step) {
      const auto start_in = [&](const std::vector<std::int64_t>& ends) {
        return step == 0 ? steps.start : ends[step - 1];
      };
      timeline::add_row(tables.steps, traces_[job].number_in_file(), step, start_in(steps.shared),
                        steps.shared[step] - start_in(steps.shared),
                        step < steps.solo.size() ? steps.solo[step] - start_in(steps.solo) : -1);
    }
  }
  for (const fabric::LinkLoad& load : loads_) {
    const std::size_t number = tables.links.size();
    double peak = 0;
    for (std::size_t index = 0; index < load.bytes.size(); ++index) {
      const double start = static_cast<double>(index) * interval_;
      const double nanos = std::clamp(end_ - start, 1.0, interval_);
      if (load.bytes[index] < 0.5) continue;
      timeline::add_row(tables.loads, number, start, nanos, std::round(load.bytes[index]));
      peak = std::max(peak, load.bytes[index] / nanos / load.rate);
    }
    for (const auto& [job, bytes] : load.job_bytes)
      timeline::add_row(tables.link_jobs, number, traces_[job].number_in_file(), bytes);
    const fabric::Link link = topology_.link(load.link);
    const double bytes = std::accumulate(load.bytes.begin(), load.bytes.end(), 0.0);
    timeline::add_row(tables.links, number, link.tier, link.owner, link.cable, link.is_down, load.rate * 1e9, bytes,
                      bytes / end_ / load.rate, peak);
  }
  return tables;
}

}  // namespace ranksweep::trace
