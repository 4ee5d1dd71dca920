#include "core/layers/pieces.hpp"

#include "core/layers/ends.hpp"
#include "core/layers/kinds.hpp"

namespace ranksweep::layers {
namespace {

void describe_layer(const PieceContext& context, model::LayerKind kind, PieceCost& cost) {
  kernels::Recorder<schedules::Pass>& recorder = context.recorder;
  const std::unique_ptr<BlockWork> mixer = block_kind(kind.mixer).work(context);
  const std::unique_ptr<BlockWork> feed_forward = block_kind(kind.feed_forward).work(context);
  const parallel::Recompute recompute = context.options.recompute;
  const auto forward = [&](schedules::Pass pass, kernels::Phase phase) {
    recorder.begin(pass, phase, kernels::Component::attention);
    mixer->forward();
    feed_forward->forward();
  };

  forward(schedules::Pass::forward, kernels::Phase::forward);
  if (recompute == parallel::Recompute::full) forward(schedules::Pass::backward, kernels::Phase::recompute);
  for (const BlockWork* block : {feed_forward.get(), mixer.get()}) {
    if (recompute == parallel::Recompute::selective) {
      recorder.begin(schedules::Pass::backward, kernels::Phase::recompute, kernels::Component::attention);
      block->recompute_core();
    }
    recorder.begin(schedules::Pass::backward, kernels::Phase::backward, kernels::Component::attention);
    block->backward();
  }
  if (context.options.defers_weight_gradients) {
    feed_forward->deferred_weight_gradients();
    mixer->deferred_weight_gradients();
  }

  const double in_cores = mixer->core_kept_bytes + feed_forward->core_kept_bytes;
  const double all = mixer->kept_bytes + in_cores + feed_forward->kept_bytes;
  switch (recompute) {
    case parallel::Recompute::none: cost.kept_bytes = all; break;
    case parallel::Recompute::selective: cost.kept_bytes = all - in_cores; break;
    case parallel::Recompute::full: cost.kept_bytes = context.own_tokens * context.hidden * context.element; break;
  }
  cost.working_bytes = all - cost.kept_bytes + std::max(mixer->working_bytes, feed_forward->working_bytes);
}

// The gathers of a piece's weights and the reduction of its gradients, where its state is sharded that far.
class StateMessages {
 public:
  StateMessages(const PieceInputs& inputs, const PieceContext& context, const parallel::ParameterCounts& parameters,
                const PieceCost& cost)
      : context_(context), parameters_(parameters), traffic_(inputs.grid.state_traffic) {
    if (!traffic_.overlaps) return;
    const kernels::Routes& routes = inputs.routes;
    const bool shares_card = routes[index_of(parallel::Group::dp)].uses_network() ||
                             routes[index_of(parallel::Group::expert_dp)].uses_network();
    const double taken = shares_card ? cost.load.card_seconds_per_pass(inputs.hardware.network.card) : 0;
    for (std::size_t pass = 0; pass < windows_.size(); ++pass)
      windows_[pass] = std::max(0.0, cost.device[pass] - taken);
  }

  void record() {
    if (traffic_.gathered_bytes > 0) {
      record_pair(schedules::Pass::forward, kernels::Phase::forward, kernels::Collective::all_gather);
      record_pair(schedules::Pass::backward, kernels::Phase::backward, kernels::Collective::all_gather);
    }
    if (traffic_.reduced_bytes == 0) return;
    if (context_.options.defers_weight_gradients) {
      record_pair(schedules::Pass::weight_gradient, kernels::Phase::weight_gradient,
                  kernels::Collective::reduce_scatter);
    } else {
      record_pair(schedules::Pass::backward, kernels::Phase::backward, kernels::Collective::reduce_scatter);
    }
  }

 private:
  // The dense and the expert message follow one another.
  void record_pair(schedules::Pass pass, kernels::Phase phase, kernels::Collective collective) {
    const bool gathers = collective == kernels::Collective::all_gather;
    const double bytes = gathers ? traffic_.gathered_bytes : traffic_.reduced_bytes;
    const std::array messages = {kernels::Message{collective, parallel::Group::dp, parameters_.dense * bytes},
                                 kernels::Message{collective, parallel::Group::expert_dp, parameters_.expert * bytes}};
    double seconds = 0;
    for (const kernels::Message& message : messages)
      seconds += message.bytes > 0 ? context_.transfer_of(message).seconds : 0;
    double& window = windows_[index_of(pass)];
    double hidden = std::min(seconds, window) * (1 - context_.recipe.profile.dp_overlap_cost);
    window = std::max(0.0, window - seconds);

    context_.recorder.begin(pass, phase, gathers ? kernels::Component::parameters : kernels::Component::gradients);
    for (const kernels::Message& message : messages) {
      const kernels::Transfer transfer = context_.transfer_of(message);
      if (gathers) {
        context_.recorder.prefetch(message, transfer, hidden);
      } else {
        context_.recorder.send(message, transfer, hidden);
      }
      hidden = std::max(0.0, hidden - transfer.seconds);
    }
  }

  const PieceContext& context_;
  const parallel::ParameterCounts& parameters_;
  const parallel::StateTraffic& traffic_;
  schedules::PerPass<double> windows_{};  // seconds of each pass that can still hide a message
};

}  // namespace

PieceCost describe_piece(const PieceInputs& inputs, const model::LayerPattern& pattern, model::Piece piece,
                         const parallel::ParameterCounts& parameters, PieceWork* work) {
  PieceCost cost;
  kernels::Recorder<schedules::Pass> recorder(inputs.hardware.recipe.profile, cost, work);
  const PieceContext context(inputs, recorder);
  if (piece == model::kEmbedding) {
    describe_embedding(context, cost);
  } else if (piece == pattern.head()) {
    describe_head(context, inputs.grid.ends_share_stage, cost);
  } else {
    describe_layer(context, pattern.kind_of(piece), cost);
  }
  StateMessages(inputs, context, parameters, cost).record();
  return cost;
}

}  // namespace ranksweep::layers
