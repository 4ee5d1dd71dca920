#include "core/training/attention_work.hpp"

namespace ranksweep::training {

AttentionWork::AttentionWork(const PieceContext& context) : context_(context) {
  const model::Model& model = context.model;
  const double token_bytes = context.tokens * context.element;
  heads_ = 1.0 * model.heads / context.layout.tp;
  kv_heads_ = model.has_latent_attention() ? heads_ : std::max(1.0, 1.0 * model.kv_heads / context.layout.tp);
  query_bytes_ = token_bytes * heads_ * model.key_dim();
  key_bytes_ = token_bytes * kv_heads_ * model.key_dim();
  value_bytes_ = token_bytes * kv_heads_ * model.head_dim;
  output_bytes_ = token_bytes * heads_ * model.head_dim;

  block_.before = context.norm(context.own_tokens * context.hidden);
  model.has_latent_attention() ? add_latent_projections() : add_projections();
  if (model.positions == model::Positions::rotary) {
    const double rotated = model.has_latent_attention() ? model.key_dim() : model.head_dim;
    block_.before += context.pointwise(context.tokens * (heads_ + kv_heads_) * rotated, 2, 2);
  }
  add_core();
  block_.row = context.row_linear(heads_ * model.head_dim, context.hidden);
  block_.after = context.residual();
  kept_bytes += context.edge_bytes() + query_bytes_ + key_bytes_ + value_bytes_ + output_bytes_;
}

void AttentionWork::add_projections() {
  const model::Model& model = context_.model;
  const double width = (model.heads + 2.0 * model.kv_heads) * model.head_dim;
  block_.column = context_.column_linear(context_.hidden, width / context_.layout.tp);
  if (model.kv_heads < context_.layout.tp) shared_qkv_bytes_ = context_.tokens * width * context_.element;
  if (model.qk_norm) {
    block_.before += context_.norm((query_bytes_ + key_bytes_) / context_.element);
    kept_bytes += query_bytes_ + key_bytes_;
  }
}

void AttentionWork::add_latent_projections() {
  const model::Model& model = context_.model;
  const KernelTimer& timer = context_.timer;
  const double latent = model.q_lora_rank + model.kv_lora_rank;
  block_.before += timer.linear(context_.own_tokens, context_.hidden, latent + model.rope_head_dim, true);
  block_.before += context_.norm(context_.own_tokens * latent);
  const double query_input = model.q_lora_rank > 0 ? model.q_lora_rank : context_.hidden;
  block_.column = context_.column_linear(query_input, heads_ * model.key_dim());
  block_.column += context_.column_linear(model.kv_lora_rank, heads_ * 2 * model.head_dim);
  // The values are copied out of the joint projection.
  block_.before += context_.pointwise(value_bytes_ / context_.element, 2, 2);
  kept_bytes += context_.own_tokens * latent * (context_.element + context_.input_element);
}

void AttentionWork::add_core() {
  const model::Model& model = context_.model;
  const parallel::Layout& layout = context_.layout;
  const int seq_len = context_.training.seq_len;
  const bool flash = context_.training.flash_attention;
  const double keys = flash ? model::mean_keys_seen(model, seq_len) : seq_len;
  const AttentionShape shape{.heads = layout.micro_batch * heads_,
                             .kv_heads = layout.micro_batch * kv_heads_,
                             .queries = 1.0 * seq_len / layout.cp,
                             .keys = keys,
                             .tile_keys = layout.cp_comm == parallel::CpComm::p2p ? keys / layout.cp : keys,
                             .key_dim = 1.0 * model.key_dim(),
                             .value_dim = 1.0 * model.head_dim};
  const AttentionKernels kernels =
      flash ? context_.timer.flash_attention(shape) : context_.timer.plain_attention(shape, model.dropout);
  block_.core = {kernels.forward, kernels.backward, {}};
  const double rows = shape.heads * shape.queries;
  if (flash) {
    core_kept_bytes = 4 * rows;  // each row's log-sum-exp
  } else {
    // Korthikanti et al. (2022), section 4.1: the softmax's output, and dropout's mask and output.
    core_kept_bytes = rows * keys * (model.dropout ? 2 * context_.element + 1 : context_.element);
    // Heads are copied into the order that a batched GEMM needs, and back.
    block_.core += context_.pointwise((query_bytes_ + output_bytes_) / context_.element, 1, 4);
  }
}

void AttentionWork::exchange_inputs() const {
  for (const double bytes : {query_bytes_, key_bytes_, value_bytes_}) {
    context_.recorder.send({Collective::all_to_all, parallel::Group::cp, bytes});
  }
}

void AttentionWork::ring_step(double bytes, const Kernels& beside) const {
  Recorder& recorder = context_.recorder;
  const Message message{Collective::p2p, parallel::Group::cp, bytes};
  recorder.send(message, 0, recorder.hidden(message, beside.seconds, context_.training.profile.cp_overlap_cost));
  // Each step is a kernel of its own, and adds its part into the running result.
  Kernels step = beside + context_.timer.elementwise(3 * output_bytes_);
  step.launches = 3;
  recorder.compute(step);
}

// The traffic follows Transformer Engine's context_parallel.py.
void AttentionWork::core_forward() const {
  Recorder& recorder = context_.recorder;
  const int cp = context_.layout.cp;
  recorder.begin(Block::attention);
  if (context_.layout.cp_comm == parallel::CpComm::a2a) {
    exchange_inputs();
    recorder.compute(block_.core.forward);
    recorder.send({Collective::all_to_all, parallel::Group::cp, output_bytes_});
    return;
  }
  const Kernels step = (1.0 / cp) * block_.core.forward;
  recorder.repeat(cp - 1, [&] { ring_step(key_bytes_ + value_bytes_, step); });
  recorder.compute(step);
}

void AttentionWork::forward() const {
  context_.enter_forward(block_);
  context_.recorder.send({Collective::all_gather, parallel::Group::tp, shared_qkv_bytes_});
  core_forward();
  context_.leave_forward(block_);
}

void AttentionWork::backward() const {
  Recorder& recorder = context_.recorder;
  const int cp = context_.layout.cp;
  context_.enter_backward(block_);
  if (cp == 1) {
    recorder.compute(block_.core.input_gradient);
  } else if (context_.layout.cp_comm == parallel::CpComm::a2a) {
    recorder.send({Collective::all_to_all, parallel::Group::cp, output_bytes_});
    recorder.compute(block_.core.input_gradient);
    exchange_inputs();
  } else {
    // Keys and values go round with their gradients, which start a step later and end a step later.
    const Kernels step = (1.0 / cp) * block_.core.input_gradient;
    const double bytes = key_bytes_ + value_bytes_;
    ring_step(bytes, step);
    recorder.repeat(cp - 2, [&] { ring_step(2 * bytes, step); });
    ring_step(bytes, step);
  }
  recorder.send({Collective::reduce_scatter, parallel::Group::tp, shared_qkv_bytes_});
  context_.leave_backward(block_);
}

}  // namespace ranksweep::training
