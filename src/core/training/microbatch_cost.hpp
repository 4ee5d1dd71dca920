// One microbatch on a pipeline stage.
#pragma once

#include "core/schedules/closed_form.hpp"
#include "core/training/pieces_of_points.hpp"
#include "core/training/pipeline_plan.hpp"

namespace ranksweep::training {

// The most of a pipeline send that compute can hide. With one chunk a stage, Megatron's sends block.
inline double hideable_send_share(const SettingPlan& setting, const schedules::Method& method, int vpp) {
  return vpp == 1 && !method.defers_weight_gradients ? 0 : 1 - setting.training->profile.pp_overlap_cost;
}

template <typename Number>
struct MicrobatchCost {
  struct Send {
    Number hold{};     // the time for which it stops the stage
    Number transit{};  // the rest of its time
  };

  schedules::MicrobatchSeconds<Number> seconds;
  kernels::Load<Number> load;
  // Of each pass's device time in each piece that the stage has, by a slow host and by stragglers.
  model::PerPiece<schedules::PerPass<Number>> stretch;
  schedules::PerSend<Send> sends;
  // What the backward pass waits for a host that nothing holds back. A device that starts late catches up by as much.
  Number catch_up{};
};

template <typename Number>
class MicrobatchTimer {
 public:
  using Options = OptionsOfPoints<Number>;

  static void time(const PipelineCut& plan, const StageGroup& group, const PiecesOfPoints<Number>& pieces,
                   const Options& options, MicrobatchCost<Number>& cost) {
    MicrobatchTimer timer(plan, group, pieces, cost);
    const SettingPlan& setting = plan.setting();
    cost.catch_up = Number{};
    if (plan.vpp() > 1 || (setting.model->has_experts() && !setting.training->captures_layers())) {
      timer.race_in_each_piece();
    } else {
      timer.race_over_the_stage();
    }
    timer.add_pieces();
    timer.add_sends(options);
    cost.seconds = timer.seconds_;
    cost.load = timer.load_;
  }

 private:
  // A send may still be in flight for this share of a chunk's pass. Megatron waits for it before the following send.
  static constexpr double kSendWindow = 0.5;
  // Kernels differ in length, so the device starts to wait when the host's total is within this share of its own.
  static constexpr double kHostMargin = 0.3;

  MicrobatchTimer(const PipelineCut& plan, const StageGroup& group, const PiecesOfPoints<Number>& pieces,
                  MicrobatchCost<Number>& cost)
      : plan_(plan),
        setting_(plan.setting()),
        pattern_(*setting_.pattern),
        group_(group),
        pieces_(pieces),
        cost_(cost) {}

  // The device's time when a host launches its work, over its time alone, is a maximum with a rounded corner.
  Number stretch_of(Number device, Number host) const {
    const Number unhindered = repeated<Number>(setting_.straggler_stretch);
    const Number margin = kHostMargin * host;
    const auto waits = device < host + margin && device > 0;
    if (!holds_for_any(waits)) return unhindered;
    const Number closeness = at_least_zero(margin - larger(device - host, host - device));
    return waits ? unhindered * ((larger(device, host) + closeness * closeness / (4 * margin)) / device) : unhindered;
  }

  double pass_launch_seconds() const {
    const parallel::Training& training = *setting_.training;
    return training.cuda_graphs == parallel::CudaGraphs::full
               ? 0
               : plan_.vpp() * training.profile.pass_launch_us * kMicrosecond;
  }

  // The host runs ahead of the device until something makes it wait, as each pipeline send does. So the two race over a
  // whole microbatch without a pipeline, and over a pass with one.
  void race_over_the_stage() {
    schedules::PerPass<Number> device{};
    schedules::PerPass<Number> host = {repeated<Number>(pass_launch_seconds()), repeated<Number>(pass_launch_seconds()),
                                       Number{}};
    for (model::Piece piece = 0; piece < pattern_.pieces(); ++piece) {
      const double count = group_.all[piece];
      if (count == 0) continue;
      for (std::size_t pass = 0; pass < kCountOf<schedules::Pass>; ++pass) {
        device[pass] += count * pieces_.device(piece, static_cast<schedules::Pass>(pass));
        host[pass] += count * pieces_.host(piece, static_cast<schedules::Pass>(pass));
      }
    }
    schedules::PerPass<Number> stretch{};
    if (plan_.pp() == 1) {
      stretch.fill(stretch_of(device[0] + device[1], host[0] + host[1]));
      cost_.catch_up = device[1] * (stretch[1] - setting_.straggler_stretch);
    } else {
      for (std::size_t pass = 0; pass < kCountOf<schedules::Pass>; ++pass)
        stretch[pass] = stretch_of(device[pass], host[pass]);
    }
    std::fill_n(cost_.stretch.begin(), pattern_.pieces(), stretch);
  }

