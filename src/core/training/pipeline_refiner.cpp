#include "core/training/pipeline_refiner.hpp"

#include <algorithm>

namespace ranksweep::training {
namespace {

// Rounds of pp microbatches: one to fill the pipeline, one that is steady, and two that drain it.
constexpr int kRounds = 4;
// Deferred weight gradients take two more to build up.
constexpr int kDeferringRounds = 6;
// Stages that take turns at being the slowest lose about this share of the differences; their queues absorb the rest.
constexpr double kGuessedLoss = 0.7;
constexpr double kNegligible = 0.002;
// A chunk this much longer than the mean starves its neighbours while the pipeline fills and drains.
constexpr double kOutlier = 2;

}  // namespace

void PipelineRefiner::refine(const parallel::Layout& layout, int microbatches, const std::vector<ChunkSeconds>& chunks,
                             bool precise, StageClock* stages) {
  const int pp = layout.pp;
  double slowest_stage = 0;
  for (int stage = 0; stage < pp; ++stage) slowest_stage = std::max(slowest_stage, stages[stage].seconds->microbatch());
  if (layout.vpp > 1) {
    double slowest_turns = 0;
    double longest = 0;
    double all = 0;
    for (int turn = 0; turn < layout.vpp; ++turn) {
      double slowest = 0;
      for (int chunk = turn * pp; chunk < (turn + 1) * pp; ++chunk) {
        const double seconds = chunks[chunk].pass[index_of(parallel::Pass::forward)] +
                               chunks[chunk].pass[index_of(parallel::Pass::backward)];
        slowest = std::max(slowest, seconds);
        all += seconds;
      }
      slowest_turns += slowest;
      longest = std::max(longest, slowest);
    }
    const double difference = slowest_turns - slowest_stage;
    if (difference <= kNegligible * slowest_stage && longest * chunks.size() <= kOutlier * all) return;
    if (!precise) {
      for (int stage = 0; stage < pp; ++stage) stages[stage].end += kGuessedLoss * microbatches * difference;
      return;
    }
  } else if (!precise) {
    return;
  }

  const int rounds = parallel::defers_weight_gradients(layout.schedule) ? kDeferringRounds : kRounds;
  const int run_microbatches = std::min(microbatches, rounds * pp);
  if (const std::array key = {pp, layout.vpp, static_cast<int>(layout.schedule), run_microbatches}; key != tasks_key_) {
    tasks_key_ = key;
    tasks_.resize(pp);
    for (int stage = 0; stage < pp; ++stage) tasks_[stage] = parallel::tasks_of_stage(layout, stage, run_microbatches);
  }
  ends_.assign(pp, 0);
  run_.run(tasks_, chunks, run_microbatches, ends_);
  short_clocks_.assign(stages, stages + pp);
  time_pipeline(layout, run_microbatches, short_clocks_.data());
  double later_stalls = 0;
  if (microbatches > run_microbatches && layout.schedule != parallel::Schedule::gpipe) {
    const double steady_round = run_.finished((rounds - 2) * pp - 1) - run_.finished((rounds - 3) * pp - 1);
    later_stalls = std::max(0.0, steady_round / pp - slowest_stage) * (microbatches - run_microbatches);
  }
  for (int stage = 0; stage < pp; ++stage) {
    const double missed = ends_[stage] - short_clocks_[stage].end + later_stalls;
    stages[stage].end += std::max(0.0, missed);
  }
}

}  // namespace ranksweep::training
