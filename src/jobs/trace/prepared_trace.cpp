#include "jobs/trace/prepared_trace.hpp"

namespace ranksweep::trace {

PreparedTrace::PreparedTrace(const Corpus& corpus, std::int64_t trace)
    : number_(trace),
      number_in_file_(trace - corpus.first_trace(corpus.file_of(trace))),
      variation_(corpus.variation(trace)) {
  // Equal jobs must not draw equal noise.
  constexpr unsigned kSeedBits = 51;
  variation_.seed ^= trace % corpus.jobs() << kSeedBits;
  const search::ChosenPoint& chosen = corpus.point_of(trace);
  const parallel::Point point = corpus.sweep().point(chosen.setting, chosen.layout);
  const training::StepPlan plan = training::plan_step(point);
  step_time_ = plan.detail.estimate.step_time;
  wiring_ = std::make_unique<timeline::Wiring>(point, plan);
  ranks_ = corpus.index_ranks(point, plan, wiring_->grid, variation_);
  for (const int rank : ranks_.rank) {
    variation_.slowdowns.push_back({ranks_.slowdown[rank], ranks_.link_slowdown[rank], ranks_.network_slowdown[rank]});
    if (ranks_.compute_count[rank] > 0) written_.push_back(rank);
  }
}

void PreparedTrace::place(const Scenario::Job& job, const fabric::Topology& topology) {
  RankSites sites = sites_of(job, wiring_->point.cluster, wiring_->grid, topology);
  ranks_.node = std::move(sites.nodes);
  ranks_.leaf = std::move(sites.leaves);
  cards_ = std::move(sites.cards);
}

}  // namespace ranksweep::trace
