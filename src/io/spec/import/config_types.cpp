// Each type of Hugging Face config in the spec's keys. The weights are those of `transformers` 5.17.
#include "io/spec/import/config_reader.hpp"
#include "io/spec/import/hybrid_pattern.hpp"

namespace ranksweep::spec {
namespace {

using model::FeedForward;
using model::Mixer;

// ---- What types share

void read_sizes(ConfigReader& config, const char* family, bool tied) {
  config.set_word("family", family);
  config.require("layers", {"num_hidden_layers", "n_layer"});
  config.require("hidden", {"hidden_size", "n_embd", "n_embed"});
  config.require("heads", {"num_attention_heads", "n_head"});
  config.require("vocab", {"vocab_size"});
  config.set("tied_embeddings", config.flag("tie_word_embeddings", tied));
}

void read_heads(ConfigReader& config) {
  config.copy("kv_heads", {"num_key_value_heads"});
  config.copy("head_dim", {"head_dim", "attention_head_dim"});
}

void read_gated(ConfigReader& config) {
  read_sizes(config, "llama", false);
  read_heads(config);
  config.require("ffn", {"intermediate_size"});
}

// A config has one switch for the biases of QKV and of the attention's projection, and the model one for that
// projection and the MLP.
void read_biases(ConfigReader& config) {
  const bool attention = config.flag("attention_bias", false);
  config.refuse_unless(attention == config.flag("mlp_bias", false), attention ? "attention_bias" : "mlp_bias");
  config.set("qkv_bias", attention);
  config.set("linear_bias", attention);
}

void refuse_biases(ConfigReader& config) {
  for (const char* name : {"attention_bias", "mlp_bias"}) config.refuse_unless(!config.flag(name, false), name);
}

// Every `period`th layer has full attention.
void alternate_with_full(ConfigReader& config, Mixer other, int period) {
  config.allow(other);
  config.set_mixers([=](int layer) { return (layer + 1) % period == 0 ? Mixer::full_attention : other; });
}

void slide_where(ConfigReader& config, const std::function<bool(int)>& slides) {
  const bool has_window = config.number({"sliding_window"}, 0) > 0;
  config.set_mixers(
      [&](int layer) { return has_window && slides(layer) ? Mixer::sliding_attention : Mixer::full_attention; });
}

void slide_everywhere(ConfigReader& config) {
  slide_where(config, [](int /*layer*/) { return true; });
}

void route_where(ConfigReader& config, const std::function<bool(int)>& has_experts) {
  config.set_feed_forwards([&](int layer) { return has_experts(layer) ? FeedForward::experts : FeedForward::mlp; });
}

bool lists(const Node* list, int layer) {
  return list != nullptr && std::ranges::count(list->items, std::to_string(layer), &Node::text) > 0;
}

void set_wide_qk_norm(ConfigReader& config) {
  config.set("qk_norm", true);
  config.set("wide_qk_norm", true);
}

// ---- Llama and its like

void read_llama(ConfigReader& config) {
  read_gated(config);
  read_biases(config);
}

void read_mistral(ConfigReader& config) {
  read_gated(config);
  slide_everywhere(config);
}

void read_mixtral(ConfigReader& config) {
  read_mistral(config);
  config.require("experts", {"num_local_experts", "num_experts"});
  config.require("top_k", {"num_experts_per_tok"});
}

void read_internlm2(ConfigReader& config) {
  read_gated(config);
  config.refuse_unless(!config.flag("bias", true), "bias");
}

void read_smollm3(ConfigReader& config) {
  read_llama(config);
  config.refuse_unless(!config.flag("use_sliding_window", false) || config.given({"layer_types"}) != nullptr,
                       "use_sliding_window");
}

// Its one norm, a LayerNorm without a bias, has the weights of an RMSNorm.
void read_cohere(ConfigReader& config) {
  read_llama(config);
  config.set("norms_per_layer", 1);
  if (config.flag("use_qk_norm", false)) set_wide_qk_norm(config);
}

void read_cohere2(ConfigReader& config) {
  read_llama(config);
  config.set("norms_per_layer", 1);
  alternate_with_full(config, Mixer::sliding_attention, config.count({"sliding_window_pattern"}, 4));
}

void read_olmo2(ConfigReader& config) {
  read_llama(config);
  set_wide_qk_norm(config);
}

void read_olmo3(ConfigReader& config) {
  read_olmo2(config);
  alternate_with_full(config, Mixer::sliding_attention, 4);
}

void read_olmoe(ConfigReader& config) {
  read_olmo2(config);
  config.require("experts", {"num_experts", "num_local_experts"});
  config.require("top_k", {"num_experts_per_tok"});
}

void read_minimax_m2(ConfigReader& config) {
  read_mixtral(config);
  set_wide_qk_norm(config);
  config.set("router_bias", true);
  config.refuse_unless(config.number({"shared_intermediate_size"}, 0) == 0, "shared_intermediate_size");
}

void read_gpt_oss(ConfigReader& config) {
  read_gated(config);
  config.refuse_unless(config.flag("attention_bias", true), "attention_bias");
  config.require("experts", {"num_local_experts", "num_experts"});
  config.require("top_k", {"num_experts_per_tok", "experts_per_token"});
  for (const char* key : {"qkv_bias", "linear_bias", "router_bias"}) config.set(key, true);
  config.set_word("attention_sinks", "all");
  alternate_with_full(config, Mixer::sliding_attention, 2);
}

// Its norms of the queries and keys have no weights, and are left out. The layers without RoPE see every key.
void read_llama4(ConfigReader& config) {
  read_llama(config);
  config.require("ffn", {"intermediate_size_mlp"});
  config.require("experts", {"num_local_experts"});
  config.require("top_k", {"num_experts_per_tok"});
  for (const char* key : {"expert_ffn", "shared_expert_ffn"}) config.require(key, {"intermediate_size"});
  const Node* listed = config.given({"moe_layers"});
  const int step = config.count({"interleave_moe_layer_step"}, 1);
  route_where(config, [&](int layer) { return listed != nullptr ? lists(listed, layer) : (layer + 1) % step == 0; });

  if (config.given({"attention_chunk_size"}) == nullptr) return;
  const Node* with_rope = config.given({"no_rope_layers"});
  const std::vector<Node>* ropes =
      with_rope == nullptr || with_rope->items.empty() ? nullptr : config.per_layer("no_rope_layers");
  const int interval = config.count({"no_rope_layer_interval"}, 4);
  config.copy("attention_chunk", {"attention_chunk_size"});
  config.allow(Mixer::chunked_attention);
  config.set_mixers([&](int layer) {
    const bool has_rope = ropes != nullptr ? (*ropes)[layer].text != "0" : (layer + 1) % interval != 0;
    return has_rope ? Mixer::chunked_attention : Mixer::full_attention;
  });
}

// ---- Qwen

void read_qwen_windows(ConfigReader& config) {
  const bool slides = config.flag("use_sliding_window", false);
  const double first = config.number({"max_window_layers"}, 28);
  slide_where(config, [&](int layer) { return slides && layer >= first; });
}

void read_qwen2(ConfigReader& config) {
  read_gated(config);
  config.set("qkv_bias", true);
  read_qwen_windows(config);
}

void read_qwen3_layers(ConfigReader& config) {
  read_llama(config);
  config.set("qk_norm", true);
}

void read_qwen3(ConfigReader& config) {
  read_qwen3_layers(config);
  read_qwen_windows(config);
}

void read_qwen_experts(ConfigReader& config) {
  config.require("experts", {"num_experts", "num_local_experts"});
  config.require("top_k", {"num_experts_per_tok"});
  config.require("expert_ffn", {"moe_intermediate_size"});
  const Node* dense = config.given({"mlp_only_layers"});
  const int step = config.count({"decoder_sparse_step"}, 1);
  route_where(config, [&](int layer) { return !lists(dense, layer) && (layer + 1) % step == 0; });
}

void read_gated_shared_experts(ConfigReader& config) {
  read_qwen_experts(config);
  config.require("shared_expert_ffn", {"shared_expert_intermediate_size"});
  config.set("shared_expert_gate", true);
}

void read_qwen2_moe(ConfigReader& config) {
  read_gated(config);
  config.set("qkv_bias", config.flag("qkv_bias", true));
  read_gated_shared_experts(config);
  const bool slides = config.flag("use_sliding_window", false);
  const double end = config.number({"max_window_layers"}, 28);
  slide_where(config, [&](int layer) { return slides && layer % 2 == 0 && layer < end; });
}

void read_qwen3_moe(ConfigReader& config) {
  read_qwen3_layers(config);
  read_qwen_experts(config);
  if (config.flag("use_sliding_window", false)) slide_everywhere(config);
}

void read_qwen3_5(ConfigReader& config) {
  read_qwen3_layers(config);
  refuse_biases(config);
  config.refuse_unless(config.number({"linear_conv_kernel_dim"}, 4) == 4, "linear_conv_kernel_dim");
  config.set("attention_gate", true);
  config.copy("linear_key_heads", {"linear_num_key_heads"});
  config.copy("linear_value_heads", {"linear_num_value_heads"});
  config.copy("linear_key_head_dim", {"linear_key_head_dim"});
  config.copy("linear_value_head_dim", {"linear_value_head_dim"});
  alternate_with_full(config, Mixer::linear_attention, config.count({"full_attention_interval"}, 4));
}

void read_qwen3_next(ConfigReader& config) {
  read_qwen3_5(config);
  read_gated_shared_experts(config);
}

// ---- DeepSeek and its like

void read_deepseek_experts(ConfigReader& config) {
  config.require("experts", {"n_routed_experts", "num_local_experts", "num_experts"});
  config.require("top_k", {"num_experts_per_tok"});
  config.require("expert_ffn", {"moe_intermediate_size"});
  config.set("shared_expert_ffn", config.number({"n_shared_experts"}, 0) * config.number({"moe_intermediate_size"}, 0));
  const Node* frequency = config.given({"moe_layer_freq"});
  if (const std::vector<Node>* types = config.per_layer("mlp_layer_types")) {
    route_where(config, [&](int layer) { return (*types)[layer].text != "dense"; });
  } else if (frequency != nullptr && frequency->is_list()) {
    route_where(config, [&](int layer) { return (*config.per_layer("moe_layer_freq"))[layer].text != "0"; });
  } else {
    const double dense = config.number({"first_k_dense_replace"}, 0);
    const int step = config.count({"moe_layer_freq"}, 1);
    route_where(config, [&](int layer) { return layer >= dense && layer % step == 0; });
  }
}

void read_value_head(ConfigReader& config, std::string_view key_width) {
  if (config.number({"v_head_dim"}, 0) != config.number({key_width}, 0))
    config.require("value_head_dim", {"v_head_dim"});
}

void read_deepseek_v2(ConfigReader& config) {
  read_gated(config);
  refuse_biases(config);
  config.require("head_dim", {"qk_nope_head_dim"});
  read_value_head(config, "qk_nope_head_dim");
  config.require("rope_head_dim", {"qk_rope_head_dim"});
  config.require("kv_lora_rank", {"kv_lora_rank"});
  config.copy("q_lora_rank", {"q_lora_rank"});
  read_deepseek_experts(config);
  if (config.number({"topk_group"}, 1) >= config.number({"n_group"}, 1)) return;
  config.copy("expert_groups", {"n_group"});
  config.copy("top_groups", {"topk_group"});
}

void read_deepseek_v3(ConfigReader& config) {
  read_deepseek_v2(config);
  config.set("router_bias", true);
}

void read_deepseek_v32(ConfigReader& config) {
  read_deepseek_v3(config);
  // Layers that borrow another's choice of keys have no indexer.
  config.refuse_unless(config.number({"index_topk_freq"}, 1) <= 1, "index_topk_freq");
  config.refuse_unless(config.given({"index_topk_pattern"}) == nullptr, "index_topk_pattern");
  if (const Node* types = config.given({"indexer_types"}))
    config.refuse_unless(std::ranges::count(types->items, "shared", &Node::text) == 0, "indexer_types");
  config.copy("index_heads", {"index_n_heads"});
  config.copy("index_head_dim", {"index_head_dim"});
  config.copy("index_top_k", {"index_topk"});
  config.allow(Mixer::sparse_attention);
  config.set_mixers([](int /*layer*/) { return Mixer::sparse_attention; });
}

void read_glm4_moe(ConfigReader& config) {
  read_gated(config);
  config.set("qkv_bias", config.flag("attention_bias", false));
  config.set("qk_norm", config.flag("use_qk_norm", false));
  config.set("router_bias", true);
  read_deepseek_experts(config);
}

void read_mimo_v2(ConfigReader& config) {
  read_gated(config);
  refuse_biases(config);
  read_value_head(config, "head_dim");
  const auto refuse_another = [&](const char* name, const char* as) {
    config.refuse_unless(config.number({name}, config.number({as}, 0)) == config.number({as}, 0), name);
  };
  refuse_another("swa_num_attention_heads", "num_attention_heads");
  refuse_another("swa_head_dim", "head_dim");
  refuse_another("swa_v_head_dim", "v_head_dim");
  config.set("sliding_kv_heads",
             config.number({"swa_num_key_value_heads"}, 2 * config.number({"num_key_value_heads"}, 0)));
  const bool in_sliding = config.flag("add_swa_attention_sink_bias", true);
  const bool in_full = config.flag("add_full_attention_sink_bias", false);
  config.refuse_unless(in_sliding || !in_full, "add_full_attention_sink_bias");
  config.set_word("attention_sinks", in_full ? "all" : in_sliding ? "sliding" : "none");
  config.set("router_bias", true);
  read_deepseek_experts(config);
  const std::vector<Node>* pattern = config.per_layer("hybrid_layer_pattern");
  slide_where(config, [&](int layer) {
    return pattern != nullptr ? (*pattern)[layer].text != "0" : layer > 0 && (layer + 1) % 6 != 0;
  });
}

// ---- Gemma

void read_gemma2(ConfigReader& config) {
  read_llama(config);
  config.set("norms_per_layer", 4);
  alternate_with_full(config, Mixer::sliding_attention, 2);
}

void read_gemma3(ConfigReader& config) {
  read_qwen3_layers(config);
  config.set("norms_per_layer", 4);
  alternate_with_full(config, Mixer::sliding_attention, config.count({"sliding_window_pattern"}, 6));
}

// With experts, its dense MLP runs beside them as shared ones do. Three more norms come with them, and the router has
// a scale for each channel and one for each expert, which count as a norm and a bias.
void read_gemma4(ConfigReader& config) {
  read_gemma3(config);
  for (const char* name : {"hidden_size_per_layer_input", "num_kv_shared_layers"})
    config.refuse_unless(config.number({name}, 0) == 0, name);
  config.refuse_unless(config.given({"per_layer_config"}) == nullptr, "per_layer_config");
  config.require("sliding_head_dim", {"head_dim"});
  config.require("sliding_kv_heads", {"num_key_value_heads"});
  config.require("head_dim", {"global_head_dim"});
  if (config.flag("attention_k_eq_v", false)) {
    config.set("keys_as_values", true);
    config.copy("kv_heads", {"num_global_key_value_heads"});
  }
  if (!config.flag("enable_moe_block", false)) return;
  config.require("experts", {"num_experts"});
  config.require("top_k", {"top_k_experts"});
  config.require("expert_ffn", {"moe_intermediate_size"});
  config.require("shared_expert_ffn", {"intermediate_size"});
  config.set("norms_per_layer", 8);
  config.set("router_bias", true);
}

// ---- Nemotron

void read_ungated(ConfigReader& config, const char* norm, const char* positions) {
  read_gated(config);
  config.set("gated_mlp", false);
  config.set_word("norm", norm);
  config.set_word("positions", positions);
}

void read_nemotron(ConfigReader& config) {
  read_ungated(config, "layer", "rotary");
  read_biases(config);
}

// A letter for each layer, as in Megatron's hybrid patterns.
std::string hybrid_pattern(const ConfigReader& config) {
  const Node* types = config.given({"layers_block_type", "layer_types"});
  if (types == nullptr) return config.needed({"hybrid_override_pattern"}).scalar("a pattern such as M-M*-");
  std::string pattern;
  for (const Node& type : types->items) {
    const bool scans = type.text == "mamba" || type.text == "linear_attention";
    const bool attends = type.text == "attention" || type.text == "full_attention";
    pattern += scans ? 'M' : attends ? '*' : type.text == "mlp" ? '-' : type.text == "moe" ? 'E' : '?';
  }
  return pattern;
}

void read_nemotron_h(ConfigReader& config) {
  read_ungated(config, "rms", "none");
  const std::string pattern = hybrid_pattern(config);
  config.refuse_unless(pattern.find_first_not_of("M*-E") == std::string::npos, "hybrid_override_pattern");
  config.set("layers", static_cast<double>(pattern.size()));
  refuse_biases(config);
  for (const char* name : {"use_bias", "mamba_proj_bias"}) config.refuse_unless(!config.flag(name, false), name);
  config.refuse_unless(config.flag("use_conv_bias", true), "use_conv_bias");
  config.refuse_unless(config.number({"conv_kernel", "mamba_d_conv"}, 4) == 4, "conv_kernel");
  config.refuse_unless(config.given({"moe_latent_size"}) == nullptr, "moe_latent_size");
  config.copy("mamba_heads", {"mamba_num_heads"});
  config.copy("mamba_head_dim", {"mamba_head_dim"});
  config.copy("mamba_state_dim", {"ssm_state_size"});
  config.copy("mamba_groups", {"n_groups", "mamba_n_groups"});
  if (pattern.find('E') != std::string::npos) {
    config.require("experts", {"n_routed_experts", "num_local_experts"});
    config.require("top_k", {"num_experts_per_tok"});
    config.require("expert_ffn", {"moe_intermediate_size"});
    config.require("shared_expert_ffn", {"moe_shared_expert_intermediate_size"});
    config.set("router_bias", true);
  }
  config.set_mixers([&](int layer) { return hybrid_layer(pattern[layer]).mixer; }, "");
  config.set_feed_forwards([&](int layer) { return hybrid_layer(pattern[layer]).feed_forward; });
}

// ---- GPT and its like

void read_starcoder2(ConfigReader& config) {
  read_ungated(config, "layer", "rotary");
  for (const char* key : {"qkv_bias", "linear_bias"}) config.set(key, config.flag("use_bias", true));
  config.set("dropout", config.number({"residual_dropout"}, 0) > 0);
  slide_everywhere(config);
}

void read_gpt2(ConfigReader& config) {
  read_sizes(config, "gpt", true);
  config.refuse_unless(!config.flag("add_cross_attention", false), "add_cross_attention");
  config.copy("ffn", {"n_inner"});
  config.set("max_positions", config.number({"n_positions", "max_position_embeddings"}, 1024));
  config.set("dropout", config.number({"resid_pdrop"}, 0.1) > 0);
}

void read_opt(ConfigReader& config) {
  constexpr int kUnusedPositions = 2;
  read_sizes(config, "gpt", true);
  const double hidden = config.number({"hidden_size"}, 0);
  config.refuse_unless(config.number({"word_embed_proj_dim"}, hidden) == hidden, "word_embed_proj_dim");
  for (const char* name : {"do_layer_norm_before", "layer_norm_elementwise_affine"}) {
    config.refuse_unless(config.flag(name, true), name);
  }
  config.refuse_unless(!config.flag("_remove_final_layer_norm", false), "_remove_final_layer_norm");
  config.require("ffn", {"ffn_dim"});
  config.set("max_positions", config.number({"max_position_embeddings"}, 2048) + kUnusedPositions);
  config.set("qkv_bias", config.flag("enable_bias", true));
  config.set("linear_bias", config.flag("enable_bias", true));
  config.set("dropout", config.number({"dropout"}, 0.1) > 0);
}

void read_without_learned_positions(ConfigReader& config, bool tied, const char* positions) {
  read_sizes(config, "gpt", tied);
  config.set_word("positions", positions);
  config.set("dropout", config.number({"hidden_dropout"}, 0) > 0);
}

void read_gpt_neox(ConfigReader& config) {
  read_without_learned_positions(config, false, "rotary");
  config.refuse_unless(config.flag("attention_bias", true), "attention_bias");
  config.require("ffn", {"intermediate_size"});
}

void read_bloom(ConfigReader& config) {
  read_without_learned_positions(config, true, "none");
  config.set("embedding_norm", true);
}

void read_falcon(ConfigReader& config) {
  read_without_learned_positions(config, true, config.flag("alibi", false) ? "none" : "rotary");
  config.copy("ffn", {"ffn_hidden_size"});
  config.set("qkv_bias", config.flag("bias", false));
  config.set("linear_bias", config.flag("bias", false));
  const bool new_decoder = config.flag("new_decoder_architecture", false);
  if (new_decoder) {
    config.copy("kv_heads", {"num_kv_heads"});
  } else if (config.flag("multi_query", true)) {
    config.set("kv_heads", 1);
  }
  const double parallel_norms = config.number({"num_ln_in_parallel_attn"}, new_decoder ? 2 : 1);
  config.set("norms_per_layer", config.flag("parallel_attn", true) ? parallel_norms : 2);
}

}  // namespace

std::span<const ConfigType> config_types() {
  static constexpr ConfigType kTypes[] = {
      {"bloom", read_bloom},
      {"cohere", read_cohere},
      {"cohere2", read_cohere2},
      {"deepseek_v2", read_deepseek_v2},
      {"deepseek_v3", read_deepseek_v3},
      {"deepseek_v32", read_deepseek_v32},
      {"falcon", read_falcon},
      {"gemma", read_llama},
      {"gemma2", read_gemma2},
      {"gemma3_text", read_gemma3},
      {"gemma4_text", read_gemma4},
      {"glm4_moe", read_glm4_moe},
      {"glm4_moe_lite", read_deepseek_v3},
      {"glm_moe_dsa", read_deepseek_v32},
      {"gpt2", read_gpt2},
      {"gpt_neox", read_gpt_neox},
      {"gpt_oss", read_gpt_oss},
      {"granite", read_llama},
      {"internlm2", read_internlm2},
      {"llama", read_llama},
      {"llama4_text", read_llama4},
      {"mimo", read_qwen2},
      {"mimo_v2_flash", read_mimo_v2},
      {"minimax_m2", read_minimax_m2},
      {"ministral", read_mistral},
      {"ministral3", read_mistral},
      {"mistral", read_mistral},
      {"mixtral", read_mixtral},
      {"nemotron", read_nemotron},
      {"nemotron_h", read_nemotron_h},
      {"olmo2", read_olmo2},
      {"olmo3", read_olmo3},
      {"olmoe", read_olmoe},
      {"opt", read_opt},
      {"phi3", read_mistral},
      {"qwen2", read_qwen2},
      {"qwen2_moe", read_qwen2_moe},
      {"qwen3", read_qwen3},
      {"qwen3_5_moe_text", read_qwen3_next},
      {"qwen3_5_text", read_qwen3_5},
      {"qwen3_moe", read_qwen3_moe},
      {"qwen3_next", read_qwen3_next},
      {"qwen3_vl_moe_text", read_qwen3_moe},
      {"qwen3_vl_text", read_qwen3},
      {"smollm3", read_smollm3},
      {"starcoder2", read_starcoder2},
  };
  return kTypes;
}

}  // namespace ranksweep::spec
