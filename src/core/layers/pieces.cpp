#include "core/layers/pieces.hpp"

#include <ranges>
#include <span>
#include <utility>

#include "core/layers/ends.hpp"
#include "core/layers/kinds.hpp"
#include "core/layers/mtp.hpp"

namespace ranksweep::layers {
namespace {

// DeepSpeed gathers the weights of each norm and linear by itself, where FSDP takes a layer at once.
constexpr double kModulesOfLayer = 7;

// Blocks in the order of their forward passes.
using Blocks = std::span<const BlockWork* const>;

void record_passes(const PieceContext& context, Blocks blocks) {
  kernels::Recorder<schedules::Pass>& recorder = context.recorder;
  const auto forward = [&](schedules::Pass pass, kernels::Phase phase) {
    recorder.begin(pass, phase, kernels::Component::attention);
    for (const BlockWork* block : blocks) block->forward();
    recorder.replay_graphs();
  };
  const PieceOptions& options = context.options;
  forward(schedules::Pass::forward, kernels::Phase::forward);
  if (options.recompute == parallel::Recompute::full) forward(schedules::Pass::backward, kernels::Phase::recompute);
  for (const BlockWork* block : blocks | std::views::reverse) {
    if (options.recompute == parallel::Recompute::selective || !options.recompute_modules.empty()) {
      recorder.begin(schedules::Pass::backward, kernels::Phase::recompute, kernels::Component::attention);
      block->recompute();
    }
    recorder.begin(schedules::Pass::backward, kernels::Phase::backward, kernels::Component::attention);
    block->backward();
  }
  recorder.replay_graphs();
  if (!options.defers_weight_gradients) return;
  for (const BlockWork* block : blocks | std::views::reverse) block->deferred_weight_gradients();
}

// Adds one layer to the cost.
void describe_layer(const PieceContext& context, model::LayerKind kind, const BlockWork* before, PieceCost& cost) {
  const std::unique_ptr<BlockWork> mixer = block_kind(kind.mixer).work(context);
  const std::unique_ptr<BlockWork> feed_forward = block_kind(kind.feed_forward).work(context);
  const bool overlaps = context.options.pairs_passes && kind.feed_forward == model::FeedForward::experts;
  if (overlaps) feed_forward->run_beside(*mixer);
  const std::array<const BlockWork*, 3> blocks{before, mixer.get(), feed_forward.get()};
  record_passes(context, std::span(blocks).subspan(before == nullptr ? 1 : 0));

  SavedTensors saved = mixer->saved;
  saved += feed_forward->saved;
  if (before != nullptr) saved += before->saved;
  const double all = saved.total();
  const double input = context.own_tokens * context.hidden * context.element;
  if (context.options.recompute == parallel::Recompute::full) {
    saved = context.saved(input, false, Offloaded::attn_norm);
  } else if (context.recomputes_per_op() && kind.mixer == model::Mixer::none) {
    saved.kept = std::max(saved.kept, input);
  }
  if (context.options.offloads_all) saved.offloaded += std::exchange(saved.kept, 0);
  cost.kept_bytes += saved.kept;
  cost.offloaded_bytes += saved.offloaded;
  // The next layer's tensors come back from the host meanwhile, and a paired forward pass is a layer ahead.
  cost.working_bytes = std::max(0.0, all - saved.kept) + saved.offloaded + (overlaps ? saved.kept : 0) +
                       std::max(mixer->working_bytes, feed_forward->working_bytes);
}

// The gathers of a piece's weights and the reduction of its gradients, where its state is sharded that far.
class StateMessages {
 public:
  StateMessages(const PieceInputs& inputs, const PieceContext& context, const parallel::Holdings& held,
                const PieceCost& cost)
      : context_(context), held_(held), traffic_(inputs.grid.state_traffic) {
    if (!traffic_.overlaps) return;
    const kernels::Routes& routes = inputs.routes;
    const bool shares_card = routes[index_of(traffic_.dense_group())].uses_network() ||
                             routes[index_of(traffic_.expert_group())].uses_network();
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
    parallel::DenseAndExpert bytes = gathers ? held_.frozen_bytes : parallel::DenseAndExpert{};
    bytes.add(gathers ? traffic_.mean_gathered_bytes(held_) : traffic_.reduced_bytes, held_);
    const std::array messages = {kernels::Message{collective, traffic_.dense_group(), bytes.dense},
                                 kernels::Message{collective, traffic_.expert_group(), bytes.expert}};
    double seconds = 0;
    for (const kernels::Message& message : messages)
      seconds += message.bytes > 0 ? context_.transfer_of(message).seconds : 0;
    double& window = windows_[index_of(pass)];
    double hidden = std::min(seconds, window) * (1 - context_.recipe.profile.dp_overlap_cost);
    window = std::max(0.0, window - seconds);

    context_.recorder.begin(pass, phase, gathers ? kernels::Component::parameters : kernels::Component::gradients);
    if (gathers && seconds > 0) {
      const double modules = context_.recipe.stack == hardware::Stack::megatron_deepspeed ? kModulesOfLayer : 1;
      context_.recorder.keep_host(modules * context_.recipe.profile.gather_launch_us * kMicrosecond);
    }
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
  const parallel::Holdings& held_;
  const parallel::StateTraffic& traffic_;
  schedules::PerPass<double> windows_{};  // seconds of each pass that can still hide a message
};

}  // namespace

PieceCost describe_piece(const PieceInputs& inputs, const model::LayerPattern& pattern, model::Piece piece,
                         const parallel::Holdings& held, PieceWork* work) {
  PieceCost cost;
  kernels::Recorder<schedules::Pass> recorder(inputs.hardware.recipe, cost, work);
  const PieceContext context(inputs, recorder);
  if (piece == model::kEmbedding) {
    describe_embedding(context, cost);
  } else if (piece == pattern.head()) {
    describe_head(context, inputs.grid.ends_share_stage, cost);
  } else if (pattern.is_mtp(piece)) {
    const std::unique_ptr<BlockWork> joining = mtp_work(context);
    for (int layer = 0; layer < inputs.model.mtp_layers; ++layer)
      describe_layer(context, pattern.kind_of(piece), joining.get(), cost);
  } else {
    describe_layer(context, pattern.kind_of(piece), nullptr, cost);
  }
  if (inputs.options.waits_for_copies) add_copy_waits(inputs.hardware.host_link, context.device, cost, work);
  StateMessages(inputs, context, held, cost).record();
  const bool is_paired = inputs.options.pairs_passes && pattern.has_experts(piece);
  for (double& seconds : cost.host)
    seconds *= context.device.profile.host_slowdown * (is_paired ? context.recipe.profile.paired_launch_cost : 1);
  return cost;
}

// The copies run beside the passes, as in Transformer Engine's cpu_offload.py.
void add_copy_waits(double host_link, const hardware::DeviceRates& device, PieceCost& cost, PieceWork* work) {
  if (cost.offloaded_bytes == 0) return;
  const double seconds = cost.offloaded_bytes / (host_link * device.profile.host_link_efficiency);
  for (const schedules::Pass pass : schedules::kSendingPasses) {
    const double wait = std::max(0.0, seconds - cost.device[index_of(pass)]);
    cost.copy_waits[index_of(pass)] = wait;
    cost.device[index_of(pass)] += wait;
    cost.load.compute += wait;
  }
  if (work != nullptr) list_copy_waits(cost, *work);
}

void list_copy_waits(const PieceCost& cost, PieceWork& work) {
  for (const schedules::Pass pass : schedules::kSendingPasses) {
    const double wait = cost.copy_waits[index_of(pass)];
    const kernels::Phase phase = pass == schedules::Pass::forward ? kernels::Phase::forward : kernels::Phase::backward;
    if (wait > 0)
      kernels::append_kernels(work[index_of(pass)], kernels::Component::offload, phase, {.seconds = wait}, false);
  }
}

}  // namespace ranksweep::layers
