// The numbered traces of a job, and their sizes, which are known before any is simulated.
#pragma once

#include <string>
#include <vector>

#include "core/search/space.hpp"
#include "core/timeline/tables.hpp"
#include "core/timeline/variation.hpp"
#include "core/training/step_plan.hpp"
#include "io/spec/spec.hpp"
#include "jobs/trace/scenario.hpp"

namespace ranksweep::trace {

// Rows of each table.
struct TraceSize {
  std::int64_t compute = 0;
  std::int64_t messages = 0;
  std::int64_t peers = 0;
  std::int64_t ranks = 0;
  std::int64_t ranks_written = 0;

  std::int64_t events() const { return compute + messages; }
  std::int64_t rows() const { return events() + peers; }
};

// Threads may share one. A scenario has a trace for each job, and without `jobs` one trace. Scenarios go by point or by
// machine, then by the axes of the fabric and the jobs, then by steps, jitter, expert_skew and seed.
class Corpus {
 public:
  // With no `points` it takes all that the sweep keeps. Throws InputError when `trace` does not suit one of them.
  Corpus(const spec::Spec& spec, std::vector<search::ChosenPoint> points, std::int64_t files);

  const search::Sweep& sweep() const { return sweep_; }
  const spec::FabricSpec& fabric() const { return fabric_; }
  // In each scenario.
  std::int64_t jobs() const { return std::max<std::int64_t>(1, std::ssize(fabric_.jobs)); }
  std::int64_t point_count() const { return std::ssize(points_); }
  std::int64_t size() const { return point_count() * variants_; }
  std::int64_t points_that_do_not_fit() const { return unfit_; }
  const std::vector<std::string>& device_names() const { return device_names_; }

  const search::ChosenPoint& point_of(std::int64_t trace) const { return points_[point_index(trace)]; }
  // A file holds whole scenarios, and numbers its traces from 0. `first_trace(files)` is `size()`.
  std::int64_t first_trace(std::int64_t file) const;
  std::int64_t file_of(std::int64_t trace) const;
  // Of a spec with a fabric.
  Scenario scenario(std::int64_t number) const;
  // Without the slowdowns, which `index_ranks` gives.
  timeline::Variation variation(std::int64_t trace) const;
  TraceSize size_of(std::int64_t trace) const;
  // The `ranks` table of a trace of that point.
  timeline::RankRows index_ranks(const parallel::Point& point, const training::StepPlan& plan,
                                 const parallel::RankGrid& grid, const timeline::Variation& variation) const;

 private:
  std::int64_t point_index(std::int64_t trace) const { return trace / jobs() / variants_ * jobs() + trace % jobs(); }
  void take_fabric();
  void check_room() const;
  void check_program_events(const parallel::Point& point, double events) const;
  std::vector<search::ChosenPoint> kept_points() const;
  void check_trace_count(std::int64_t points) const;
  void measure_points();
  void check_ranks(const parallel::Point& point, const parallel::RankGrid& grid) const;

  search::Sweep sweep_;
  spec::TraceSpec trace_;
  spec::FabricSpec fabric_;
  std::int64_t files_;
  std::int64_t variants_ = 1;  // traces of each point
  std::vector<search::ChosenPoint> points_;
  std::vector<TraceSize> step_sizes_;  // by point: one step, with uneven routing
  std::int64_t unfit_ = 0;
  std::vector<std::string> device_names_;
};

}  // namespace ranksweep::trace
