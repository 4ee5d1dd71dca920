#include "core/training/piece_work.hpp"

#include "core/training/attention_work.hpp"
#include "core/training/mlp_work.hpp"

namespace ranksweep::training {
namespace {

// The data loader's mask has a byte for each pair of positions. Jobs with longer sequences turn it off.
constexpr int kLongestMaskedSequence = 8192;
constexpr double kLossLaunches = 12;

bool has_piece(const model::Model& model, model::Piece piece) {
  if (piece == model::Piece::expert_layer) return model.has_experts();
  return piece != model::Piece::dense_layer || model.expert_layers() < model.layers;
}

void describe_layer(const PieceContext& context, bool has_experts) {
  Recorder& recorder = context.recorder;
  const AttentionWork attention(context);
  const MlpWork mlp(context, has_experts);
  const parallel::Recompute recompute = context.layout.recompute;

  recorder.begin(parallel::Pass::forward, Phase::forward, Block::attention);
  attention.forward();
  mlp.forward();
  if (recompute == parallel::Recompute::full) {
    recorder.begin(parallel::Pass::backward, Phase::recompute, Block::attention);
    attention.forward();
    mlp.forward();
  }
  recorder.begin(parallel::Pass::backward, Phase::backward, Block::mlp);
  mlp.backward();
  if (recompute == parallel::Recompute::selective) {
    recorder.begin(parallel::Pass::backward, Phase::recompute, Block::attention);
    attention.core_forward();
    recorder.begin(parallel::Pass::backward, Phase::backward, Block::attention);
  }
  attention.backward();
  mlp.deferred_weight_gradients();
  attention.deferred_weight_gradients();

  const double all = attention.kept_bytes + attention.core_kept_bytes + mlp.kept_bytes;
  PieceCost& cost = recorder.cost();
  cost.kept_bytes = recompute == parallel::Recompute::full ? context.own_tokens * context.hidden * context.element
                    : recompute == parallel::Recompute::selective ? all - attention.core_kept_bytes
                                                                  : all;
  cost.working_bytes = all - cost.kept_bytes + mlp.working_bytes;
}

// TP rank 0 loads the batch, and broadcasts it before the sequence is cut for context parallelism.
void broadcast_batch(const PieceContext& context, std::array<double, 2> bytes_per_token, bool with_mask) {
  const int seq_len = context.training.seq_len;
  const double tokens = 1.0 * context.layout.micro_batch * seq_len;
  context.recorder.begin(parallel::Pass::forward, Phase::forward, Block::batch);
  for (const double bytes : bytes_per_token)
    context.recorder.send({Collective::broadcast, parallel::Group::tp, bytes * tokens});
  if (with_mask && seq_len <= kLongestMaskedSequence) {
    context.recorder.send({Collective::broadcast, parallel::Group::tp, tokens * seq_len});
  }
}

void describe_embedding(const PieceContext& context, double table) {
  Recorder& recorder = context.recorder;
  const bool learned = context.model.positions == model::Positions::learned;
  const bool sequence_parallel = context.layout.sequence_parallel;
  LinearKernels kernels = context.pointwise(context.tokens * context.hidden, learned ? 5 : 2, learned ? 4 : 3);
  if (context.model.embedding_norm) kernels += context.norm(context.tokens * context.hidden);
  // The lookup's gradient is a whole table of zeros with a few rows set, which is then added to the gradient buffer.
  kernels.input_gradient += context.timer.streaming(
      2 * table * (context.element + hardware::stored_bytes(context.training.grad_dtype)), 3, 1);

  broadcast_batch(context, {8, 8}, true);
  recorder.begin(Block::embedding);
  recorder.compute(kernels.forward);
  recorder.send(
      context.tp_message(sequence_parallel && !learned ? Collective::reduce_scatter : Collective::all_reduce));
  recorder.begin(parallel::Pass::backward, Phase::backward, Block::embedding);
  if (sequence_parallel) recorder.send(context.tp_message(Collective::all_gather));
  recorder.compute(kernels.input_gradient);
  recorder.cost().kept_bytes = context.model.dropout ? context.own_tokens * context.hidden : 0;
}

void describe_head(const PieceContext& context, double vocab) {
  Recorder& recorder = context.recorder;
  const double logit_bytes = context.tokens * vocab * context.element;
  ParallelBlock block{Block::loss};
  block.before = context.norm(context.own_tokens * context.hidden);
  block.column = context.timer.linear(context.tokens, context.hidden, vocab, false);
  const double traffic = context.training.profile.loss_traffic;

  broadcast_batch(context, {8, 4}, context.layout.pp > 1);
  context.enter_forward(block);
  recorder.compute(context.timer.streaming(3 * logit_bytes, kLossLaunches, traffic));
  // The largest logit, the target's logit and the sum of exponentials, in fp32.
  recorder.repeat(3, [&] { recorder.send({Collective::all_reduce, parallel::Group::tp, 4 * context.tokens}); });
  recorder.begin(parallel::Pass::backward, Phase::backward, Block::loss);
  recorder.compute(context.timer.streaming(2 * logit_bytes, kLossLaunches / 2, traffic));
  context.leave_backward(block);
  context.deferred_weight_gradients(block);

  recorder.cost().kept_bytes =
      2 * context.own_tokens * context.hidden * context.element +
      (hardware::keeps_fp32_logits(context.training.stack) ? 4 * context.tokens * vocab : logit_bytes);
  recorder.cost().working_bytes = logit_bytes;
}

// From ZeRO 2 on, each microbatch reduces a piece's gradients; with ZeRO 3 each pass gathers its weights first.
void add_sharding(const PieceContext& context, const ParameterCounts& parameters, double network) {
  Recorder& recorder = context.recorder;
  PassSeconds windows{};
  if (context.layout.dp_overlap) {
    const PieceCost& cost = recorder.cost();
    const bool shares_card =
        recorder.uses_network(parallel::Group::dp) || recorder.uses_network(parallel::Group::expert_dp);
    const double taken = shares_card ? card_seconds_per_pass(cost.load, network) : 0;
    for (std::size_t pass = 0; pass < windows.size(); ++pass) windows[pass] = std::max(0.0, cost.device[pass] - taken);
  }
  // The dense and the expert message follow one another. `place` gets each with the seconds that are still hidden.
  const auto add_pair = [&](parallel::Pass pass, Phase phase, Collective collective, double element, auto place) {
    recorder.begin(pass, phase, collective == Collective::all_gather ? Block::parameters : Block::gradients);
    const std::array messages = {Message{collective, parallel::Group::dp, parameters.dense * element},
                                 Message{collective, parallel::Group::expert_dp, parameters.expert * element}};
    double seconds = 0;
    for (const Message& message : messages) seconds += message.bytes > 0 ? recorder.seconds_of(message) : 0;
    double& window = windows[index_of(pass)];
    double hidden = std::min(seconds, window) * (1 - context.training.profile.dp_overlap_cost);
    window = std::max(0.0, window - seconds);
    for (const Message& message : messages) {
      place(message, hidden);
      hidden = std::max(0.0, hidden - recorder.seconds_of(message));
    }
  };
  if (context.layout.zero == 3) {
    const auto prefetch = [&](const Message& message, double hidden) { recorder.prefetch(message, hidden); };
    add_pair(parallel::Pass::forward, Phase::forward, Collective::all_gather, context.element, prefetch);
    add_pair(parallel::Pass::backward, Phase::backward, Collective::all_gather, context.element, prefetch);
  }
  add_pair(context.deferred ? parallel::Pass::weight_gradient : parallel::Pass::backward,
           context.deferred ? Phase::weight_gradient : Phase::backward, Collective::reduce_scatter,
           hardware::stored_bytes(context.training.grad_dtype),
           [&](const Message& message, double hidden) { recorder.send(message, hidden); });
}

}  // namespace

std::vector<model::Tensor> local_tensors(const parallel::Setting& setting, const parallel::Layout& layout,
                                         model::Piece piece) {
  const model::Model& model = *setting.model;
  if (!has_piece(model, piece)) return {};
  std::vector<model::Tensor> tensors =
      model::tensors_of(model, piece, {layout.tp, layout.ep, layout.etp}, model::padded_vocab(model, layout.tp),
                        setting.training->seq_len);
  if (piece == model::Piece::head && model.tied_embeddings && layout.pp == 1) tensors.pop_back();
  return tensors;
}

PieceParameters count_piece_parameters(const parallel::Setting& setting, const parallel::Layout& layout) {
  PieceParameters counts{};
  for (std::size_t piece = 0; piece < counts.size(); ++piece) {
    for (const model::Tensor& tensor : local_tensors(setting, layout, static_cast<model::Piece>(piece))) {
      (tensor.sharding == model::Sharding::expert ? counts[piece].expert : counts[piece].dense) += tensor.elements;
      if (tensor.sharding == model::Sharding::replicated) counts[piece].replicated += tensor.elements;
    }
  }
  return counts;
}

PieceCosts describe_pieces(const parallel::Setting& setting, const hardware::Pool& pool, const parallel::Layout& layout,
                           const Routes& routes, const PieceParameters& parameters, PieceLists* lists) {
  PieceCosts costs{};
  const double vocab = 1.0 * model::padded_vocab(*setting.model, layout.tp) / layout.tp;
  for (std::size_t index = 0; index < costs.size(); ++index) {
    const auto piece = static_cast<model::Piece>(index);
    if (!has_piece(*setting.model, piece)) continue;
    Recorder recorder(routes, setting.training->profile, costs[index], lists == nullptr ? nullptr : &(*lists)[index]);
    const PieceContext context(setting, pool.device, layout, recorder);
    if (piece == model::Piece::embedding) {
      describe_embedding(context, vocab * context.hidden);
    } else if (piece == model::Piece::head) {
      describe_head(context, vocab);
    } else {
      describe_layer(context, piece == model::Piece::expert_layer);
    }
    if (layout.zero >= 2) add_sharding(context, parameters[index], pool.network);
  }
  return costs;
}

}  // namespace ranksweep::training
