#include "core/layers/ends.hpp"

namespace ranksweep::layers {
namespace {

// The data loader's mask has a byte for each pair of positions. Jobs with longer sequences turn it off.
constexpr int kLongestMaskedSequence = 8192;
constexpr double kLossLaunches = 12;
constexpr double kFusedLossLaunches = 4;
constexpr double kIndexBytes = 8;  // of a token's id, its position or its label
constexpr double kLossMaskBytes = 4;

Linear output_layer(const model::Model& model, int vocab) {
  return {.parallel = Linear::Parallel::column, .in = model.hidden, .out = vocab, .narrow = false};
}

// TP rank 0 loads the batch, and broadcasts it before the sequence is cut for context parallelism.
void broadcast_batch(const PieceContext& context, std::array<double, 2> bytes_per_token, bool with_mask) {
  const int seq_len = context.recipe.seq_len;
  const double tokens = 1.0 * context.degrees.micro_batch * seq_len;
  context.recorder.begin(schedules::Pass::forward, kernels::Phase::forward, kernels::Component::batch);
  if (context.recipe.stack == hardware::Stack::torchtitan) return;  // where every rank loads it
  for (const double bytes : bytes_per_token)
    context.send({kernels::Collective::broadcast, parallel::Group::tp, bytes * tokens});
  if (with_mask && seq_len <= kLongestMaskedSequence)
    context.send({kernels::Collective::broadcast, parallel::Group::tp, tokens * seq_len});
}

// Bytes for each logit.
struct LossBytes {
  double kept = 0;
  double working = 0;
};

LossBytes loss_bytes(const PieceContext& context) {
  constexpr double kFp32Bytes = 4;
  // A fused loss writes the gradients over the logits.
  if (context.recipe.fused_loss) return {.kept = context.element};
  // PyTorch's cross-entropy keeps an fp32 log-softmax beside the logits, and makes two fp32 gradients.
  if (context.recipe.stack == hardware::Stack::torchtitan) return {context.element + kFp32Bytes, 2 * kFp32Bytes};
  // Megatron's widens the logits, and turns that copy into the softmax and then the gradient (cross_entropy.py).
  return {kFp32Bytes, context.element};
}

double vocab_on_rank(const PieceContext& context) {
  return 1.0 * padded_vocab(context.model, context.degrees.tp) / context.degrees.tp;
}

}  // namespace

int padded_vocab(const model::Model& model, int tp) { return round_up(model.vocab, 128 * tp); }

void list_embedding_weights(const model::Model& model, int vocab, int tp, int seq_len, WeightList& weights) {
  weights.add({std::int64_t{vocab} * model.hidden / tp, Sharding::tensor});
  if (model.positions == model::Positions::learned) {
    weights.add({std::int64_t{model.position_count(seq_len)} * model.hidden, Sharding::positions});
  }
  if (model.embedding_norm) weights.add_norm(model.hidden);
}

void list_head_weights(const model::Model& model, int vocab, bool shares_table, WeightList& weights) {
  weights.add_norm(model.hidden);
  weights.add_linear(output_layer(model, vocab));
  if (shares_table) weights.tensors.back().elements = 0;  // Its products remain.
}

void describe_embedding(const PieceContext& context, PieceCost& cost) {
  kernels::Recorder<schedules::Pass>& recorder = context.recorder;
  const bool learned = context.model.positions == model::Positions::learned;
  const bool sequence_parallel = context.options.sequence_parallel;
  kernels::LinearKernels kernels = context.pointwise(context.tokens * context.hidden, learned ? 5 : 2, learned ? 4 : 3);
  if (context.model.embedding_norm) kernels += context.norm(context.tokens * context.hidden);
  // The lookup's gradient is a whole table of zeros with a few rows set, which is then added to the gradient buffer.
  const double table = vocab_on_rank(context) * context.hidden;
  kernels.input_gradient +=
      context.timer.streaming(2 * table * (context.element + hardware::stored_bytes(context.recipe.grad_dtype)), 3, 1);

  broadcast_batch(context, {kIndexBytes, kIndexBytes}, true);
  recorder.begin(kernels::Component::embedding);
  recorder.compute(kernels.forward);
  context.send(context.tp_message(sequence_parallel && !learned ? kernels::Collective::reduce_scatter
                                                                : kernels::Collective::all_reduce));

  if (context.recipe.has_adapters()) return;
  recorder.begin(schedules::Pass::backward, kernels::Phase::backward, kernels::Component::embedding);
  if (sequence_parallel) context.send(context.tp_message(kernels::Collective::all_gather));
  recorder.compute(kernels.input_gradient);
  cost.kept_bytes = context.model.dropout ? context.own_tokens * context.hidden : 0;
}

void describe_head(const PieceContext& context, bool beside_embedding, PieceCost& cost) {
  kernels::Recorder<schedules::Pass>& recorder = context.recorder;
  const double logits = context.tokens * vocab_on_rank(context);
  const double logit_bytes = logits * context.element;
  ParallelBlock block{kernels::Component::loss};
  block.before = context.norm(context.own_tokens * context.hidden);
  block.column = context.linear(output_layer(context.model, padded_vocab(context.model, context.degrees.tp)));
  const bool is_fused = context.recipe.fused_loss;
  const double traffic = is_fused ? 1 : context.recipe.profile.loss_traffic;
  const double launches = is_fused ? kFusedLossLaunches : kLossLaunches;
  broadcast_batch(context, {kIndexBytes, kLossMaskBytes}, !beside_embedding);
  const int predictions = 1 + context.model.mtp_layers;
  for (int prediction = 0; prediction < predictions; ++prediction) {
    recorder.begin(schedules::Pass::forward, kernels::Phase::forward, kernels::Component::loss);
    context.enter_forward(block);
    recorder.compute(context.timer.streaming(3 * logit_bytes, launches, traffic));
    // The largest logit, the target's logit and the sum of exponentials, in fp32.
    recorder.repeat(3,
                    [&] { context.send({kernels::Collective::all_reduce, parallel::Group::tp, 4 * context.tokens}); });
    recorder.begin(schedules::Pass::backward, kernels::Phase::backward, kernels::Component::loss);
    recorder.compute(context.timer.streaming(2 * logit_bytes, launches / 2, traffic));
    context.leave_backward(block);
    if (context.options.defers_weight_gradients) context.deferred_weight_gradients(block);
  }
  const LossBytes each = loss_bytes(context);
  cost.kept_bytes = predictions * (2 * context.own_tokens * context.hidden * context.element + each.kept * logits);
  cost.working_bytes = each.working * logits;
}

}  // namespace ranksweep::layers
