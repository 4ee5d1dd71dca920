// One microbatch on a pipeline stage.
#include "core/training/stage_group.hpp"

namespace ranksweep::training {
namespace {

// A send may still be in flight for this share of a chunk's pass. Megatron waits for it before the following send.
constexpr double kSendWindow = 0.5;
// Kernels differ in length, so the device starts to wait when the host's total is within this share of its own.
constexpr double kHostMargin = 0.3;

// The device's time when a host launches its work, over its time alone: a maximum with a rounded corner.
double host_stretch(double device, double host) {
  const double margin = kHostMargin * host;
  if (device >= host + margin) return 1;
  const double closeness = std::max(0.0, margin - std::abs(device - host));
  return (std::max(device, host) + closeness * closeness / (4 * margin)) / device;
}

constexpr std::size_t kForward = index_of(parallel::Pass::forward);
constexpr std::size_t kBackward = index_of(parallel::Pass::backward);

// The host runs ahead of the device until something makes it wait, as each pipeline send does. So the two race over a
// whole microbatch without a pipeline, and over a pass with one. Interleaved chunks are short, and each piece races
// alone.
void set_stretches(const GridCosts& grid, const parallel::Layout& layout, const StageGroup& group,
                   const PieceCosts& pieces, StageTime& time) {
  const double pass_launches = layout.vpp * grid.setting.training->profile.pass_launch_us * kMicrosecond;
  if (layout.vpp > 1) {
    const double launches_per_layer =
        pass_launches / (group.has(model::Piece::dense_layer) + group.has(model::Piece::expert_layer));
    for (std::size_t piece = 0; piece < pieces.size(); ++piece) {
      if (group.all[piece] == 0) continue;
      const PieceCost& cost = pieces[piece];
      const double launches = is_layer(static_cast<model::Piece>(piece)) ? launches_per_layer : 0;
      time.stretch[piece] = {
          grid.straggler_stretch * host_stretch(cost.device[kForward], cost.host[kForward] + launches),
          grid.straggler_stretch * host_stretch(cost.device[kBackward], cost.host[kBackward] + launches), 1};
    }
    return;
  }
  PassSeconds device{};
  PassSeconds host = {pass_launches, pass_launches, 0};
  for (std::size_t piece = 0; piece < pieces.size(); ++piece) {
    if (group.all[piece] == 0) continue;
    for (std::size_t pass = 0; pass < device.size(); ++pass) {
      device[pass] += group.all[piece] * pieces[piece].device[pass];
      host[pass] += group.all[piece] * pieces[piece].host[pass];
    }
  }
  PassSeconds stretch{};
  if (layout.pp == 1) {
    stretch.fill(grid.straggler_stretch *
                 host_stretch(device[kForward] + device[kBackward], host[kForward] + host[kBackward]));
  } else {
    for (std::size_t pass = 0; pass < device.size(); ++pass)
      stretch[pass] = grid.straggler_stretch * host_stretch(device[pass], host[pass]);
  }
  time.stretch.fill(stretch);
}

}  // namespace

void time_stage(const GridCosts& grid, const parallel::Layout& layout, const StageGroup& group,
                const PieceCosts& pieces, StageTime& time) {
  set_stretches(grid, layout, group, pieces, time);
  StageSeconds seconds;
  Load load;
  PassSeconds in_layers{};
  for (std::size_t piece = 0; piece < pieces.size(); ++piece) {
    const double count = group.all[piece];
    if (count == 0) continue;
    const PieceCost& cost = pieces[piece];
    const auto add = [&](DirectionSeconds& direction, std::size_t pass) {
      const double each = cost.device[pass] * time.stretch[piece][pass];
      direction.all += count * each;
      direction.first_chunk += group.first_chunk[piece] * each;
      direction.last_chunk += group.last_chunk[piece] * each;
      if (is_layer(static_cast<model::Piece>(piece))) in_layers[pass] += count * each;
    };
    add(seconds.forward, kForward);
    add(seconds.backward, kBackward);
    seconds.weight_gradient += count * cost.device.back() * time.stretch[piece].back();
    load.add(count, cost.load);
  }
  // What the device waits counts as compute.
  load.compute = seconds.microbatch() - (load.local_bandwidth + load.intra_node + load.inter_node);

  const bool blocking = layout.vpp == 1 && !parallel::defers_weight_gradients(layout.schedule);
  const double window_share = blocking ? 0 : kSendWindow / layout.vpp;
  const double card_taken = blocking ? 0 : card_seconds_per_pass(load, grid.pool(group.site.pool).network);
  const auto add_sends = [&](DirectionSeconds& direction, std::size_t pass, int boundary, bool from_first,
                             bool from_last) {
    const Transfer& send = grid.boundaries[boundary].send[layout.sequence_parallel ? 1 : 0];
    const double window = window_share * std::max(0.0, in_layers[pass] - (send.network_bytes > 0 ? card_taken : 0));
    direction.transit = std::min(send.seconds, window) * (1 - grid.setting.training->profile.pp_overlap_cost);
    const double hold = time.send_hold[pass] = send.seconds - direction.transit;
    const int sends = layout.vpp - (from_first && from_last ? 0 : 1);
    const bool alone = layout.vpp == 1;
    direction.all += sends * hold;
    if (from_first && (from_last || !alone)) direction.first_chunk += hold;
    if (from_last && (from_first || !alone)) direction.last_chunk += hold;
    load.add(sends, send, hold);
  };
  add_sends(seconds.forward, kForward, group.site.next, true, group.has(model::Piece::head) == 0);
  add_sends(seconds.backward, kBackward, group.site.previous, group.has(model::Piece::embedding) == 0, true);
  time.seconds = seconds;
  time.load = load;
}

}  // namespace ranksweep::training
