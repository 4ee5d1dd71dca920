#include "core/training/grid_plan.hpp"

#include <numeric>

#include "core/layers/ends.hpp"

namespace ranksweep::training {

void GridPlan::reset(const parallel::Grid& grid, bool is_new_setting) {
  ++number_;
  cache_.trim();
  pieces_.clear();
  links_.clear();
  grid_.micro_batch = grid.micro_batch;
  if (!is_new_setting && grid_ == grid) return;
  ++family_;
  grid_ = grid;
  state_routes_.clear();
  has_routes_ = false;
  listed_order_.resize(setting_.pools());
  std::iota(listed_order_.begin(), listed_order_.end(), 0);
}

// A group that the pieces do not use keeps the span of one rank, so that more grids share an entry.
PieceCache::Entry& GridPlan::find_pieces(const PiecesKey& key) {
  layers::PieceGrid wanted{.degrees = grid_, .ends_share_stage = key.ends_share_stage, .state_traffic = key.traffic};
  const auto use = [&](parallel::Group group) {
    wanted.spans[index_of(group)] = span_in(group, key.pool, key.traffic.shard_replicas);
  };
  const bool moves_state = key.traffic != parallel::StateTraffic{};
  use(parallel::Group::tp);
  use(parallel::Group::cp);
  if (moves_state) use(key.traffic.dense_group());
  if (setting_.model->has_experts()) {
    for (const parallel::Group group : {parallel::Group::ep, parallel::Group::etp, parallel::Group::etp_ep}) use(group);
    if (moves_state) use(key.traffic.expert_group());
  }
  return cache_.entry(key.pool, wanted);
}

kernels::Route GridPlan::route_of(parallel::Group group, int pool, int shard_replicas) const {
  const double share = setting_.training->profile.collective_share;
  const bool stays_in_pool = lanes() == 1 || group == parallel::Group::tp || group == parallel::Group::model ||
                             group == parallel::Group::tp_cp_dp;
  if (stays_in_pool) return {setting_.pool(pool), span_in(group, pool, shard_replicas), share};
  std::vector<parallel::Span> spans(setting_.pools());
  for (int other = 0; other < setting_.pools(); ++other) spans[other] = span_in(group, other);
  return kernels::Route::across_pools(*setting_.cluster, spans, share);
}

kernels::Route GridPlan::slowest_route(parallel::Group group) const {
  const auto seconds = [](const kernels::Route& route) {
    return route.transfer(kernels::Collective::all_reduce, 4).seconds;
  };
  kernels::Route slowest = route_of(group, 0);
  for (int pool = 1; pool < setting_.pools(); ++pool) {
    if (const kernels::Route other = route_of(group, pool); seconds(other) > seconds(slowest)) slowest = other;
  }
  return slowest;
}

const GridRoutes& GridPlan::routes() {
  if (has_routes_) return routes_;
  has_routes_ = true;
  for (int pool = 0; pool < setting_.pools(); ++pool) routes_.tp[pool] = route_of(parallel::Group::tp, pool);
  const kernels::Route world = slowest_route(parallel::Group::world);
  routes_.model_scalar = slowest_route(parallel::Group::model).transfer(kernels::Collective::all_reduce, 4);
  routes_.world_scalar = world.transfer(kernels::Collective::all_reduce, 4);
  routes_.world_uses_network = world.uses_network();
  return routes_;
}

const StateRoutes& GridPlan::state_routes(int pool, int shard_replicas) {
  return state_routes_.find({pool, shard_replicas}, [&](StateRoutes& routes) {
    const parallel::StateTraffic traffic{.shard_replicas = shard_replicas};
    const auto route_if = [&](bool is_used, parallel::Group group) {
      return is_used ? route_of(group, pool, shard_replicas) : kernels::Route();
    };
    routes = {.dense = route_if(true, traffic.dense_group()),
              .expert = route_if(setting_.model->has_experts(), traffic.expert_group()),
              .replica = route_if(shard_replicas > 1, parallel::Group::replica)};
  });
}

const StageLinks& GridPlan::links(const std::vector<int>& pool_order) {
  return links_.find(pool_order, [&](StageLinks& links) {
    links.pool_order = pool_order;
    links.order_code = 0;
    for (const int pool : pool_order) links.order_code = links.order_code * hardware::kMostPools + pool;
    place_stages(links);

    const model::Model& model = *setting_.model;
    links.tied = {};
    if (grid_.pp == 1) return;
    const double table = 1.0 * layers::padded_vocab(model, grid_.tp) / grid_.tp * model.hidden;
    const double bytes = table * hardware::stored_bytes(setting_.training->grad_dtype);
    const bool is_tied = (model.tied_embeddings || model.mtp_layers > 0) && !setting_.training->has_adapters();
    links.across = links.boundaries[links.sites.front().previous].route;
    const auto sum_over = [&](const kernels::Route& route) {
      return route.transfer(kernels::Collective::all_reduce, bytes);
    };
    for (std::size_t first = grid_.pp; first < links.sites.size(); first += grid_.pp) {
      const kernels::Route& route = links.boundaries[links.sites[first].previous].route;
      if (sum_over(route).seconds > sum_over(links.across).seconds) links.across = route;
    }
    if (is_tied) links.tied = {bytes, sum_over(links.across)};
  });
}

void GridPlan::place_stages(StageLinks& links) {
  constexpr int kInAnotherPool = -1;
  const int pp = grid_.pp;
  links.sites.clear();
  links.boundaries.clear();
  for (const int pool : links.pool_order) {
    const int replicas = replicas_in(pool);
    const int stages = setting_.pool(pool).gpus / (grid_.tp * grid_.cp * replicas);
    for (int stage = 0; stage < stages; ++stage) {
      StageSite site{.pool = pool, .next = kInAnotherPool};
      if (stage + 1 < stages || stages == pp) {
        const parallel::Hop hop =
            parallel::hop_between(stage, (stage + 1) % stages, grid_, replicas, setting_.pool(pool));
        site.next = boundary_between(links, pool, pool, hop);
      }
      links.sites.push_back(site);
    }
  }
  for (std::size_t first = 0; first < links.sites.size(); first += pp) {
    for (int stage = 0; stage < pp; ++stage) {
      StageSite& site = links.sites[first + stage];
      StageSite& next = links.sites[first + (stage + 1 < pp ? stage + 1 : 0)];
      if (site.next == kInAnotherPool) site.next = boundary_between(links, site.pool, next.pool, parallel::Hop::pools);
      next.previous = site.next;
    }
  }
}

int GridPlan::boundary_between(StageLinks& links, int pool, int next_pool, parallel::Hop hop) {
  for (int index = 0; index < std::ssize(links.boundaries); ++index) {
    const Boundary& known = links.boundaries[index];
    if (known.pool == pool && known.next_pool == next_pool && known.hop == hop) return index;
  }
  Boundary& boundary = links.boundaries.emplace_back(Boundary{.pool = pool, .next_pool = next_pool, .hop = hop});
  if (grid_.pp > 1) {
    const parallel::Training& recipe = *setting_.training;
    boundary.route = kernels::Route::between(*setting_.cluster, setting_.pool(pool), setting_.pool(next_pool), hop,
                                             recipe.profile.collective_share);
    const auto send_of = [&](double bytes) {
      Boundary::Send send{bytes, boundary.route.transfer(kernels::Collective::p2p, bytes)};
      send.transfer.seconds += recipe.profile.pipeline_send_us * kMicrosecond;
      return send;
    };
    const double bytes = 1.0 * grid_.micro_batch * recipe.seq_len / grid_.cp * setting_.model->hidden *
                         hardware::stored_bytes(recipe.dtype);
    boundary.sequence_shard = send_of(bytes / grid_.tp);
    if (hardware::scatters_pipeline_sends(recipe.stack)) {
      boundary.whole = boundary.sequence_shard;
      boundary.whole.transfer.seconds +=
          routes().tp[next_pool].transfer(kernels::Collective::all_gather, bytes).seconds;
    } else {
      boundary.whole = send_of(bytes);
    }
  }
  return static_cast<int>(links.boundaries.size()) - 1;
}

}  // namespace ranksweep::training
