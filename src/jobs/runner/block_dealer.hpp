// Rank 0's list of the blocks that nobody has taken. An answer costs the same whatever the number of ranks.
#pragma once

#include <deque>

#include "jobs/runner/world.hpp"

namespace ranksweep::runner {

class BlockDealer {
 public:
  explicit BlockDealer(int ranks) : ranks_(ranks), ranks_at_work_(ranks) {}

  // In rising order.
  void add(std::int64_t block);
  std::int64_t waiting() const { return waiting_; }
  bool all_ranks_ended() const { return ranks_at_work_ == 0; }
  bool is_halted() const { return halted_; }

  // Batches shrink as the list does, so that the ranks end together.
  BlockBatch answer(const WorkRequest& request);

 private:
  int ranks_;
  int ranks_at_work_;
  std::deque<BlockBatch> runs_;
  std::int64_t waiting_ = 0;
  bool halted_ = false;
};

struct CrewLoad {
  std::int64_t queued = 0;
  std::int64_t idle_threads = 0;
  std::int64_t blocks_done = 0;
  std::int64_t items_done = 0;
  bool halted = false;
};

// How many blocks a rank should ask for now, after working for `seconds`; often none. It asks before it runs dry, and
// the more ranks there are the more it asks for at once, so rank 0 gets a bounded number of requests a second.
std::int64_t blocks_to_ask_for(const CrewLoad& load, double seconds, int ranks);

}  // namespace ranksweep::runner
