// Copies a job's blocks, in order, from its logs into the output.
#pragma once

#include <atomic>
#include <condition_variable>
#include <future>

#include "jobs/runner/block_index.hpp"

namespace ranksweep::runner {

// One try at making the output. The caller holds the lock. What is not published is removed.
class Merge {
 public:
  // `reducer` is null when the blocks' notes are not wanted.
  Merge(Parts& parts, const SavedPlan& plan, Reducer* reducer);
  ~Merge();

  const BlockIndex& index() const { return index_; }

  // Starts copying on a thread of its own, which waits for the blocks that are still being computed.
  void start_early();

  // Call it once no more blocks will come. True when the output is whole and the parts are gone. False when blocks are
  // missing or damaged; the damaged ones are then invalidated in the logs.
  bool finish(bool force);

 private:
  enum class Phase { computing, computed, abandoned };

  void enter(Phase phase);
  bool wait_for(std::int64_t block);
  bool copy_blocks();

  Parts& parts_;
  const JobPlan& plan_;
  Reducer* reducer_;
  BlockIndex index_;
  std::string scratch_;
  std::atomic<Phase> phase_ = Phase::computed;
  std::mutex mutex_;
  std::condition_variable phase_changed_;
  double pause_ = 0;  // seconds between two scans of the logs
  std::future<bool> early_;
};

// Removes the parts if their run died after its output had appeared, and says so.
bool remove_parts_if_published(Parts& parts);

// Runs the `merge` command. Throws RunError when blocks are missing or damaged.
void merge_parts(const std::string& output, bool force);

}  // namespace ranksweep::runner
