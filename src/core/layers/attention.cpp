#include "core/layers/attention.hpp"

namespace ranksweep::layers {
namespace {

// Latent attention (DeepSeek-V2) has the four in the middle in place of `qkv`. A gate comes out beside the queries.
struct Projections {
  Projections(const model::Model& model, const AttentionHeads& heads) {
    const std::int64_t outputs = std::int64_t{heads.queries} * heads.value_dim;
    const std::int64_t queries = std::int64_t{heads.queries} * heads.key_dim + (model.attention_gate ? outputs : 0);
    const std::int64_t key_values =
        std::int64_t{heads.key_values} * (heads.key_dim + (heads.keys_as_values ? 0 : heads.value_dim));
    const int unrotated = heads.key_dim - model.rope_head_dim;
    qkv = {Linear::Parallel::column, model.hidden, queries + key_values, model.qkv_bias};
    qkv.parts = heads.keys_as_values ? 2 : 3;
    query_down = {Linear::Parallel::whole, model.hidden, model.q_lora_rank};
    query_up = {Linear::Parallel::column, model.q_lora_rank > 0 ? model.q_lora_rank : model.hidden, queries};
    key_value_down = {Linear::Parallel::whole, model.hidden, model.kv_lora_rank + model.rope_head_dim};
    key_value_up = {Linear::Parallel::column, model.kv_lora_rank, std::int64_t{heads.queries} * unrotated + outputs};
    output = {Linear::Parallel::row, outputs, model.hidden, model.linear_bias};
  }

  Linear qkv;
  Linear query_down;
  Linear query_up;
  Linear key_value_down;
  Linear key_value_up;
  Linear output;
};

class AttentionWork final : public BlockWork {
 public:
  AttentionWork(const PieceContext& context, const AttentionHeads& heads, const KeyChoice& choice) : context_(context) {
    const model::Model& model = context.model;
    const Projections projections(model, heads);
    const double token_bytes = context.tokens * context.element;
    heads_ = 1.0 * heads.queries / context.degrees.tp;
    kv_heads_ = model.has_latent_attention() ? heads_ : std::max(1.0, 1.0 * heads.key_values / context.degrees.tp);
    query_bytes_ = token_bytes * heads_ * heads.key_dim;
    key_bytes_ = token_bytes * kv_heads_ * heads.key_dim;
    value_bytes_ = token_bytes * kv_heads_ * heads.value_dim;
    output_bytes_ = token_bytes * heads_ * heads.value_dim;

    block_.before = context.norm(context.own_tokens * context.hidden);
    if (model.has_latent_attention()) {
      add_latent_projections(projections);
    } else {
      add_projection(projections.qkv, heads);
    }
    if (model.positions == model::Positions::rotary) {
      // Latent attention rotates only a part of each query in place, and one key for all heads.
      const double rotated =
          model.has_latent_attention() ? (heads_ + 1) * model.rope_head_dim : (heads_ + kv_heads_) * heads.key_dim;
      rotation_ = context.pointwise(context.tokens * rotated, 2, 2);
      block_.before += rotation_;
    }
    block_.before += choice.kernels;
    add_core(heads, choice.mean_keys);
    block_.row = context.linear(projections.output);
    block_.after = context.residual();
    save_tensors(projections);
    saved += context.saved(choice.kept_bytes, false);
    if (!model.attention_gate) return;
    block_.row += context.pointwise(output_bytes_ / context.element, 3, 5);
    saved += context.saved(2 * output_bytes_, context.recomputes_per_op());  // the gate, and the output before it
  }

  void forward() const override {
    context_.recorder.begin(block_.component);
    gather_latents(true);
    context_.enter_forward(block_);
    context_.send({kernels::Collective::all_gather, parallel::Group::tp, shared_qkv_bytes_});
    core_forward();
    context_.leave_forward(block_);
  }

