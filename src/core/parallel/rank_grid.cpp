#include "core/parallel/rank_grid.hpp"

#include <map>

namespace ranksweep::parallel {
namespace {

// The coordinates of the `index`th rank of a grid of `ranks`.
RankPlace coordinates(const Grid& grid, int ranks, int index) {
  RankPlace place;
  const int width = grid.tp * grid.cp;
  const int stride = grid.rank_order == RankOrder::pp_last ? ranks / grid.pp : width;
  place.pp = index / stride % grid.pp;
  const int in_stage = index % stride + index / (stride * grid.pp) * stride;
  place.tp = in_stage % grid.tp;
  place.cp = in_stage / grid.tp % grid.cp;
  place.dp = in_stage / width;
  place.etp = in_stage % grid.etp;
  place.ep = in_stage / grid.etp % grid.ep;
  place.expert_dp = in_stage / (grid.etp * grid.ep);
  return place;
}

}  // namespace

RankGrid::RankGrid(const hardware::Cluster& cluster, const Layout& layout, const std::vector<int>& pool_order)
    : grid_(layout), shard_dp_(layout.dp / layout.shard_replicas(layout)) {
  const Grid& grid = grid_;
  const bool by_replicas = grid.placement == Placement::replicas;
  int nodes = 0;
  int domains = 0;
  for (const int pool_index : pool_order) {
    const hardware::Pool& pool = cluster.pools[pool_index];
    const int first = size();
    const int grid_ranks = by_replicas ? pool.gpus : cluster.gpus();
    if (by_replicas || first == 0) {
      stage_strides_.push_back(grid.rank_order == RankOrder::pp_last ? grid_ranks / grid.pp : grid.tp * grid.cp);
    }
    for (int index = 0; index < pool.gpus; ++index) {
      RankPlace place = coordinates(grid, grid_ranks, by_replicas ? index : first + index);
      place.pool = pool_index;
      place.lane = static_cast<int>(stage_strides_.size()) - 1;
      place.node = nodes + index / pool.gpus_per_node;
      place.domain = domains + index / pool.domain_size();
      if (by_replicas) {
        place.dp += first / grid.ranks_per_replica();
        place.expert_dp += first / (grid.etp * grid.ep * grid.pp);
      }
      places_.push_back(place);
    }
    nodes = places_.back().node + 1;
    domains = places_.back().domain + 1;
  }
}

int RankGrid::on_stage(int rank, int stage) const {
  return rank + (stage - places_[rank].pp) * stage_strides_[places_[rank].lane];
}

std::int64_t RankGrid::group_key(Group group, int rank) const {
  const RankPlace& at = places_[rank];
  const auto key = [this](std::int64_t one, std::int64_t two, std::int64_t three) {
    return (one * size() + two) * size() + three;
  };
  switch (group) {
    case Group::tp: return key(at.pp, at.dp, at.cp);
    case Group::cp: return key(at.pp, at.dp, at.tp);
    case Group::dp: return key(0, at.pp, at.tp);
    case Group::pp: return key(at.dp, at.cp, at.tp);
    case Group::embedding: return at.pp == 0 || at.pp == grid_.pp - 1 ? key(at.dp, at.cp, at.tp) : -1;
    case Group::etp: return key(at.pp, at.expert_dp, at.ep);
    case Group::ep: return key(at.pp, at.expert_dp, at.etp);
    case Group::etp_ep: return key(0, at.pp, at.expert_dp);
    case Group::expert_dp: return key(at.pp, at.ep, at.etp);
    case Group::model: return key(0, at.dp, at.cp);
    case Group::dp_shard: return key(at.dp / shard_dp_, at.pp, at.tp);
    case Group::expert_shard: return key(at.dp / shard_dp_, at.pp, at.ep * grid_.etp + at.etp);
    case Group::replica: return key(at.dp % shard_dp_, at.pp, at.cp * grid_.tp + at.tp);
    case Group::mirror: return key(at.dp, std::min(at.pp, grid_.pp - 1 - at.pp), at.cp * grid_.tp + at.tp);
    case Group::tp_cp_dp: return key(0, at.lane, at.pp);
    case Group::world: break;
  }
  return 0;
}

std::vector<std::vector<int>> RankGrid::groups(Group group) const {
  std::vector<std::vector<int>> all;
  std::map<std::int64_t, std::size_t> index_of_key;
  for (int rank = 0; rank < size(); ++rank) {
    const std::int64_t key = group_key(group, rank);
    if (key < 0) continue;
    const auto [found, is_new] = index_of_key.emplace(key, all.size());
    if (is_new) all.emplace_back();
    all[found->second].push_back(rank);
  }
  return all;
}

}  // namespace ranksweep::parallel
