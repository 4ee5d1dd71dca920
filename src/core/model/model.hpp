// The shape of a decoder-only transformer.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace ranksweep::model {

enum class Family : std::uint8_t { gpt, llama };
constexpr std::array<std::string_view, 2> names_of(Family /*tag*/) { return {"gpt", "llama"}; }

enum class Norm : std::uint8_t { layer, rms };
constexpr std::array<std::string_view, 2> names_of(Norm /*tag*/) { return {"layer", "rms"}; }

// `none` also stands for ALiBi, which has no weights and no kernel of its own.
enum class Positions : std::uint8_t { learned, rotary, none };
constexpr std::array<std::string_view, 3> names_of(Positions /*tag*/) { return {"learned", "rotary", "none"}; }

// A layer is a mixer, which lets the tokens see each other, and then a feed-forward block. See layers/kinds.cpp.
// A hybrid, such as Nemotron-H, has only one of the two in each layer.
enum class Mixer : std::uint8_t {
  full_attention,
  sliding_attention,
  chunked_attention,
  sparse_attention,
  linear_attention,
  mamba,
  none,
};
constexpr std::array<std::string_view, 7> names_of(Mixer /*tag*/) {
  return {"full", "sliding", "chunked", "sparse", "linear", "mamba", "none"};
}

enum class FeedForward : std::uint8_t { mlp, experts, none };
constexpr std::array<std::string_view, 3> names_of(FeedForward /*tag*/) { return {"mlp", "experts", "none"}; }

// The layers in which each head has a learned logit that takes attention away from the keys.
enum class Sinks : std::uint8_t { none, sliding, all };
constexpr std::array<std::string_view, 3> names_of(Sinks /*tag*/) { return {"none", "sliding", "all"}; }

struct LayerKind {
  Mixer mixer{};
  FeedForward feed_forward{};

  bool operator==(const LayerKind&) const = default;
};

// Start from `model_of_family`, set what is known, then call `fill_defaults`.
struct Model {
  std::string name;
  Family family = Family::gpt;
  int layers = 0;
  int hidden = 0;
  int ffn = 0;
  int heads = 0;
  int kv_heads = 0;
  int head_dim = 0;  // with latent attention, the width of a key head's unrotated part
  int vocab = 0;
  int max_positions = 0;  // 0: the sequence length
  bool gated_mlp = false;
  bool tied_embeddings = true;

  int experts = 0;  // 0: dense
  int top_k = 0;
  int expert_ffn = 0;
  int shared_expert_ffn = 0;  // all shared experts together
  int dense_layers = 0;       // leading layers that have no experts

  int q_lora_rank = 0;
  int kv_lora_rank = 0;  // above 0: latent attention
  int rope_head_dim = 0;

  Norm norm = Norm::layer;
  Positions positions = Positions::learned;
  bool qkv_bias = true;
  bool linear_bias = true;  // on the attention projection and the MLP
  bool dropout = true;
  bool qk_norm = false;
  bool embedding_norm = false;
  bool router_bias = false;
  int norms_per_layer = 2;

  // Both are repeated to the depth. Without them, every layer slides if there is a window, and has experts if there
  // are any.
  std::vector<Mixer> layer_types;
  std::vector<FeedForward> ffn_types;

  int value_head_dim = 0;  // 0: head_dim
  bool wide_qk_norm = false;
  bool attention_gate = false;
  bool keys_as_values = false;  // in the layers that do not slide
  Sinks attention_sinks = Sinks::none;
  bool shared_expert_gate = false;
  int expert_groups = 0;  // 0: a token may visit any experts
  int top_groups = 0;     // of those, that its experts lie in
  int mtp_layers = 0;     // of multi-token prediction, which `layers` leaves out

  int sliding_window = 0;    // keys that a query sees in a sliding layer
  int sliding_kv_heads = 0;  // 0: kv_heads
  int sliding_head_dim = 0;  // 0: head_dim

  // Only one kind of mixer reads each of these groups. The defaults are Llama 4's, DeepSeek-V3.2's and Megatron's.
  int attention_chunk = 8192;

  int index_heads = 64;
  int index_head_dim = 128;
  int index_top_k = 2048;

  int linear_key_heads = 16;
  int linear_value_heads = 32;
  int linear_key_head_dim = 128;
  int linear_value_head_dim = 128;

  int mamba_heads = 0;  // 0: twice the hidden width in all
  int mamba_head_dim = 64;
  int mamba_state_dim = 128;
  int mamba_groups = 8;

  bool has_experts() const { return experts > 0; }
  bool has_latent_attention() const { return kv_lora_rank > 0; }
  Mixer mixer_of(int layer) const {
    if (layer_types.empty()) return sliding_window > 0 ? Mixer::sliding_attention : Mixer::full_attention;
    return layer_types[layer % layer_types.size()];
  }
  FeedForward feed_forward_of(int layer) const {
    const FeedForward listed = ffn_types.empty() ? FeedForward::experts : ffn_types[layer % ffn_types.size()];
    return listed == FeedForward::experts && (!has_experts() || layer < dense_layers) ? FeedForward::mlp : listed;
  }
  LayerKind kind_of(int layer) const { return {mixer_of(layer), feed_forward_of(layer)}; }
  // What a multi-token-prediction layer is: the last attention of the model, and its last feed-forward block.
  LayerKind mtp_kind() const;
  // Within a factor of about two, without going through the layers.
  double rough_parameters() const {
    const double width = has_experts() ? 1.0 * experts * expert_ffn : ffn;
    return 1.0 * hidden * (layers * (3.0 * hidden + (gated_mlp ? 3 : 2) * width) + vocab);
  }
  int key_dim() const { return head_dim + (has_latent_attention() ? rope_head_dim : 0); }
  int position_count(int seq_len) const { return max_positions > 0 ? max_positions : seq_len; }

  bool operator==(const Model&) const = default;
};

// The family's traits, with no size.
Model model_of_family(Family family);

// Fills the sizes that are still 0 as Megatron would; `vocab` follows the family. `head_dim` stays 0 when `heads` does
// not divide `hidden`, which makes every layout of the model illegal.
void fill_defaults(Model& model);

}  // namespace ranksweep::model
