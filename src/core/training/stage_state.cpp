// What a stage does once a step: it sums its gradients, updates its weights and gathers them.
#include <cmath>

#include "core/training/stage_group.hpp"

namespace ranksweep::training {
namespace {

// Adam reads and writes the master weight and both moments.
constexpr double kAdamBytes = 24;
constexpr double kUpdateLaunches = 10;

// Megatron splits by size only the first chunk of the first stage, and only with overlap.
struct Buckets {
  Buckets(const GridCosts& grid, const parallel::Layout& layout, const StageGroup& group, double elements)
      : count(layout.vpp), last_share(1.0 / layout.vpp) {
    if (!layout.dp_overlap || group.first != 0) return;
    const double threshold = bucket_threshold(layout);
    count += std::floor(elements / layout.vpp / threshold);
    const double embedding = grid.parameters()[index_of(model::Piece::embedding)].dense;
    last_share = std::min(last_share, std::max(threshold, embedding) / elements);
  }

  double count;
  double last_share;
};

BucketTraffic bucket_traffic(const PoolRoutes& routes, Collective collective, const ParameterCounts& parameters,
                             double element, const Buckets& buckets) {
  BucketTraffic traffic;
  double inter_node = 0;
  for (const auto& [route, elements] :
       {std::pair(&routes.dp, parameters.dense), std::pair(&routes.expert_dp, parameters.expert)}) {
    if (elements == 0) continue;
    const Transfer each = route->transfer(collective, elements * element / buckets.count);
    traffic.transfer.seconds += buckets.count * each.seconds;
    traffic.transfer.wire_bytes += buckets.count * each.wire_bytes;
    traffic.transfer.network_bytes += buckets.count * each.network_bytes;
    if (route->uses_network()) inter_node += buckets.count * each.seconds;
  }
  traffic.hideable = traffic.transfer.seconds * (1 - buckets.last_share);
  traffic.inter_node_share = inter_node > 0 ? inter_node / traffic.transfer.seconds : 0;
  return traffic;
}

}  // namespace

double bucket_threshold(const parallel::Layout& layout) { return std::max(40e6, 1e6 * layout.dp * layout.cp); }

StageState stage_state(const GridCosts& grid, const parallel::Layout& layout, const StageGroup& group) {
  const parallel::Training& training = *grid.setting.training;
  const PoolRoutes& routes = grid.routes[group.site.pool];
  const double element = hardware::stored_bytes(training.dtype);
  const double gradient = hardware::stored_bytes(training.grad_dtype);
  StageState state;
  const ParameterCounts& parameters = state.parameters = parameters_of(group.all, grid.parameters());
  state.memory = state_memory(grid, layout, group);

  const Buckets buckets(grid, layout, group, parameters.total());
  if (layout.zero <= 1) {
    const Collective sum = layout.zero == 0 ? Collective::all_reduce : Collective::reduce_scatter;
    state.reduce = bucket_traffic(routes, sum, parameters, gradient, buckets);
  }
  if (layout.zero == 1 || layout.zero == 2) {
    state.gather = bucket_traffic(routes, Collective::all_gather, parameters, element, buckets);
  }
  state.replicated_bytes = parameters.replicated * gradient;
  state.replicated_sum = routes.tp.transfer(Collective::all_reduce, state.replicated_bytes);

  // The gradient is read for its norm and for the update, and its buffer is cleared.
  const double updated = layout.zero == 0
                             ? parameters.total()
                             : parameters.dense / routes.dp.members() + parameters.expert / routes.expert_dp.members();
  const double bytes = updated * (kAdamBytes + 2 * gradient + element) + state.memory.gradients;
  state.update = KernelTimer(grid.pool(group.site.pool).device, training)
                     .streaming(bytes, kUpdateLaunches, training.profile.optimizer_traffic);
  state.update.seconds += training.profile.step_overhead_us * kMicrosecond;
  return state;
}

double hidden_bucket_seconds(const GridCosts& grid, const parallel::Layout& layout, const StageGroup& group,
                             const StageTime& time, const BucketTraffic& traffic, parallel::Pass beside) {
  if (!layout.dp_overlap) return 0;
  const StageSeconds& seconds = time.seconds;
  const DirectionSeconds& direction = beside == parallel::Pass::forward ? seconds.forward : seconds.backward;
  const double network = grid.pool(group.site.pool).network;
  const double taken = traffic.inter_node_share > 0 ? card_seconds_per_pass(time.load, network) / layout.vpp : 0;
  // The other chunks' buckets have the passes of the first chunk's pp microbatches beside them, and so on.
  double window = layout.pp * std::max(0.0, direction.all - direction.last_chunk - (layout.vpp - 1) * taken);
  if (group.first == 0) {
    const bool deferred = beside != parallel::Pass::forward && parallel::defers_weight_gradients(layout.schedule);
    // Without a pipeline a slow host's waits fall anywhere, so the passes are taken at their usual shares.
    // ZeRO 2's traffic upsets those shares.
    const double usual = seconds.microbatch() * (beside == parallel::Pass::forward ? 1 : 2) / 3;
    const bool by_share = layout.pp == 1 && layout.zero < 2;
    window += std::max(0.0, (by_share ? usual : deferred ? seconds.weight_gradient : direction.first_chunk) - taken);
  }
  return std::min(traffic.hideable, window) * (1 - grid.setting.training->profile.dp_overlap_cost);
}

}  // namespace ranksweep::training
