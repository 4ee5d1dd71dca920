#include "jobs/runner/block_dealer.hpp"

#include <algorithm>

namespace ranksweep::runner {
namespace {

constexpr double kShortestBatchSeconds = 0.25;
constexpr double kRequestsPerSecond = 5000;

}  // namespace

void BlockDealer::add(std::int64_t block) {
  if (runs_.empty() || runs_.back().first + runs_.back().count != block) runs_.push_back({.first = block});
  ++runs_.back().count;
  ++waiting_;
}

BlockBatch BlockDealer::answer(const WorkRequest& request) {
  halted_ = halted_ || request.halted != 0;
  if (request.wanted == 0) --ranks_at_work_;
  if (request.wanted == 0 || halted_ || runs_.empty()) return {.halted = halted_ ? 1 : 0};
  BlockBatch& run = runs_.front();
  const std::int64_t fair_share = std::max<std::int64_t>(waiting_ / ranks_ / 2, 1);
  const BlockBatch batch{run.first, std::min({request.wanted, fair_share, run.count})};
  run.first += batch.count;
  run.count -= batch.count;
  waiting_ -= batch.count;
  if (run.count == 0) runs_.pop_front();
  return batch;
}

std::int64_t blocks_to_ask_for(const CrewLoad& load, double seconds, int ranks) {
  const double batch_seconds = std::max(kShortestBatchSeconds, ranks / kRequestsPerSecond);
  // Never more than it has done so far: a rank that starts first must not take all of a short job.
  const auto batch = static_cast<std::int64_t>(load.blocks_done * batch_seconds / std::max(seconds, batch_seconds));
  const std::int64_t shortfall = load.idle_threads + (batch + 1) / 2 - load.queued;
  return shortfall > 0 ? shortfall + batch : 0;
}

}  // namespace ranksweep::runner
