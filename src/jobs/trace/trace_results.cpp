#include "jobs/trace/trace_results.hpp"

#include "jobs/sweep/results_table.hpp"

namespace ranksweep::trace {
namespace {

constexpr std::int64_t kTraceResultChunkRows = 4096;

// What /results has beside a sweep's columns.
struct TraceFigures {
  std::int64_t trace = 0;
  std::int64_t steps = 0;
  double jitter = 0;
  std::int64_t seed = 0;
  double expert_skew = 0;
  double duration_s = 0;
  double traced_step_time_s = 0;
  TraceSize size;

  template <typename Visit>
  void columns(Visit&& visit) const {
    visit("trace", "", "The trace's number: its tables are under /traces/N", trace);
    visit("steps", "", "Training steps in the trace", steps);
    visit("jitter", "fraction", "Standard deviation of an event's duration, over its mean", jitter);
    visit("seed", "", "Seed of the random numbers", seed);
    visit("expert_skew", "", "Standard deviation of the log of an expert's popularity", expert_skew);
    visit("duration_s", "s", "When the trace's last event ends, over all ranks", duration_s);
    visit("traced_step_time_s", "s", "From the job's start to its end, over the steps; step_time_s is the estimate",
          traced_step_time_s);
    visit("ranks_written", "", "Ranks whose events are in the file", size.ranks_written);
    visit("compute_events", "", "Rows of the compute table", size.compute);
    visit("message_events", "", "Rows of the messages table", size.messages);
  }
};

// The fabric's `oversubscription` and `gpus_per_leaf` take the place of the pool's.
struct FabricFigures {
  std::int32_t job = 0;
  double solo_step_time_s = 0;
  double sharing_slowdown = 0;
  bool cut_off = false;
  std::int64_t steps_done = 0;
  std::int64_t scenario = 0;
  fabric::Policy job_placement = fabric::Policy::packed;
  double start_s = 0;
  fabric::Fabric switches;
  std::int32_t gpus_per_leaf = 0;

  template <typename Visit>
  void columns(Visit&& visit) const {
    visit("job", "", "The job's name", job);
    visit("solo_step_time_s", "s", "Its traced_step_time_s with the fabric to itself", solo_step_time_s);
    visit("sharing_slowdown", "fraction", "traced_step_time_s over solo_step_time_s, less 1", sharing_slowdown);
    visit("cut_off", "", "Whether a failure stopped the job for good", cut_off);
    visit("steps_done", "", "Steps that all of its ranks ended", steps_done);
    visit("scenario", "", "The same for jobs that ran together; its tables are under /scenarios/N", scenario);
    visit("job_placement", "", "How the job's nodes were chosen", job_placement);
    visit("start_s", "s", "When the job starts", start_s);
    const auto visit_key = [&](std::string_view name, const auto& value) {
      visit(name, "", find_key(fabric::fabric_keys(), name)->meaning, value);
    };
    visit_key("topology", switches.topology);
    visit_key("nodes_per_leaf", switches.nodes_per_leaf);
    visit_key("nodes_per_pod", switches.nodes_per_pod);
    visit_key("pod_oversubscription", switches.pod_oversubscription);
    visit("fabric_routing", "", find_key(fabric::fabric_keys(), "routing")->meaning, switches.routing);
    visit_key("connections", switches.connections);
    visit_key("spray_efficiency", switches.spray_efficiency);
  }
};

double mean_step_seconds(const std::vector<std::int64_t>& ends, std::int64_t start, std::int64_t steps) {
  return std::ssize(ends) < steps ? kUnknown
                                  : static_cast<double>(ends.back() - start) / 1e9 / static_cast<double>(steps);
}

}  // namespace

store::TableSchema trace_results_schema(const Corpus& corpus) {
  store::TableSchema results = sweep::results_schema(corpus.sweep(), kTraceResultChunkRows);
  auto place = results.columns.begin() + search::kFirstReleaseColumns;
  const auto declare = [&]<typename Value>(auto name, auto unit, auto meaning, const Value& /*value*/) {
    place = results.columns.insert(place, column_of<Value>(name, unit, meaning)) + 1;
  };
  TraceFigures{}.columns(declare);
  if (!corpus.fabric().is_given()) return results;
  place = results.columns.end();
  FabricFigures{}.columns(declare);
  for (const Scenario::Job& job : corpus.scenario(0).jobs)
    std::ranges::find(results.columns, "job", &Column::name)->categories.push_back(job.name);
  return results;
}

TraceResults::TraceResults(const Corpus& corpus) : corpus_(corpus), evaluator_(corpus.sweep()) {
  if (corpus.fabric().is_given()) columns_ = trace_results_schema(corpus).columns;
}

void TraceResults::write(PreparedScenario& scenario, std::int64_t trace, std::int64_t nanos, std::size_t schema,
                         store::RowSink& sink) {
  const timeline::Variation variation = corpus_.variation(trace);
  const double seconds = static_cast<double>(nanos) / 1e9;
  const std::int64_t file = corpus_.file_of(trace);
  const std::int64_t row = trace - corpus_.first_trace(file);
  TraceFigures figures{row,     variation.steps,           variation.jitter,      variation.seed, variation.expert_skew,
                       seconds, seconds / variation.steps, corpus_.size_of(trace)};
  const std::span<const ColumnValues> estimated = evaluator_.evaluate({&corpus_.point_of(trace), 1});
  const auto later = estimated.begin() + search::kFirstReleaseColumns;
  std::vector<ColumnValues> values(estimated.begin(), later);
  const auto add = [&](auto /*name*/, auto /*unit*/, auto /*meaning*/, const auto& value) {
    values.push_back({&value});
  };
  figures.columns(add);
  values.insert(values.end(), later, estimated.end());

  FabricFigures shared;
  if (corpus_.fabric().is_given()) {
    const auto job = static_cast<std::int32_t>(trace % corpus_.jobs());
    scenario.with_fabric([&](FabricRun& run) {
      const StepEnds& ends = run.steps_of(job);
      const Scenario::Job& placed = run.scenario().jobs[job];
      const double solo = mean_step_seconds(ends.solo, ends.start, variation.steps);
      figures.traced_step_time_s = mean_step_seconds(ends.shared, ends.start, variation.steps);
      shared = {job,
                solo,
                figures.traced_step_time_s / solo - 1,
                std::ssize(ends.shared) < variation.steps,
                std::ssize(ends.shared),
                row / corpus_.jobs(),
                placed.placement.policy,
                placed.start,
                run.scenario().fabric,
                run.topology().cards_per_leaf()};
    });
    shared.columns(add);
    const auto column = [&](std::string_view name) {
      return std::ranges::find(columns_, name, &Column::name) - columns_.begin();
    };
    values[column("oversubscription")] = {&shared.switches.oversubscription};
    values[column("gpus_per_leaf")] = {&shared.gpus_per_leaf};
  }
  sink.write({"/results", schema, corpus_.first_trace(file + 1) - corpus_.first_trace(file), row, 1}, values);
}

}  // namespace ranksweep::trace
