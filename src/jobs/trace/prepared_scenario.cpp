#include "jobs/trace/prepared_scenario.hpp"

#include <algorithm>

#include "jobs/runner/signals.hpp"

namespace ranksweep::trace {
namespace {

constexpr double kWindowBytes = 256 * 1024 * 1024;

}  // namespace

PreparedScenario::PreparedScenario(const Corpus& corpus, std::int64_t number) : number_(number) {
  const std::int64_t first = number * corpus.jobs();
  for (std::int64_t trace = first; trace < first + corpus.jobs(); ++trace) {
    runner::throw_if_stop_requested();
    traces_.emplace_back(corpus, trace);
  }
  if (corpus.fabric().is_given())
    fabric_ =
        std::make_unique<FabricRun>(corpus.fabric(), corpus.scenario(number), traces_, corpus.variation(first).seed);
  cut_windows();
}

void PreparedScenario::cut_windows() {
  double room = 0;
  for (std::size_t job = 0; job < traces_.size(); ++job) {
    const timeline::Wiring& wiring = traces_[job].wiring();
    const int steps = traces_[job].variation().steps;
    for (std::span<const int> left = traces_[job].written(); !left.empty();) {
      const std::span<const int> ranks = left.first(timeline::ranks_within(wiring, steps, left, kWindowBytes));
      const double bytes = traces_.size() > 1 ? timeline::log_bytes(wiring, steps, ranks) : kWindowBytes;
      if (bytes > room || !windows_.back()[job].empty()) {
        windows_.emplace_back(traces_.size());
        room = kWindowBytes;
      }
      windows_.back()[job] = ranks;
      room -= bytes;
      left = left.subspan(ranks.size());
    }
  }
}

std::shared_ptr<const timeline::OperationLog> PreparedScenario::log_for(std::size_t job, int rank) {
  const std::scoped_lock lock(mutex_);
  for (const Logs& logs : {latest_, previous_}) {
    if (logs && (*logs)[job].covers(rank)) return {logs, &(*logs)[job]};
  }
  previous_ = std::move(latest_);
  const Window& window = *std::ranges::find_if(
      windows_, [&](const Window& each) { return !each[job].empty() && each[job].back() >= rank; });
  std::vector<timeline::OperationLog> logs;
  if (fabric_) {
    logs = fabric_->run(window);
  } else {
    logs.push_back(timeline::time_operations(traces_[job].wiring(), traces_[job].variation(), window[job],
                                             runner::throw_if_stop_requested));
  }
  latest_ = std::make_shared<std::vector<timeline::OperationLog>>(std::move(logs));
  return {latest_, &(*latest_)[job]};
}

std::shared_ptr<PreparedScenario> ScenarioShelf::shared(std::int64_t number) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(in_use_, [](const std::weak_ptr<PreparedScenario>& entry) { return entry.expired(); });
  for (const std::weak_ptr<PreparedScenario>& entry : in_use_) {
    if (std::shared_ptr<PreparedScenario> prepared = entry.lock(); prepared && prepared->number() == number)
      return prepared;
  }
  auto prepared = std::make_shared<PreparedScenario>(corpus_, number);
  in_use_.push_back(prepared);
  return prepared;
}

}  // namespace ranksweep::trace
