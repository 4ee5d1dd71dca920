#include "core/model/model_keys.hpp"

namespace ranksweep::model {
namespace {

// With these bounds a parameter count stays below 2^62.
constexpr int kMostHidden = 1 << 17;
constexpr int kMostFfn = 4 * kMostHidden;
constexpr int kMostExperts = 4096;

template <auto Member>
Field<Model> size(std::string_view name, int least, int most, std::string_view meaning, std::string_view needs = {}) {
  return field<Model, Member>(
      {.name = name, .least = 1.0 * least, .most = 1.0 * most, .meaning = meaning, .needs = needs});
}

template <auto Member>
Field<Model> trait(std::string_view name, std::string_view meaning, std::string_view needs = {}) {
  return field<Model, Member>({.name = name, .meaning = meaning, .needs = needs});
}

}  // namespace

// Where several keys are axes, the earlier one varies more slowly, so a new key goes at the end.
std::vector<Field<Model>> shape_keys() {
  return {
      size<&Model::layers>("layers", 1, kMostLayers, "Transformer layers"),
      size<&Model::hidden>("hidden", 1, kMostHidden, "Width of the hidden state"),
      size<&Model::heads>("heads", 1, kMostHeads, "Query heads"),
      size<&Model::ffn>("ffn", 1, kMostFfn, "Width of a dense MLP"),
      size<&Model::kv_heads>("kv_heads", 1, kMostHeads, "Key and value heads"),
      size<&Model::head_dim>("head_dim", 1, kMostHidden, "Width of a head"),
      size<&Model::vocab>("vocab", 1, 1 << 22, "Vocabulary, unpadded"),
      size<&Model::max_positions>("max_positions", 0, kMostPositions, "Longest sequence; 0: seq_len"),
      trait<&Model::gated_mlp>("gated_mlp", "Whether the MLP is gated, as with SwiGLU"),
      trait<&Model::tied_embeddings>("tied_embeddings", "Whether the output layer shares the embedding"),
      size<&Model::experts>("experts", 0, kMostExperts, "Routed experts in a layer; 0: dense"),
      size<&Model::top_k>("top_k", 0, kMostExperts, "Experts that a token visits", "experts"),
      size<&Model::expert_ffn>("expert_ffn", 0, kMostFfn, "Width of an expert", "experts"),
      size<&Model::shared_expert_ffn>("shared_expert_ffn", 0, kMostFfn, "Width of all shared experts", "experts"),
      size<&Model::dense_layers>("dense_layers", 0, kMostLayers, "Leading layers without experts", "experts"),
      size<&Model::q_lora_rank>("q_lora_rank", 0, kMostHidden, "Width of the latent query", "kv_lora_rank"),
      size<&Model::kv_lora_rank>("kv_lora_rank", 0, kMostHidden, "Width of the latent key and value"),
      size<&Model::rope_head_dim>("rope_head_dim", 0, kMostHidden, "Rotated width of a latent head", "kv_lora_rank"),
      trait<&Model::norm>("norm", "LayerNorm or RMSNorm"),
      trait<&Model::positions>("positions", "How positions are encoded"),
      trait<&Model::qkv_bias>("qkv_bias", "Whether the QKV projection has a bias"),
      trait<&Model::linear_bias>("linear_bias", "Whether the other linear layers have biases"),
      trait<&Model::dropout>("dropout", "Whether training uses dropout"),
      trait<&Model::qk_norm>("qk_norm", "Whether queries and keys are normalised"),
      trait<&Model::embedding_norm>("embedding_norm", "Whether a norm follows the embedding"),
      trait<&Model::router_bias>("router_bias", "Whether the router has a bias for each expert", "experts"),
      size<&Model::norms_per_layer>("norms_per_layer", 1, 8, "Norms of the hidden state in a layer"),
  };
}

}  // namespace ranksweep::model
