#include "core/parallel/spans.hpp"

#include <numeric>

namespace ranksweep::parallel {
namespace {

struct GridAxis {
  int stride = 1;
  int count = 1;
};

// The fewest steps along an axis that share a box of `room` consecutive ranks, out of `ranks` in all.
int steps_in_box(GridAxis axis, int room, int ranks) {
  const int extent = axis.stride * axis.count;
  if (axis.count == 1 || ranks <= room || room % extent == 0) return axis.count;
  if (room % axis.stride != 0) return 1;
  const int steps = room / axis.stride;
  if (axis.count % steps == 0) return steps;
  return extent == ranks ? axis.count % steps : std::gcd(axis.count, steps);
}

std::array<GridAxis, 2> axes_of(Group group, const Grid& grid, int dp, int replicas) {
  if (group == Group::dp_shard || group == Group::expert_shard || group == Group::replica) dp /= replicas;
  const int width = grid.tp * grid.cp;
  const int expert_width = grid.etp * grid.ep;
  const bool pp_last = grid.rank_order == RankOrder::pp_last;
  switch (group) {
    case Group::tp: return {{{1, grid.tp}}};
    case Group::cp: return {{{grid.tp, grid.cp}}};
    case Group::etp: return {{{1, grid.etp}}};
    case Group::ep: return {{{grid.etp, grid.ep}}};
    case Group::etp_ep: return {{{1, expert_width}}};
    case Group::expert_dp:
    case Group::expert_shard: return {{{expert_width * (pp_last ? 1 : grid.pp), width * dp / expert_width}}};
    case Group::dp:
    case Group::dp_shard:
      if (pp_last) return {{{grid.tp, grid.cp * dp}}};
      return {{{grid.tp, grid.cp}, {width * grid.pp, dp}}};
    case Group::tp_cp_dp:
      if (pp_last) return {{{1, width * dp}}};
      return {{{1, width}, {width * grid.pp, dp}}};
    case Group::replica: return {{{width * dp * (pp_last ? 1 : grid.pp), replicas}}};
    case Group::model: return {{{1, grid.tp}, {pp_last ? width * dp : width, grid.pp}}};
    default: return {{{1, width * dp * grid.pp}}};
  }
}

}  // namespace

Span span_of(Group group, const Grid& grid, int dp, const hardware::Pool& pool, int shard_replicas) {
  const auto [inner, outer] = axes_of(group, grid, dp, shard_replicas);
  const int members = inner.count * outer.count;
  if (members == 1) return {};
  const auto in_box = [&](int room) {
    const int grid_ranks = grid.ranks_per_replica() * dp;
    const int ranks = group == Group::model || group == Group::world ? grid_ranks : pool.gpus;
    return steps_in_box(inner, room, ranks) * steps_in_box(outer, room, ranks);
  };
  const int per_domain = in_box(pool.domain_size());
  return {members, per_domain, pool.gpus_per_leaf > 0 ? std::max(per_domain, in_box(pool.leaf_size())) : per_domain};
}

Hop hop_between(int stage, int other_stage, const Grid& grid, int dp, const hardware::Pool& pool) {
  const bool pp_last = grid.rank_order == RankOrder::pp_last;
  const int stride = grid.tp * grid.cp * (pp_last ? dp : 1);
  const int first = std::min(stage, other_stage) * stride;
  const int last = (std::max(stage, other_stage) + 1) * stride - 1;
  const auto share_a_box = [&](int room) {
    if (last - first >= room || first / room != last / room) return false;
    // With dp last, the pipelines follow one another, and the later ones must fall as the first does.
    const int pipeline = stride * grid.pp;
    return pp_last || pool.gpus <= room || room % pipeline == 0 || pipeline % room == 0;
  };
  return share_a_box(pool.domain_size()) ? Hop::domain : share_a_box(pool.leaf_size()) ? Hop::leaf : Hop::spine;
}

}  // namespace ranksweep::parallel
