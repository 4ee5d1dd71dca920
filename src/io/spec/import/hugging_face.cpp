// Translates a config into the spec's keys. Where a config leaves a key out, the default is that of `transformers`.
#include "io/spec/import/hugging_face.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include "io/spec/model_section.hpp"
#include "io/tables/cell_text.hpp"
#include "io/text/errors.hpp"
#include "io/text/text.hpp"

namespace ranksweep::spec {
namespace {

using ConfigNames = std::initializer_list<std::string_view>;

class ConfigReader {
 public:
  ConfigReader(const Node& config, std::string type) : config_(config), type_(std::move(type)) {
    entry_.origin = config.origin;
  }

  const Node& entry() const { return entry_; }

  // The first of the names that the config gives a value.
  const Node* given(ConfigNames names) const {
    for (const std::string_view name : names) {
      const Node* node = config_.find(name);
      if (node != nullptr && !node->is_null()) return node;
    }
    return nullptr;
  }
  bool flag(std::string_view name, bool otherwise) const {
    const Node* node = given({name});
    return node == nullptr ? otherwise : read_value(*node, key_of_type<bool>({.name = name})) != 0;
  }
  double number(ConfigNames names, double otherwise) const {
    const Node* node = given(names);
    return node == nullptr ? otherwise : read_value(*node, {"", Measure::real, 0, 1e9});
  }
  const Node& needed(ConfigNames names) const {
    const Node* node = given(names);
    if (node == nullptr) config_.fail(fmt::format("a {} config needs '{}'", type_, *names.begin()));
    return *node;
  }

  void copy(std::string_view key, ConfigNames names) {
    if (const Node* node = given(names)) entry_.set(key, scalar_node(node->scalar("a number"), node->origin));
  }
  void require(std::string_view key, ConfigNames names) {
    needed(names);
    copy(key, names);
  }
  void set(std::string_view key, double value) { entry_.set(key, fmt::format("{}", value)); }
  void set_word(std::string_view key, const char* word) { entry_.set(key, word); }
  void refuse_unless(bool supported, std::string_view name) const {
    if (supported) return;
    const Node* node = given({name});
    (node != nullptr ? *node : config_)
        .fail(fmt::format("{} with this '{}' is not modelled; give the model's shape in the spec", type_, name));
  }