  // Of the projections q, k, v and o, `per_op` keeps every other one.
  void recompute() const override {
    const double key_share = key_bytes_ / (query_bytes_ + key_bytes_ + value_bytes_);
    context_.recorder.begin(block_.component);
    if (context_.recomputes_per_op()) gather_latents(true);
    context_.recompute_edge(block_, key_share * block_.column.forward + block_.row.forward);
    if (rebuilds_heads()) context_.recorder.compute(block_.column.forward + rotation_.forward);
    if (context_.recomputes(Recomputed::core_attn)) core_forward();
  }

  void backward() const override {
    context_.enter_backward(block_);
    core_backward();
    context_.send({kernels::Collective::reduce_scatter, parallel::Group::tp, shared_qkv_bytes_});
    context_.leave_backward(block_);
    sum_latent_gradients();
  }

  void deferred_weight_gradients() const override { context_.deferred_weight_gradients(block_); }

  kernels::LinearKernels all_kernels() const override { return block_.all(); }

 private:
  bool rebuilds_heads() const {
    return context_.recomputes(Recomputed::mla_up_proj) && context_.model.has_latent_attention() &&
           !context_.recomputes_per_op();
  }

  // The downward projections work on a rank's own tokens, so the ranks share what comes out of them (Megatron's
  // multi_latent_attention.py). The block itself sends the queries' input.
  void gather_latents(bool with_rotary_key) const {
    if (!context_.options.sequence_parallel) return;
    if (with_rotary_key) send_latent(kernels::Collective::all_gather, context_.model.rope_head_dim * context_.element);
    send_latent(kernels::Collective::all_gather, context_.model.kv_lora_rank * context_.input_element);
  }

  void sum_latent_gradients() const {
    const double latent_bytes = context_.model.kv_lora_rank * context_.element;
    if (!context_.options.sequence_parallel) return send_latent(kernels::Collective::all_reduce, latent_bytes);
    if (block_.column.weight_gradient.seconds > 0) gather_latents(false);
    send_latent(kernels::Collective::reduce_scatter, latent_bytes);
    send_latent(kernels::Collective::reduce_scatter, context_.model.rope_head_dim * context_.element);
  }

  void send_latent(kernels::Collective collective, double token_bytes) const {
    if (context_.model.has_latent_attention())
      context_.send({collective, parallel::Group::tp, context_.tokens * token_bytes});
  }

  void save_tensors(const Projections& projections) {
    // FP8 attention saves what it has cast.
    const double share = context_.recipe.has_narrow_attention() ? 1 / context_.element : 1;
    saved += context_.saved_at_edge(projections.qkv);
    saved += context_.saved(share * (query_bytes_ + value_bytes_), rebuilds_heads(), Offloaded::core_attn);
    saved += context_.saved(share * key_bytes_, rebuilds_heads() || context_.recomputes_per_op(), Offloaded::core_attn);
    saved += context_.saved(share * output_bytes_, false, Offloaded::attn_proj);
  }

  void add_projection(const Linear& qkv, const AttentionHeads& heads) {
    block_.column = context_.linear(qkv);
    if (heads.key_values < context_.degrees.tp) shared_qkv_bytes_ = context_.tokens * qkv.out * context_.element;
    if (context_.model.qk_norm) {
      block_.before += context_.norm((query_bytes_ + key_bytes_) / context_.element);
      saved += context_.saved(query_bytes_ + key_bytes_, context_.recomputes_per_op());
    }
  }

  void add_latent_projections(const Projections& projections) {
    // The two downward projections have one input, and run as one GEMM.
    Linear down = projections.key_value_down;
    down.out += projections.query_down.out;
    const double latent = context_.model.q_lora_rank + context_.model.kv_lora_rank;
    block_.before += context_.linear(down);
    block_.before += context_.norm(context_.own_tokens * latent);
    block_.latent = context_.model.q_lora_rank;
    block_.column = context_.linear(projections.query_up);
    block_.column += context_.linear(projections.key_value_up);
    // One kernel copies the keys and values out of the joint projection (Megatron's fused_mla_yarn_rope_apply.py).
    const kernels::Kernels copy = context_.timer.streaming(2 * (key_bytes_ + value_bytes_), 1, 1);
    block_.before += {.forward = copy, .input_gradient = copy};
    saved += context_.saved(context_.own_tokens * latent * context_.element, false);
    saved += context_.saved(context_.own_tokens * latent * context_.saved_input_element(projections.key_value_up),
                            context_.recomputes_per_op());
  }

