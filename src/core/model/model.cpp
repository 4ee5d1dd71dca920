#include "core/model/model.hpp"

#include <algorithm>

namespace ranksweep::model {
namespace {

constexpr int kGpt2Vocab = 50257;
constexpr int kLlama2Vocab = 32000;

}  // namespace

LayerKind Model::mtp_kind() const {
  LayerKind last;
  for (int layer = 0; layer < layers; ++layer) {
    const LayerKind kind = kind_of(layer);
    if (kind.mixer <= Mixer::sparse_attention) last.mixer = kind.mixer;
    if (kind.feed_forward != FeedForward::none) last.feed_forward = kind.feed_forward;
  }
  return last;
}

Model model_of_family(Family family) {
  Model model;
  model.family = family;
  if (family == Family::llama) {
    model.gated_mlp = true;
    model.tied_embeddings = model.qkv_bias = model.linear_bias = model.dropout = false;
    model.norm = Norm::rms;
    model.positions = Positions::rotary;
  }
  return model;
}

void fill_defaults(Model& model) {
  if (model.vocab == 0) model.vocab = model.family == Family::llama ? kLlama2Vocab : kGpt2Vocab;
  if (model.ffn == 0) model.ffn = model.gated_mlp ? std::max(1, 8 * model.hidden / 3 / 64) * 64 : 4 * model.hidden;
  if (model.kv_heads == 0) model.kv_heads = model.heads;
  if (model.head_dim == 0 && model.heads > 0 && model.hidden % model.heads == 0) {
    model.head_dim = model.hidden / model.heads;
  }
  if (model.has_experts()) {
    if (model.top_k == 0) model.top_k = std::min(2, model.experts);
    if (model.expert_ffn == 0) model.expert_ffn = model.ffn;
  }
}

}  // namespace ranksweep::model
