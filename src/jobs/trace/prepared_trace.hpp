// A trace whose rows can be written: its wiring, its index and, on demand, its first pass.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "core/timeline/operations.hpp"
#include "jobs/trace/corpus.hpp"

namespace ranksweep::trace {

// Threads may share one.
class PreparedTrace {
 public:
  PreparedTrace(const Corpus& corpus, std::int64_t trace);

  std::int64_t number() const { return number_; }
  const timeline::Wiring& wiring() const { return *wiring_; }
  const timeline::Variation& variation() const { return variation_; }
  const timeline::RankRows& ranks() const { return ranks_; }

  // A log that covers `rank`, which must be written. Where the meetings of all ranks would fill too much memory, the
  // first pass runs again for each window of ranks.
  std::shared_ptr<const timeline::OperationLog> log_for(int rank);

 private:
  std::int64_t number_;
  timeline::Variation variation_;
  std::unique_ptr<timeline::Wiring> wiring_;
  timeline::RankRows ranks_;
  std::vector<int> written_;
  std::vector<std::size_t> window_ends_;  // places in `written_`
  std::mutex mutex_;
  // A block at a window's edge needs both sides.
  std::shared_ptr<const timeline::OperationLog> latest_, previous_;
};

// Lets the threads of a process share the trace that they are all working on.
class TraceShelf {
 public:
  explicit TraceShelf(const Corpus& corpus) : corpus_(corpus) {}

  std::shared_ptr<PreparedTrace> shared(std::int64_t trace);

 private:
  const Corpus& corpus_;
  std::mutex mutex_;
  std::vector<std::weak_ptr<PreparedTrace>> in_use_;
};

}  // namespace ranksweep::trace
