// Copies a job's blocks, in order, from its logs into the output.
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <future>

#include "jobs/runner/block_index.hpp"
#include "jobs/runner/shards.hpp"

namespace ranksweep::runner {

// One try at making the output. The caller holds the lock. What is not published is removed.
class Merge {
 public:
  // `reducer` is null when the blocks' notes are not wanted. Of a job with shards, it copies `own_shards`, and
  // `finish` then those that are still missing.
  Merge(Parts& parts, const SavedPlan& plan, Reducer* reducer, std::vector<std::size_t> own_shards = {});
  ~Merge();

  const BlockIndex& index() const { return index_; }

  // Starts copying on a thread of its own, which waits for the blocks that are still being computed.
  void start_early();
  // Saves a scan of the logs for this block. It may not be called after `start_early`.
  void learn(const std::string& log, const LoggedBlock& logged) { index_.add(log, logged); }

  // Call this, `finish` or both, once no more blocks will come. This one leaves a shard with a damaged block to
  // `finish`.
  void end_own_shards();

  // True when the output is whole and the parts are gone. False when blocks are
  // missing or damaged; the damaged ones are then invalidated in the logs.
  bool finish(bool force);

 private:
  enum class Phase { computing, computed, abandoned };

  void enter(Phase phase);
  bool wait_for(std::int64_t block);
  bool copy_blocks();
  bool copy_range(std::int64_t first, std::int64_t end, const store::FileLayout& layout,
                  const std::function<void(std::string_view)>& take_note);

  Parts& parts_;
  const JobPlan& plan_;
  Reducer* reducer_;
  BlockIndex index_;
  StagedShards staged_;
  std::vector<std::size_t> own_shards_;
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