  void add_core(const AttentionHeads& heads, double keys_seen) {
    const model::Model& model = context_.model;
    const parallel::Degrees& degrees = context_.degrees;
    const int seq_len = context_.recipe.seq_len;
    const bool flash = context_.recipe.flash_attention;
    // Plain attention computes the whole square, and masks it afterwards.
    const double keys = flash ? keys_seen : seq_len;
    const kernels::AttentionShape shape{.heads = degrees.micro_batch * heads_,
                                        .kv_heads = degrees.micro_batch * kv_heads_,
                                        .queries = 1.0 * seq_len / degrees.cp,
                                        .keys = keys,
                                        .tile_keys = degrees.cp > 1 && context_.options.cp_comm == parallel::CpComm::p2p
                                                         ? std::min(keys, (flash ? 0.5 : 1) * seq_len / degrees.cp)
                                                         : keys,
                                        .key_dim = 1.0 * heads.key_dim,
                                        .value_dim = 1.0 * heads.value_dim};
    const kernels::AttentionKernels kernels =
        flash ? context_.timer.flash_attention(shape, context_.recipe.has_narrow_attention())
              : context_.timer.plain_attention(shape, model.dropout);
    block_.core = {.forward = kernels.forward, .input_gradient = kernels.backward};

    const double rows = shape.heads * shape.queries;
    const bool is_rebuilt = context_.recomputes(Recomputed::core_attn);
    if (context_.options.cp_comm == parallel::CpComm::allgather)
      working_bytes = 2 * degrees.cp * (key_bytes_ + value_bytes_);
    if (context_.recipe.has_narrow_attention()) {
      // The inputs are cast, and so is the output's gradient.
      block_.core += {.forward = context_.timer.elementwise(1.5 * (query_bytes_ + key_bytes_ + value_bytes_)),
                      .input_gradient = context_.timer.elementwise(1.5 * output_bytes_)};
    }
    if (flash) {
      saved += context_.saved(4 * rows, is_rebuilt);  // each row's log-sum-exp
    } else {
      // Korthikanti et al. (2022), section 4.1: the softmax's output, and dropout's mask and output.
      saved += context_.saved(rows * keys * (model.dropout ? 2 * context_.element + 1 : context_.element), is_rebuilt);
      // Heads are copied into the order that a batched GEMM needs, and back.
      block_.core += context_.pointwise((query_bytes_ + output_bytes_) / context_.element, 1, 4);
    }
  }

  // The traffic of both passes follows Transformer Engine's context_parallel.py.
  void core_forward() const {
    kernels::Recorder<schedules::Pass>& recorder = context_.recorder;
    const int cp = context_.degrees.cp;
    recorder.begin(kernels::Component::attention);
    if (context_.options.cp_comm == parallel::CpComm::a2a) {
      exchange_inputs();
      recorder.compute(block_.core.forward);
      context_.send({kernels::Collective::all_to_all, parallel::Group::cp, output_bytes_});
      return;
    }
    if (context_.options.cp_comm == parallel::CpComm::allgather) {
      send_whole_sequence(kernels::Collective::all_gather);
      return recorder.compute(block_.core.forward);
    }
    const kernels::Kernels step = (1.0 / cp) * block_.core.forward;
    recorder.repeat(cp - 1, [&] { ring_step(key_bytes_ + value_bytes_, step); });
    recorder.compute(step);
  }