  // Each piece races alone where chunks are short, or where the host waits for each layer's token counts.
  void race_in_each_piece() {
    const double launches_per_layer = pass_launch_seconds() / std::max(1, group_.layers);
    for (model::Piece piece = 0; piece < pattern_.pieces(); ++piece) {
      if (group_.all[piece] == 0) continue;
      const auto race = [&](schedules::Pass pass, double launches) {
        return stretch_of(pieces_.device(piece, pass), pieces_.host(piece, pass) + launches);
      };
      const double launches = pattern_.is_layer(piece) ? launches_per_layer : 0;
      cost_.stretch[piece] = {race(schedules::Pass::forward, launches), race(schedules::Pass::backward, launches),
                              race(schedules::Pass::weight_gradient, 0)};
    }
  }

  schedules::PassSeconds<Number>& seconds_of(schedules::Pass pass) {
    return pass == schedules::Pass::forward ? seconds_.forward : seconds_.backward;
  }

  void add_pieces() {
    for (model::Piece piece = 0; piece < pattern_.pieces(); ++piece) {
      const double count = group_.all[piece];
      if (count == 0) continue;
      const auto add_pass = [&](schedules::Pass pass) {
        const Number each = pieces_.device(piece, pass) * cost_.stretch[piece][index_of(pass)];
        schedules::PassSeconds<Number>& seconds = seconds_of(pass);
        seconds.all += count * each;
        seconds.first_chunk += 1.0 * group_.first_chunk[piece] * each;
        seconds.last_chunk += 1.0 * group_.last_chunk[piece] * each;
        if (pattern_.is_layer(piece)) in_layers_[index_of(pass)] += count * each;
      };
      add_pass(schedules::Pass::forward);
      add_pass(schedules::Pass::backward);
      seconds_.weight_gradient +=
          count * pieces_.device(piece, schedules::Pass::weight_gradient) * cost_.stretch[piece].back();
      load_.add(count, pieces_.load(piece));
    }
    // What the device waits counts as compute.
    load_.compute = seconds_.total() - (load_.local_bandwidth + load_.intra_node + load_.inter_node);
  }

  void add_sends(const Options& options) {
    if (plan_.pp() == 1) {
      cost_.sends = {};
      return;
    }
    const Number card_taken = load_.card_seconds_per_pass(setting_.pool(group_.site.pool).network);
    const auto add_pass = [&](schedules::Pass pass) {
      add_send(pass, schedules::Heading::onward, options, card_taken);
      seconds_of(pass).transit = cost_.sends[index_of(pass)][index_of(schedules::Heading::onward)].transit;
      if (sends_of(pass, schedules::Heading::back) > 0) add_send(pass, schedules::Heading::back, options, card_taken);
    };
    add_pass(schedules::Pass::forward);
    add_pass(schedules::Pass::backward);
  }

  int sends_of(schedules::Pass pass, schedules::Heading heading) const {
    return plan_.map->sends_of(group_.first)[index_of(pass)][index_of(heading)];
  }

  // `card_taken` is the time in each pass for which the layers' own traffic has the network card.
  void add_send(schedules::Pass pass, schedules::Heading heading, const Options& options, Number card_taken) {
    const Boundary& boundary = plan_.links->boundaries[group_.site.toward(pass, heading)];
    const auto of_send = [&](double kernels::Transfer::* member) {
      return options.by_sequence_parallel(boundary.sequence_shard.transfer.*member, boundary.whole.transfer.*member);
    };
    const Number send_seconds = of_send(&kernels::Transfer::seconds);
    const Number network_bytes = of_send(&kernels::Transfer::network_bytes);

    Number transit{};
    if (const double share = hideable_send_share(setting_, *plan_.method, plan_.vpp()); share != 0) {
      const Number free = at_least_zero(in_layers_[index_of(pass)] - (network_bytes > 0 ? card_taken : Number{}));
      transit = smaller(send_seconds, kSendWindow / plan_.vpp() * free) * share;
    }
    const Number hold = send_seconds - transit;
    cost_.sends[index_of(pass)][index_of(heading)] = {.hold = hold, .transit = transit};

    const schedules::ChunkMap& map = *plan_.map;
    const double count = sends_of(pass, heading);
    schedules::PassSeconds<Number>& seconds = seconds_of(pass);
    seconds.all += count * hold;
    if (map.output_of(pass, map.chunk_at(group_.first, 0)) == heading) seconds.first_chunk += hold;
    if (map.output_of(pass, map.chunk_at(group_.first, map.vpp() - 1)) == heading) seconds.last_chunk += hold;
    load_.add_messages(count, of_send(&kernels::Transfer::wire_bytes), network_bytes, hold);
  }

  const PipelineCut& plan_;
  const SettingPlan& setting_;
  const model::LayerPattern& pattern_;
  const StageGroup& group_;
  const PiecesOfPoints<Number>& pieces_;
  MicrobatchCost<Number>& cost_;
  schedules::MicrobatchSeconds<Number> seconds_;
  kernels::Load<Number> load_;
  std::array<Number, schedules::kSendingPasses.size()> in_layers_{};  // seconds
};

}  // namespace ranksweep::training
