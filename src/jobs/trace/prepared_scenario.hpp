// The traces of one scenario, and on demand their first pass.
#pragma once

#include <memory>
#include <mutex>

#include "jobs/trace/fabric_run.hpp"

namespace ranksweep::trace {

// Threads may share one.
class PreparedScenario {
 public:
  PreparedScenario(const Corpus& corpus, std::int64_t number);

  std::int64_t number() const { return number_; }
  const PreparedTrace& trace(std::size_t job) const { return traces_[job]; }

  // A log that covers `rank`, which must be written. Where the meetings of all ranks would fill too much memory, the
  // first pass runs again for each window of ranks.
  std::shared_ptr<const timeline::OperationLog> log_for(std::size_t job, int rank);

  // Calls `use(FabricRun&)`, for one thread at a time. There must be a fabric, and a log must have been asked for.
  template <typename Use>
  auto with_fabric(Use use) {
    const std::scoped_lock lock(mutex_);
    return use(*fabric_);
  }

 private:
  using Window = std::vector<std::span<const int>>;  // by job
  using Logs = std::shared_ptr<const std::vector<timeline::OperationLog>>;

  void cut_windows();

  std::int64_t number_;
  std::vector<PreparedTrace> traces_;
  std::unique_ptr<FabricRun> fabric_;
  std::vector<Window> windows_;
  std::mutex mutex_;
  // A block at a window's edge needs both sides.
  Logs latest_, previous_;
};

// Lets the threads of a process share the scenario that they are all working on.
class ScenarioShelf {
 public:
  explicit ScenarioShelf(const Corpus& corpus) : corpus_(corpus) {}

  std::shared_ptr<PreparedScenario> shared(std::int64_t number);

 private:
  const Corpus& corpus_;
  std::mutex mutex_;
  std::vector<std::weak_ptr<PreparedScenario>> in_use_;
};

}  // namespace ranksweep::trace