  void core_backward() const {
    kernels::Recorder<schedules::Pass>& recorder = context_.recorder;
    const int cp = context_.degrees.cp;
    if (cp == 1) {
      recorder.compute(block_.core.input_gradient);
    } else if (context_.options.cp_comm == parallel::CpComm::a2a) {
      context_.send({kernels::Collective::all_to_all, parallel::Group::cp, output_bytes_});
      recorder.compute(block_.core.input_gradient);
      exchange_inputs();
    } else if (context_.options.cp_comm == parallel::CpComm::allgather) {
      send_whole_sequence(kernels::Collective::all_gather);
      recorder.compute(block_.core.input_gradient);
      send_whole_sequence(kernels::Collective::reduce_scatter);
    } else {
      // Keys and values go round with their gradients, which start a step later and end a step later.
      const kernels::Kernels step = (1.0 / cp) * block_.core.input_gradient;
      const double bytes = key_bytes_ + value_bytes_;
      ring_step(bytes, step);
      recorder.repeat(cp - 2, [&] { ring_step(2 * bytes, step); });
      ring_step(bytes, step);
    }
  }

  void send_whole_sequence(kernels::Collective collective) const {
    for (const double bytes : {key_bytes_, value_bytes_})
      context_.send({collective, parallel::Group::cp, context_.degrees.cp * bytes});
  }

  void exchange_inputs() const {
    for (const double bytes : {query_bytes_, key_bytes_, value_bytes_}) {
      context_.send({kernels::Collective::all_to_all, parallel::Group::cp, bytes});
    }
  }

  void ring_step(double bytes, const kernels::Kernels& beside) const {
    const kernels::Message message{kernels::Collective::p2p, parallel::Group::cp, bytes};
    context_.send(message, 0,
                  context_.hidden_seconds(message, beside.seconds, context_.recipe.profile.cp_overlap_cost));
    // Each step is a kernel of its own, and adds its part into the running result.
    kernels::Kernels step = beside + context_.timer.elementwise(3 * output_bytes_);
    step.launches = 3;
    context_.recorder.compute(step);
  }

  const PieceContext& context_;
  ParallelBlock block_{kernels::Component::attention};
  kernels::LinearKernels rotation_;
  double heads_;  // on this rank
  double kv_heads_;
  double query_bytes_;
  double key_bytes_;
  double value_bytes_;
  double output_bytes_;
  double shared_qkv_bytes_ = 0;  // gathered when there are fewer key heads than TP ranks
};

}  // namespace

AttentionHeads::AttentionHeads(const model::Model& model, model::Mixer mixer) : queries(model.heads) {
  const bool slides = mixer == model::Mixer::sliding_attention;
  const int head_dim = slides && model.sliding_head_dim > 0 ? model.sliding_head_dim : model.head_dim;
  key_values = slides && model.sliding_kv_heads > 0 ? model.sliding_kv_heads : model.kv_heads;
  key_dim = head_dim + (model.has_latent_attention() ? model.rope_head_dim : 0);
  value_dim = model.value_head_dim > 0 ? model.value_head_dim : head_dim;
  keys_as_values = model.keys_as_values && !slides;
  has_sinks = model.attention_sinks == model::Sinks::all || (slides && model.attention_sinks == model::Sinks::sliding);
}

void list_attention_weights(const model::Model& model, const AttentionHeads& heads, WeightList& weights) {
  const Projections projections(model, heads);
  weights.add_norm(model.hidden);
  if (model.has_latent_attention()) {
    if (model.q_lora_rank > 0) {
      weights.add_linear(projections.query_down);
      weights.add_norm(model.q_lora_rank, Sharding::head_norm);
    }
    weights.add_linear(projections.query_up);
    weights.add_linear(projections.key_value_down);
    weights.add_norm(model.kv_lora_rank);
    weights.add_linear(projections.key_value_up);
  } else {
    weights.add_linear(projections.qkv);
    if (model.qk_norm) {
      for (const std::int64_t count : {heads.queries, heads.key_values})
        weights.add_norm((model.wide_qk_norm ? count : 1) * heads.key_dim, Sharding::head_norm);
    }
  }
  if (heads.has_sinks) weights.add_split(heads.queries);
  weights.add_linear(projections.output);
}

std::unique_ptr<BlockWork> attention_work(const PieceContext& context, const AttentionHeads& heads,
                                          const KeyChoice& choice) {
  return std::make_unique<AttentionWork>(context, heads, choice);
}

}  // namespace ranksweep::layers
