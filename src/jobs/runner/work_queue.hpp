// The blocks that no rank has taken yet. Rank 0 keeps it, and a request costs the same whatever the number of ranks.
#pragma once

#include <deque>

#include "jobs/runner/world.hpp"

namespace ranksweep::runner {

class WorkQueue {
 public:
  explicit WorkQueue(int ranks) : ranks_(ranks), active_ranks_(ranks) {}

  // Blocks must be added in rising order.
  void add(std::int64_t block);
  std::int64_t waiting() const { return waiting_; }
  bool all_ranks_ended() const { return active_ranks_ == 0; }
  bool is_halted() const { return halted_; }

  // Batches shrink as the queue does, so that the ranks end together.
  BlockBatch answer(const WorkRequest& request);

 private:
  int ranks_;
  int active_ranks_;
  std::deque<BlockBatch> ranges_;  // runs of consecutive block numbers
  std::int64_t waiting_ = 0;
  bool halted_ = false;
};

// A snapshot of one rank's thread pool.
struct PoolLoad {
  std::int64_t queued = 0;
  std::int64_t idle_threads = 0;
  std::int64_t blocks_done = 0;
  std::int64_t items_done = 0;
  bool halted = false;  // a thread failed, or a stop signal arrived
};

// How many blocks a rank should ask for now, after working for `seconds`; often none. It asks before it runs dry, and
// the more ranks there are the more it asks for at once, so rank 0 gets a bounded number of requests a second.
std::int64_t blocks_to_request(const PoolLoad& load, double seconds, int ranks);

}  // namespace ranksweep::runner
