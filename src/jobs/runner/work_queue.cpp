#include "jobs/runner/work_queue.hpp"

#include <algorithm>

namespace ranksweep::runner {
namespace {

constexpr double kShortestBatchSeconds = 0.25;
constexpr double kRequestsPerSecond = 5000;  // from all ranks together, which rank 0 must answer

}  // namespace

void WorkQueue::add(std::int64_t block) {
  if (ranges_.empty() || ranges_.back().first + ranges_.back().count != block) ranges_.push_back({.first = block});
  ++ranges_.back().count;
  ++waiting_;
}

BlockBatch WorkQueue::answer(const WorkRequest& request) {
  halted_ = halted_ || request.halted != 0;
  if (request.wanted == 0) --active_ranks_;
  if (request.wanted == 0 || halted_ || ranges_.empty()) return {.halted = halted_ ? 1 : 0};
  BlockBatch& range = ranges_.front();
  // Half of an even share, as in factoring (self-scheduling with shrinking batches).
  const std::int64_t fair_share = std::max<std::int64_t>(waiting_ / ranks_ / 2, 1);
  const BlockBatch batch{.first = range.first, .count = std::min({request.wanted, fair_share, range.count})};
  range.first += batch.count;
  range.count -= batch.count;
  waiting_ -= batch.count;
  if (range.count == 0) ranges_.pop_front();
  return batch;
}

std::int64_t blocks_to_request(const PoolLoad& load, double seconds, int ranks) {
  const double batch_seconds = std::max(kShortestBatchSeconds, ranks / kRequestsPerSecond);
  // A batch never exceeds what the rank has done so far, so the first rank to start cannot take all of a short job.
  const auto batch = static_cast<std::int64_t>(load.blocks_done * batch_seconds / std::max(seconds, batch_seconds));
  const std::int64_t shortfall = load.idle_threads + (batch + 1) / 2 - load.queued;
  return shortfall > 0 ? shortfall + batch : 0;
}

}  // namespace ranksweep::runner
