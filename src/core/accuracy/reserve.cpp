#include "core/accuracy/reserve.hpp"

namespace ranksweep::accuracy {
namespace {

// Of the activations. Graphs keep their inputs and outputs in a pool that nothing else can use.
constexpr double kGraphPoolShare = 0.05;
// Reserved memory is known to about this, so a job that leaves less may or may not run.
constexpr double kMargin = 0.05;

// The world's, and one for each axis that has more than one rank.
int communicators(const parallel::Point& point) {
  const parallel::Layout& layout = point.layout;
  if (point.cluster.gpus() == 1) return 0;
  const int expert_dp = layout.ep > 1 ? layout.expert_dp() : 1;
  const std::array degrees{
      layout.tp, layout.cp, layout.pp, layout.dp, layout.ep, expert_dp, layout.shard_replicas(layout)};
  return 1 + static_cast<int>(std::ranges::count_if(degrees, [](int degree) { return degree > 1; }));
}

}  // namespace

Reserve reserve_of(const parallel::Point& point, const training::DetailedEstimate& detail) {
  const parallel::Training& training = point.training;
  const double graph_share = training.cuda_graphs == parallel::CudaGraphs::none ? 0 : kGraphPoolShare;
  Reserve fullest;
  bool overflows = !detail.estimate.fits;
  for (const training::StageEstimate& stage : detail.stages) {
    const hardware::Device& device = point.cluster.pools[stage.pool].device;
    const training::MemoryBreakdown& memory = stage.memory;
    const Reserve own{
        .allocated = memory.total(),
        .fixed = (device.profile.context_gib + communicators(point) * device.profile.communicator_gib) * kGiB,
        .slack =
            training.profile.allocator_slack * (memory.activations + memory.buffers) + graph_share * memory.activations,
        .usable = device.usable_memory};
    // An allocator that is short of memory frees its slack and tries again.
    overflows = overflows || own.allocated + own.fixed > own.usable;
    if (own.total() * fullest.usable >= fullest.total() * own.usable) fullest = own;
  }
  const bool is_tight = fullest.total() > (1 - kMargin) * fullest.usable || detail.estimate.host_share > 1 - kMargin;
  fullest.verdict = overflows ? MemoryVerdict::out_of_memory : is_tight ? MemoryVerdict::tight : MemoryVerdict::fits;
  return fullest;
}

}  // namespace ranksweep::accuracy
