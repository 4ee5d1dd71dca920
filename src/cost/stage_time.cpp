// One microbatch on a pipeline stage.
#include "cost/stage_group.hpp"

namespace ranksweep {
namespace {

// A send may still be in flight during this share of the next pass. Megatron waits for it before the following send.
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

}  // namespace

StageTime time_stage(const GridCosts& grid, const Layout& layout, const StageGroup& group, const PieceCosts& pieces) {
  constexpr std::size_t kForward = index_of(Pass::forward);
  constexpr std::size_t kBackward = index_of(Pass::backward);
  constexpr std::size_t kWeights = index_of(Pass::weight_gradient);
  StageTime time;
  StageSeconds& seconds = time.seconds;
  PassSeconds device{};
  const StackProfile& stack = grid.setting.training->profile;
  const double pass_launches = layout.vpp * stack.pass_launch_us * kMicrosecond;
  PassSeconds host = {pass_launches, pass_launches, 0};
  for (std::size_t piece = 0; piece < pieces.size(); ++piece) {
    const double count = group.all[piece];
    if (count == 0) continue;
    const PieceCost& cost = pieces[piece];
    time.load.add(count, cost.load);
    for (std::size_t pass = 0; pass < device.size(); ++pass) {
      device[pass] += count * cost.device[pass];
      host[pass] += count * cost.host[pass];
    }
    seconds.forward.first_chunk += group.first_chunk[piece] * cost.device[kForward];
    seconds.forward.last_chunk += group.last_chunk[piece] * cost.device[kForward];
    seconds.backward.first_chunk += group.first_chunk[piece] * cost.device[kBackward];
    seconds.backward.last_chunk += group.last_chunk[piece] * cost.device[kBackward];
  }
  // The host runs ahead of the device until something makes it wait, as each pipeline send does.
  if (layout.pp == 1) {
    time.stretch.fill(host_stretch(device[kForward] + device[kBackward], host[kForward] + host[kBackward]));
  } else {
    for (std::size_t pass = 0; pass < device.size(); ++pass)
      time.stretch[pass] = host_stretch(device[pass], host[pass]);
  }
  for (std::size_t pass = 0; pass < device.size(); ++pass) {
    time.stretch[pass] *= grid.straggler_stretch;
    time.load.compute += (time.stretch[pass] - 1) * device[pass];
    device[pass] *= time.stretch[pass];
  }
  seconds.weight_gradient = device[kWeights];

  const bool blocking = layout.vpp == 1 && !defers_weight_gradients(layout.schedule);
  const double window = blocking ? 0 : kSendWindow * std::min(device[kForward], device[kBackward]) / layout.vpp;
  const double network = grid.pool(group.site.pool).network;
  const double free_share =
      blocking ? 1 : free_card_share(time.load, device[kForward] + device[kBackward] + device[kWeights], network);
  const auto add_sends = [&](DirectionSeconds& direction, std::size_t pass, int boundary, bool from_first,
                             bool from_last) {
    const Transfer& send = grid.boundaries[boundary].send[layout.sequence_parallel ? 1 : 0];
    const double beside = send.network_bytes > 0 ? window * free_share : window;
    const double hold = send.seconds - std::min(send.seconds, beside) * (1 - stack.pp_overlap_cost);
    const int sends = layout.vpp - (from_first && from_last ? 0 : 1);
    const bool alone = layout.vpp == 1;
    direction.all = device[pass] + sends * hold;
    direction.first_chunk =
        direction.first_chunk * time.stretch[pass] + (from_first && (from_last || !alone) ? hold : 0);
    direction.last_chunk = direction.last_chunk * time.stretch[pass] + (from_last && (from_first || !alone) ? hold : 0);
    time.send_hold[pass] = hold;
    direction.transit = send.seconds - hold;
    time.load.add(sends, send, hold);
  };
  add_sends(seconds.forward, kForward, group.site.next, true, group.has(Piece::head) == 0);
  add_sends(seconds.backward, kBackward, group.site.previous, group.has(Piece::embedding) == 0, true);
  return time;
}

}  // namespace ranksweep