 private:
  const Node& config_;
  std::string type_;
  Node entry_;
};

void read_common_sizes(ConfigReader& config, const char* family, bool tied) {
  config.set_word("family", family);
  config.require("layers", {"num_hidden_layers", "n_layer"});
  config.require("hidden", {"hidden_size", "n_embd", "n_embed"});
  config.require("heads", {"num_attention_heads", "n_head"});
  config.require("vocab", {"vocab_size"});
  config.set("tied_embeddings", config.flag("tie_word_embeddings", tied));
}

void read_gated(ConfigReader& config, bool tied = false) {
  read_common_sizes(config, "llama", tied);
  config.require("ffn", {"intermediate_size"});
  config.copy("kv_heads", {"num_key_value_heads"});
  config.copy("head_dim", {"head_dim"});
}

// A config has one switch for the biases of QKV and of the attention's projection, and the model one for that
// projection and the MLP.
void read_biases(ConfigReader& config) {
  const bool attention = config.flag("attention_bias", false);
  config.refuse_unless(attention == config.flag("mlp_bias", false), attention ? "attention_bias" : "mlp_bias");
  config.set("qkv_bias", attention);
  config.set("linear_bias", attention);
}

void read_llama(ConfigReader& config) {
  read_gated(config);
  read_biases(config);
}

void read_mistral(ConfigReader& config) {
  read_gated(config);
  config.copy("sliding_window", {"sliding_window"});
}

void read_mixtral(ConfigReader& config) {
  read_mistral(config);
  config.require("experts", {"num_local_experts"});
  config.require("top_k", {"num_experts_per_tok"});
}

void read_qwen2(ConfigReader& config) {
  read_gated(config);
  config.set("qkv_bias", true);
}

void read_qwen3(ConfigReader& config) {
  read_llama(config);
  config.set("qk_norm", true);
}

void read_qwen_experts(ConfigReader& config) {
  config.require("experts", {"num_experts", "num_local_experts"});
  config.require("top_k", {"num_experts_per_tok"});
  config.require("expert_ffn", {"moe_intermediate_size"});
  config.refuse_unless(config.number({"decoder_sparse_step"}, 1) == 1, "decoder_sparse_step");
  if (const Node* dense = config.given({"mlp_only_layers"})) {
    for (std::size_t layer = 0; layer < dense->items.size(); ++layer) {
      config.refuse_unless(dense->items[layer].text == std::to_string(layer), "mlp_only_layers");
    }
    config.set("dense_layers", static_cast<double>(dense->items.size()));
  }
}

void read_qwen3_moe(ConfigReader& config) {
  read_qwen3(config);
  read_qwen_experts(config);
}

void read_deepseek(ConfigReader& config) {
  read_gated(config);
  config.refuse_unless(!config.flag("attention_bias", false), "attention_bias");
  config.refuse_unless(config.number({"moe_layer_freq"}, 1) == 1, "moe_layer_freq");
  config.refuse_unless(config.number({"qk_nope_head_dim"}, 0) == config.number({"v_head_dim"}, 0), "v_head_dim");
  config.require("head_dim", {"v_head_dim"});
  config.require("rope_head_dim", {"qk_rope_head_dim"});
  config.require("kv_lora_rank", {"kv_lora_rank"});
  config.copy("q_lora_rank", {"q_lora_rank"});
  config.require("experts", {"n_routed_experts"});
  config.require("top_k", {"num_experts_per_tok"});
  config.require("expert_ffn", {"moe_intermediate_size"});
  config.copy("dense_layers", {"first_k_dense_replace"});
  config.set("shared_expert_ffn", config.number({"n_shared_experts"}, 0) * config.number({"moe_intermediate_size"}, 0));
}

void read_deepseek_v3(ConfigReader& config) {
  read_deepseek(config);
  config.set("router_bias", true);
}

void read_gemma(ConfigReader& config) {
  config.set("head_dim", 256);
  read_gated(config, true);
  read_biases(config);
}

// Only every other layer has a sliding window, so all are costed without.
void read_gemma2(ConfigReader& config) {
  read_gemma(config);
  config.set("norms_per_layer", 4);
}

void read_gpt2(ConfigReader& config) {
  read_common_sizes(config, "gpt", true);
  config.refuse_unless(!config.flag("add_cross_attention", false), "add_cross_attention");
  config.copy("ffn", {"n_inner"});
  config.set("max_positions", config.number({"n_positions", "max_position_embeddings"}, 1024));
  config.set("dropout", config.number({"resid_pdrop"}, 0.1) > 0);
}

void read_opt(ConfigReader& config) {
  constexpr int kUnusedPositions = 2;
  read_common_sizes(config, "gpt", true);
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
  read_common_sizes(config, "gpt", tied);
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

constexpr std::pair<std::string_view, void (*)(ConfigReader&)> kConfigReaders[] = {
    {"bloom", read_bloom},         {"deepseek_v2", read_deepseek}, {"deepseek_v3", read_deepseek_v3},
    {"falcon", read_falcon},       {"gemma", read_gemma},          {"gemma2", read_gemma2},
    {"gpt2", read_gpt2},           {"gpt_neox", read_gpt_neox},    {"llama", read_llama},
    {"mistral", read_mistral},     {"mixtral", read_mixtral},      {"opt", read_opt},
    {"phi3", read_mistral},        {"qwen2", read_qwen2},          {"qwen3", read_qwen3},
    {"qwen3_moe", read_qwen3_moe},
};

}  // namespace

model::Model model_of_config(const Node& config) {
  const Node* type = config.find("model_type");
  if (type == nullptr) config.fail("this is no Hugging Face config, since it has no 'model_type'");
  std::vector<std::string> known;
  for (const auto& [name, read] : kConfigReaders) {
    known.emplace_back(name);
    if (name != type->scalar("an architecture's name")) continue;
    ConfigReader reader(config, type->text);
    read(reader);
    model::Model model = read_model_entry(reader.entry()).front();
    model.name = type->text + model.name.substr(model.name.find('-'));
    return model;
  }
  type->fail(
      fmt::format("the architecture {} is not understood; give the model's shape in the spec. Those understood "
                  "are {}",
                  tables::quoted_excerpt(type->text), text::joined(known)));
}

model::Model read_hugging_face(const Node& path) {
  std::string file = path.path();
  struct stat status{};
  if (stat(file.c_str(), &status) != 0) {
    path.fail(fmt::format("there is no file '{}'; give the path of a config.json, or a name from 'ranksweep models'",
                          text::printable(file)));
  }
  if (S_ISDIR(status.st_mode)) file += "/config.json";
  model::Model model = model_of_config(read_yaml_file(file));
  const std::string name = file.substr(file.rfind('/') + 1);
  const std::string stem = text::printable(text::trimmed(name.substr(0, name.rfind('.'))));
  if (stem != "config" && !stem.empty()) model.name = stem;
  return model;
}

}  // namespace ranksweep::spec
