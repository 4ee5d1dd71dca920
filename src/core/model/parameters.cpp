#include "core/model/parameters.hpp"

#include "core/base/arithmetic.hpp"

namespace ranksweep::model {
namespace {

// Calls `visit(tensor, uses)` for each tensor, where `uses` is how many of its elements multiply one token.
template <typename Visit>
class TensorWalk {
 public:
  TensorWalk(const Model& model, Shards shards, Visit visit) : model_(model), shards_(shards), visit_(visit) {}

  void piece(Piece piece, std::int64_t vocab, int seq_len) {
    const std::int64_t table = vocab * model_.hidden / shards_.tp;
    if (piece == Piece::embedding) {
      visit_({table, Sharding::tensor}, 0);
      if (model_.positions == Positions::learned) {
        visit_({std::int64_t{model_.position_count(seq_len)} * model_.hidden, Sharding::positions}, 0);
      }
      if (model_.embedding_norm) norm(model_.hidden);
    } else if (piece == Piece::head) {
      norm(model_.hidden);
      visit_({table, Sharding::tensor}, table);
    } else {
      norm(model_.hidden);
      attention();
      for (int count = 1; count < model_.norms_per_layer; ++count) norm(model_.hidden);
      piece == Piece::expert_layer ? experts() : mlp(model_.ffn);
    }
  }

 private:
  void norm(std::int64_t width) {
    visit_({width, Sharding::replicated}, 0);
    if (model_.norm == Norm::layer) visit_({width, Sharding::replicated}, 0);
  }
  void whole(std::int64_t in, std::int64_t out) { visit_({in * out, Sharding::replicated}, in * out); }
  void column(std::int64_t in, std::int64_t out, bool bias) {
    visit_({in * out / shards_.tp, Sharding::tensor}, in * out);
    if (bias) visit_({out / shards_.tp, Sharding::tensor}, 0);
  }
  void row(std::int64_t in, std::int64_t out) {
    column(in, out, false);
    if (model_.linear_bias) visit_({out, Sharding::replicated}, 0);
  }

  void attention() {
    const std::int64_t heads = model_.heads;
    if (model_.has_latent_attention()) {
      if (model_.q_lora_rank > 0) {
        whole(model_.hidden, model_.q_lora_rank);
        norm(model_.q_lora_rank);
      }
      column(model_.q_lora_rank > 0 ? model_.q_lora_rank : model_.hidden, heads * model_.key_dim(), false);
      whole(model_.hidden, model_.kv_lora_rank + model_.rope_head_dim);
      norm(model_.kv_lora_rank);
      column(model_.kv_lora_rank, heads * 2 * model_.head_dim, false);
    } else {
      column(model_.hidden, (heads + std::int64_t{2} * model_.kv_heads) * model_.head_dim, model_.qkv_bias);
      for (int count = 0; model_.qk_norm && count < 2; ++count) norm(model_.head_dim);
    }
    row(heads * model_.head_dim, model_.hidden);
  }

  void mlp(std::int64_t width) {
    column(model_.hidden, (model_.gated_mlp ? 2 : 1) * width, model_.linear_bias);
    row(width, model_.hidden);
  }

  void experts() {
    whole(model_.hidden, model_.experts);
    if (model_.router_bias) visit_({model_.experts, Sharding::replicated}, 0);
    const std::int64_t local = model_.experts / shards_.ep;
    const std::int64_t up = std::int64_t{model_.gated_mlp ? 2 : 1} * model_.expert_ffn;
    for (const std::int64_t width : {up, std::int64_t{model_.expert_ffn}}) {
      visit_({local * model_.hidden * width / shards_.etp, Sharding::expert}, model_.hidden * width * model_.top_k);
    }
    if (model_.linear_bias) visit_({local * (up / shards_.etp + model_.hidden), Sharding::expert}, 0);
    if (model_.shared_expert_ffn > 0) mlp(model_.shared_expert_ffn);
  }

  const Model& model_;
  Shards shards_;
  Visit visit_;
};

// The sum of `measure(tensor, uses)` over the unsharded model.
template <typename Measure>
std::int64_t sum_over_model(const Model& model, int vocab, int seq_len, Measure measure) {
  std::int64_t sum = 0;
  const auto add = [&](Piece piece, std::int64_t count) {
    if (count == 0) return;
    const auto visit = [&](Tensor tensor, std::int64_t uses) { sum += count * measure(tensor, uses); };
    TensorWalk(model, Shards{}, visit).piece(piece, vocab, seq_len);
  };
  add(Piece::embedding, 1);
  add(Piece::dense_layer, model.layers - model.expert_layers());
  add(Piece::expert_layer, model.expert_layers());
  add(Piece::head, 1);
  return sum;
}

std::int64_t tied_elements(const Model& model, int vocab) {
  return model.tied_embeddings ? std::int64_t{vocab} * model.hidden : 0;
}

}  // namespace

int padded_vocab(const Model& model, int tp) { return round_up(model.vocab, 128 * tp); }

std::vector<Tensor> tensors_of(const Model& model, Piece piece, Shards shards, int vocab, int seq_len) {
  std::vector<Tensor> tensors;
  tensors.reserve(24);
  const auto visit = [&](Tensor tensor, std::int64_t /*uses*/) { tensors.push_back(tensor); };
  TensorWalk(model, shards, visit).piece(piece, vocab, seq_len);
  return tensors;
}

std::int64_t count_parameters(const Model& model, int seq_len) {
  const auto elements = [](Tensor tensor, std::int64_t /*uses*/) { return tensor.elements; };
  return sum_over_model(model, model.vocab, seq_len, elements) - tied_elements(model, model.vocab);
}

std::int64_t count_padded_parameters(const Model& model, int seq_len, int tp) {
  const std::int64_t added_rows = padded_vocab(model, tp) - model.vocab;
  return count_parameters(model, seq_len) + added_rows * model.hidden * (model.tied_embeddings ? 1 : 2);
}

std::int64_t count_active_parameters(const Model& model, int seq_len) {
  const auto active = [&](Tensor tensor, std::int64_t /*uses*/) {
    return tensor.sharding == Sharding::expert ? tensor.elements / model.experts * model.top_k : tensor.elements;
  };
  return sum_over_model(model, model.vocab, seq_len, active) - tied_elements(model, model.vocab);
}

double mean_keys_seen(const Model& model, int seq_len) {
  const double window = model.sliding_window > 0 && model.sliding_window < seq_len ? model.sliding_window : seq_len;
  return window * (1 - window / (2.0 * seq_len));
}

double model_flops_per_token(const Model& model, int seq_len) {
  const double weights =
      sum_over_model(model, model.vocab, seq_len, [](Tensor /*tensor*/, std::int64_t uses) { return uses; });
  const double attention =
      mean_keys_seen(model, seq_len) * model.layers * model.heads * (model.key_dim() + model.head_dim);
  return 6 * (weights + attention);  // 2 FLOPs a product, once forward and twice backward
}

}  // namespace ranksweep::model
