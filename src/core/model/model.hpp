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
enum class Mixer : std::uint8_t { full_attention, sliding_attention };
constexpr std::array<std::string_view, 2> names_of(Mixer /*tag*/) { return {"full", "sliding"}; }

enum class FeedForward : std::uint8_t { mlp, experts };
constexpr std::array<std::string_view, 2> names_of(FeedForward /*tag*/) { return {"mlp", "experts"}; }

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
  int head_dim = 0;  // with latent attention, the width of a value head and of a key head's unrotated part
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
  int sliding_window = 0;  // keys that a query sees in a sliding layer
  // Repeated to the depth. Without it, every layer slides if there is a window.
  std::vector<Mixer> layer_types;

  bool has_experts() const { return experts > 0; }
  bool has_latent_attention() const { return kv_lora_rank > 0; }
  int expert_layers() const { return has_experts() ? layers - dense_layers : 0; }
  Mixer mixer_of(int layer) const {
    if (layer_types.empty()) return sliding_window > 0 ? Mixer::sliding_attention : Mixer::full_attention;
    return layer_types[layer % layer_types.size()];
  }
  LayerKind kind_of(int layer) const {
    return {mixer_of(layer), has_experts() && layer >= dense_layers ? FeedForward::experts : FeedForward::mlp};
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
