#include "jobs/trace/prepared_trace.hpp"

#include <algorithm>

#include "jobs/runner/signals.hpp"

namespace ranksweep::trace {
namespace {

constexpr double kWindowBytes = 256 * 1024 * 1024;

}  // namespace

PreparedTrace::PreparedTrace(const Corpus& corpus, std::int64_t trace)
    : number_(trace), variation_(corpus.variation(trace)) {
  const search::ChosenPoint& chosen = corpus.point_of(trace);
  const parallel::Point point = corpus.sweep().point(chosen.setting, chosen.layout);
  const training::StepPlan plan = training::plan_step(point);
  wiring_ = std::make_unique<timeline::Wiring>(point, plan);
  ranks_ = corpus.index_ranks(point, plan, wiring_->grid, variation_);
  for (const int rank : ranks_.rank) {
    variation_.slowdowns.push_back({ranks_.slowdown[rank], ranks_.link_slowdown[rank], ranks_.network_slowdown[rank]});
    if (ranks_.compute_count[rank] > 0) written_.push_back(rank);
  }
  for (std::size_t end = 0; end < written_.size(); window_ends_.push_back(end)) {
    end += timeline::ranks_within(*wiring_, variation_.steps, std::span(written_).subspan(end), kWindowBytes);
  }
}

std::shared_ptr<const timeline::OperationLog> PreparedTrace::log_for(int rank) {
  const std::scoped_lock lock(mutex_);
  for (const std::shared_ptr<const timeline::OperationLog>& log : {latest_, previous_}) {
    if (log && log->covers(rank)) return log;
  }
  previous_ = std::move(latest_);
  const std::size_t place = std::ranges::lower_bound(written_, rank) - written_.begin();
  const auto end = std::ranges::upper_bound(window_ends_, place);
  const std::size_t first = end == window_ends_.begin() ? 0 : end[-1];
  latest_ = std::make_shared<timeline::OperationLog>(timeline::time_operations(
      *wiring_, variation_, std::span(written_).subspan(first, *end - first), runner::throw_if_stop_requested));
  return latest_;
}

std::shared_ptr<PreparedTrace> TraceShelf::shared(std::int64_t trace) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(in_use_, [](const std::weak_ptr<PreparedTrace>& entry) { return entry.expired(); });
  for (const std::weak_ptr<PreparedTrace>& entry : in_use_) {
    if (std::shared_ptr<PreparedTrace> prepared = entry.lock(); prepared && prepared->number() == trace)
      return prepared;
  }
  auto prepared = std::make_shared<PreparedTrace>(corpus_, trace);
  in_use_.push_back(prepared);
  return prepared;
}

}  // namespace ranksweep::trace
