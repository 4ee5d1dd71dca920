#include "core/training/task_timer.hpp"

#include "core/training/stalls.hpp"

namespace ranksweep::training {
namespace {

// Rounds of pp microbatches: one to fill the pipeline, one that is steady, and two that drain it.
constexpr int kRounds = 4;
// Deferred weight gradients take two more to build up.
constexpr int kDeferringRounds = 6;
// Of a schedule without a closed form, so many rounds are run, and those from the first of these up to the second count
// as steady.
constexpr int kRoundsWithoutClosedForm = 8;
constexpr int kFirstSteadyRound = 2;
constexpr int kFirstDrainingRound = 5;
// Chunks times microbatches. The stalls of a larger run, which takes a pipeline of some 400 stages, are only guessed.
constexpr std::int64_t kLargestRun = 1 << 20;
constexpr std::size_t kMostCachedSteps = 1 << 19;  // 6 MiB

double slowest_stage_seconds(const schedules::StageClock<double>* stages, int pp) {
  double slowest = 0;
  for (int stage = 0; stage < pp; ++stage) slowest = std::max(slowest, stages[stage].seconds->total());
  return slowest;
}

}  // namespace

void TaskTimer::run(const PipelinePlan& plan, int microbatches, const std::vector<schedules::ChunkSeconds>& chunks) {
  if (cached_steps_ > kMostCachedSteps) {
    graphs_ = {};
    cached_steps_ = 0;
  }
  const Order order{plan.method, plan.shape(microbatches)};
  graph_ = &graphs_.find(order, [&](schedules::TaskGraph& made) {
    schedules::TaskLists tasks(plan.pp());
    for (int stage = 0; stage < plan.pp(); ++stage) tasks[stage] = plan.method->tasks(order.shape, stage);
    made = {*plan.map, tasks, microbatches};
    cached_steps_ += made.steps().size();
  });
  ends_.assign(plan.pp(), 0);
  run_.run(*graph_, chunks, ends_);
}

void TaskTimer::add_stalls(const PipelinePlan& plan, int microbatches,
                           const std::vector<schedules::ChunkSeconds>& chunks, schedules::StageClock<double>* stages) {
  const int pp = plan.pp();
  const schedules::Looping& order = *plan.method->closed_form;
  const double slowest_stage = slowest_stage_seconds(stages, pp);
  const int rounds = plan.method->defers_weight_gradients ? kDeferringRounds : kRounds;
  const int round = plan.round();
  const int run_microbatches = std::min(microbatches, rounds * round);
  const bool runs = plan.precise && std::int64_t{plan.map->chunks()} * run_microbatches <= kLargestRun;
  if (plan.vpp() > 1) {
    const Unevenness unevenness(plan, slowest_stage, [&](int stage, int slot) {
      return chunks[plan.map->chunk_at(stage, slot)].there_and_back();
    });
    if (!unevenness.matters()) return;
    for (int stage = 0; stage < pp && !runs; ++stage) stages[stage].end += unevenness.guessed_stalls(microbatches);
  }
  if (!runs) return;

  run(plan, run_microbatches, chunks);
  short_clocks_.assign(stages, stages + pp);
  schedules::ClosedForm<double>::time(order, plan.shape(run_microbatches), short_clocks_.data());

  double later_stalls = 0;
  if (microbatches > run_microbatches && !order.all_forwards_first) {
    const double steady_round = finished((rounds - 2) * round - 1) - finished((rounds - 3) * round - 1);
    later_stalls = std::max(0.0, steady_round / round - slowest_stage) * (microbatches - run_microbatches);
  }
  for (int stage = 0; stage < pp; ++stage) {
    const double missed = ends_[stage] - short_clocks_[stage].end + later_stalls;
    stages[stage].end += std::max(0.0, missed);
  }
}

void TaskTimer::time(const PipelinePlan& plan, int microbatches, const std::vector<schedules::ChunkSeconds>& chunks,
                     schedules::StageClock<double>* stages) {
  const int pp = plan.pp();
  const schedules::ChunkMap& map = *plan.map;
  double arrival = 0;
  for (int chunk = 0; chunk < map.chunks(); ++chunk) {
    const int stage = map.stage_of(chunk);
    if (map.starts_model(chunk)) arrival = 0;
    stages[stage].start = chunk == map.chunk_at(stage, 0) ? arrival : std::min(stages[stage].start, arrival);
    arrival += chunks[chunk].pass[index_of(schedules::Pass::forward)] +
               chunks[chunk].transit[index_of(schedules::Pass::forward)];
  }
  if (!plan.precise) {
    for (int stage = 0; stage < pp; ++stage)
      stages[stage].end = stages[stage].start + microbatches * stages[stage].seconds->total();
    return;
  }

  const int run_microbatches = std::min(microbatches, kRoundsWithoutClosedForm * pp);
  run(plan, run_microbatches, chunks);
  double later_seconds = 0;
  if (microbatches > run_microbatches) {
    const double steady = finished(kFirstDrainingRound * pp - 1) - finished(kFirstSteadyRound * pp - 1);
    const double each = steady / ((kFirstDrainingRound - kFirstSteadyRound) * pp);
    later_seconds = std::max(each, slowest_stage_seconds(stages, pp)) * (microbatches - run_microbatches);
  }
  for (int stage = 0; stage < pp; ++stage) stages[stage].end = ends_[stage] + later_seconds;
}

const std::vector<schedules::TaskWalk>& TaskTimer::walks(const PipelinePlan& plan, int microbatches) {
  const int walked = std::min(microbatches, kRoundsWithoutClosedForm * plan.pp());
  if (const Order order{plan.method, {plan.pp(), plan.vpp(), walked}}; order != walked_) {
    walked_ = order;
    walks_.clear();
    for (int stage = 0; stage < plan.pp(); ++stage) {
      walks_.push_back(schedules::walk_tasks(plan.method->tasks(order.shape, stage), plan.vpp(),
                                             plan.method->defers_weight_gradients));
    }
  }
  return walks_;
}

}  // namespace ranksweep::training
