#include "core/training/grid_costs.hpp"

#include <bit>
#include <numeric>

namespace ranksweep::training {
namespace {

// log2, exact at powers of two and straight between them, so that every platform gives the same bits.
double doublings(int count) {
  const int whole = std::bit_width(static_cast<unsigned>(count)) - 1;
  return whole - 1 + 1.0 * count / (1 << whole);
}

}  // namespace

void GridCosts::set_setting(const parallel::Setting& chosen) {
  setting = chosen;
  cache_.set_setting(setting);
  const parallel::Training& training = *setting.training;
  double peak = 0;
  auto pace = paces.begin();
  for (const hardware::Pool& each : setting.cluster->pools) {
    const hardware::Device& device = each.device;
    peak += each.gpus * device.peak_for(training.dtype);
    *pace++ = {1 / device.peak_for(training.dtype), 1 / device.memory_bandwidth, 1 / device.link, 1 / each.network};
  }
  step_tokens = 1.0 * training.global_batch * training.seq_len;
  ideal_seconds = step_tokens * model::model_flops_per_token(*setting.model, training.seq_len) / peak;
  straggler_stretch = 1 + training.profile.straggler_loss * doublings(setting.cluster->gpus());
}

void GridCosts::set_grid(const parallel::Layout& layout) {
  const int pools = static_cast<int>(setting.cluster->pools.size());
  cache_.trim();
  for (int index = 0; index < pools; ++index) entries_[index] = {};
  lanes = layout.placement == parallel::Placement::replicas ? pools : 1;
  pp_ = layout.pp;
  linked_ = false;
  parameters_ = &pieces(0, layout).parameters;
}

void GridCosts::link(const parallel::Layout& layout) {
  if (linked_) return;
  linked_ = true;
  const hardware::Cluster& cluster = *setting.cluster;
  const double share = setting.training->profile.collective_share;
  const int pools = static_cast<int>(cluster.pools.size());
  const auto span = [&](parallel::Group group, int index) {
    return parallel::span_of(group, layout, replicas_in(index, layout), pool(index));
  };
  const auto route = [&](parallel::Group group, int index) {
    if (lanes == 1 || group == parallel::Group::tp || group == parallel::Group::model)
      return Route(pool(index), span(group, index), share);
    std::vector<parallel::Span> spans(pools);
    for (int other = 0; other < pools; ++other) spans[other] = span(group, other);
    return Route::across_pools(cluster, spans, share);
  };
  for (int index = 0; index < pools; ++index) {
    routes[index].dp = route(parallel::Group::dp, index);
    routes[index].tp = route(parallel::Group::tp, index);
    routes[index].expert_dp = setting.model->has_experts() ? route(parallel::Group::expert_dp, index) : Route();
  }
  const auto slowest = [&](parallel::Group group) {
    Route found = route(group, 0);
    for (int index = 1; index < pools; ++index) {
      const Route other = route(group, index);
      if (other.transfer(Collective::all_reduce, 4).seconds > found.transfer(Collective::all_reduce, 4).seconds)
        found = other;
    }
    return found;
  };
  model_route = slowest(parallel::Group::model);
  world_route = slowest(parallel::Group::world);
  model_scalar_seconds = model_route.transfer(Collective::all_reduce, 4).seconds;
  world_scalar_seconds = world_route.transfer(Collective::all_reduce, 4).seconds;

  const model::Model& model = *setting.model;
  const double table = 1.0 * model::padded_vocab(model, layout.tp) / layout.tp * model.hidden;
  tied_gradient_bytes =
      model.tied_embeddings && pp_ > 1 ? table * hardware::stored_bytes(setting.training->grad_dtype) : 0;
  boundaries.clear();
  pool_order.resize(pools);
  std::iota(pool_order.begin(), pool_order.end(), 0);
  set_pool_order(layout, pool_order);
}

void GridCosts::set_pool_order(const parallel::Layout& layout, const std::vector<int>& order) {
  pool_order = order;
  sites_.resize(static_cast<std::size_t>(lanes) * pp_);
  std::size_t filled = 0;
  for (const int index : pool_order) {
    const int replicas = replicas_in(index, layout);
    const int stages = pool(index).gpus / (layout.tp * layout.cp * replicas);
    for (int stage = 0; stage < stages; ++stage) {
      StageSite& here = sites_[filled++];
      here.pool = index;
      const bool stays = stage + 1 < stages || stages == pp_;
      here.next =
          stays ? boundary_between(layout, index, index,
                                   parallel::hop_between(stage, (stage + 1) % stages, layout, replicas, pool(index)))
                : -1;
    }
  }
  tied_gradient_sum = {};
  for (int lane = 0; lane < lanes; ++lane) {
    StageSite* sites = &sites_[static_cast<std::size_t>(lane) * pp_];
    for (int stage = 0; stage < pp_; ++stage) {
      StageSite& next = sites[stage + 1 < pp_ ? stage + 1 : 0];
      if (sites[stage].next < 0)
        sites[stage].next = boundary_between(layout, sites[stage].pool, next.pool, parallel::Hop::pools);
      next.previous = sites[stage].next;
    }
    if (tied_gradient_bytes == 0) continue;
    const Transfer sum = boundaries[sites[0].previous].route.transfer(Collective::all_reduce, tied_gradient_bytes);
    if (sum.seconds > tied_gradient_sum.seconds) tied_gradient_sum = sum;
  }
}

int GridCosts::boundary_between(const parallel::Layout& layout, int pool_index, int next_pool, parallel::Hop hop) {
  for (std::size_t index = 0; index < boundaries.size(); ++index) {
    const Boundary& known = boundaries[index];
    if (known.pool == pool_index && known.next_pool == next_pool && known.hop == hop) return static_cast<int>(index);
  }
  const parallel::Training& training = *setting.training;
  Boundary& boundary = boundaries.emplace_back(Boundary{pool_index, next_pool, hop});
  if (pp_ > 1) {
    boundary.route =
        Route::between(*setting.cluster, pool(pool_index), pool(next_pool), hop, training.profile.collective_share);
    const double whole = 1.0 * layout.micro_batch * training.seq_len / layout.cp * setting.model->hidden *
                         hardware::stored_bytes(training.dtype);
    const bool scattered = hardware::scatters_pipeline_sends(training.stack);
    boundary.bytes = {scattered ? whole / layout.tp : whole, whole / layout.tp};
    for (std::size_t index = 0; index < 2; ++index) {
      boundary.send[index] = boundary.route.transfer(Collective::p2p, boundary.bytes[index]);
      boundary.send[index].seconds += training.profile.pipeline_send_us * kMicrosecond;
    }
    if (scattered) boundary.send[0].seconds += routes[next_pool].tp.transfer(Collective::all_gather, whole).seconds;
  }
  return static_cast<int>(boundaries.size()) - 1;
}

}  // namespace ranksweep::training
