#include "core/model/model_keys.hpp"

namespace ranksweep::model {
namespace {

constexpr int kMostFfn = 4 * kMostHidden;
constexpr int kMostExperts = 4096;

}  // namespace

// Where several keys are axes, the earlier one varies more slowly, so a new key goes at the end.
std::vector<Field<Model>> shape_keys() {
  return {
      size_key<&Model::layers>("layers", 1, kMostLayers, "Transformer layers"),
      size_key<&Model::hidden>("hidden", 1, kMostHidden, "Width of the hidden state"),
      size_key<&Model::heads>("heads", 1, kMostHeads, "Query heads"),
      size_key<&Model::ffn>("ffn", 1, kMostFfn, "Width of a dense MLP"),
      size_key<&Model::kv_heads>("kv_heads", 1, kMostHeads, "Key and value heads"),
      size_key<&Model::head_dim>("head_dim", 1, kMostHidden, "Width of a head"),
      size_key<&Model::vocab>("vocab", 1, 1 << 22, "Vocabulary, unpadded"),
      size_key<&Model::max_positions>("max_positions", 0, kMostPositions, "Longest sequence; 0: seq_len"),
      trait_key<&Model::gated_mlp>("gated_mlp", "Whether the MLP is gated, as with SwiGLU"),
      trait_key<&Model::tied_embeddings>("tied_embeddings", "Whether the output layer shares the embedding"),
      size_key<&Model::experts>("experts", 0, kMostExperts, "Routed experts in a layer; 0: dense"),
      size_key<&Model::top_k>("top_k", 0, kMostExperts, "Experts that a token visits", "experts"),
      size_key<&Model::expert_ffn>("expert_ffn", 0, kMostFfn, "Width of an expert", "experts"),
      size_key<&Model::shared_expert_ffn>("shared_expert_ffn", 0, kMostFfn, "Width of all shared experts", "experts"),
      size_key<&Model::dense_layers>("dense_layers", 0, kMostLayers, "Leading layers without experts", "experts"),
      size_key<&Model::q_lora_rank>("q_lora_rank", 0, kMostHidden, "Width of the latent query", "kv_lora_rank"),
      size_key<&Model::kv_lora_rank>("kv_lora_rank", 0, kMostHidden, "Width of the latent key and value"),
      size_key<&Model::rope_head_dim>("rope_head_dim", 0, kMostHidden, "Rotated width of a latent head",
                                      "kv_lora_rank"),
      trait_key<&Model::norm>("norm", "LayerNorm or RMSNorm"),
      trait_key<&Model::positions>("positions", "How positions are encoded"),
      trait_key<&Model::qkv_bias>("qkv_bias", "Whether the QKV projection has a bias"),
      trait_key<&Model::linear_bias>("linear_bias", "Whether the other linear layers have biases"),
      trait_key<&Model::dropout>("dropout", "Whether training uses dropout"),
      trait_key<&Model::qk_norm>("qk_norm", "Whether queries and keys are normalised"),
      trait_key<&Model::embedding_norm>("embedding_norm", "Whether a norm follows the embedding"),
      trait_key<&Model::router_bias>("router_bias", "Whether the router has a bias for each expert", "experts"),
      size_key<&Model::norms_per_layer>("norms_per_layer", 1, 8, "Norms of the hidden state in a layer"),
      trait_key<&Model::layer_types>("layer_types", "Each layer's mixer, repeated to the depth"),
      trait_key<&Model::ffn_types>("ffn_types", "Each layer's feed-forward block, repeated to the depth"),
      size_key<&Model::value_head_dim>("value_head_dim", 0, kMostHeadDim, "Width of a value head; 0: head_dim"),
      trait_key<&Model::wide_qk_norm>("wide_qk_norm", "Whether those norms span all the heads", "qk_norm"),
      trait_key<&Model::attention_gate>("attention_gate", "Whether a gate scales the attention's output"),
      trait_key<&Model::keys_as_values>("keys_as_values", "Whether layers that do not slide use their keys as values"),
      trait_key<&Model::attention_sinks>("attention_sinks", "The layers whose heads have a learned sink"),
      trait_key<&Model::shared_expert_gate>("shared_expert_gate", "Whether a gate scales the shared experts",
                                            "shared_expert_ffn"),
      size_key<&Model::expert_groups>("expert_groups", 0, kMostExperts, "Groups that the router puts the experts in",
                                      "experts"),
      size_key<&Model::top_groups>("top_groups", 0, kMostExperts, "Groups that a token may visit; 0: all",
                                   "expert_groups"),
      size_key<&Model::mtp_layers>("mtp_layers", 0, 16, "Multi-token-prediction layers"),
  };
}

}  // namespace ranksweep::model
