#include "io/spec/model_section.hpp"

#include <fmt/core.h>

#include "core/model/parameters.hpp"
#include "io/spec/catalogue.hpp"
#include "io/spec/derived_keys.hpp"
#include "io/spec/entry_names.hpp"
#include "io/spec/import/hugging_face.hpp"
#include "io/tables/cell_text.hpp"
#include "io/text/errors.hpp"
#include "io/text/text.hpp"

namespace ranksweep::spec {
namespace {

// With these bounds a parameter count stays below 2^62.
constexpr int kMostLayers = 4096;
constexpr int kMostHidden = 1 << 17;
constexpr int kMostFfn = 4 * kMostHidden;
constexpr int kMostHeads = 4096;
constexpr int kMostExperts = 4096;
constexpr int kMostPositions = 1 << 26;
constexpr int kMostAttentionWidth = 1 << 20;
constexpr double kMostParameters = 1e15;
constexpr int kNamingSeqLen = 2048;

Key size_key(std::string_view name, int least, int most, std::string_view meaning) {
  return {name, Measure::whole, 1.0 * least, 1.0 * most, meaning};
}

model::Model named_model(const Node& node) {
  const std::string& name = node.scalar("a model's name, or the path of a config.json");
  if (const CatalogueModel* found = find_model(name)) return found->model;
  if (name.find('/') != std::string::npos || text::lower_case(name).ends_with(".json")) return read_hugging_face(node);
  if (parse_quantity(name, Measure::count)) {
    node.fail(
        fmt::format("{} is no model's name; for a size, write {{parameters: {}}}", tables::quoted_excerpt(name), name));
  }
  node.fail(fmt::format("unknown model {}; {} ('ranksweep models' lists them)", tables::quoted_excerpt(name),
                        text::suggestion(name, model_names())));
}

model::Model starting_model(const model::Model* base, double family) {
  if (base != nullptr && std::isnan(family)) return without_defaults(*base);
  model::Model model =
      model::model_of_family(std::isnan(family) ? model::Family::gpt : from_key_value<model::Family>(family));
  if (base != nullptr) {
    const model::Model traits = model::model_of_family(base->family);
    model_fields().apply(model_fields().values(without_defaults(*base), &traits), model);
  }
  return model;
}

// A key that depends on another is dropped where that one is given as 0, and refused where it is not given at all.
void drop_dependent_keys(const Node& entry, model::Model& model) {
  const auto drop = [&](std::string_view needed, std::string_view key, auto& value) {
    const Node* given = entry.find(key);
    if (value != 0 && given != nullptr && entry.find(needed) == nullptr) {
      given->fail(fmt::format("it has no effect without '{}'; give that too, or leave this out", needed));
    }
    value = {};
  };
  if (!model.has_experts()) {
    drop("experts", "top_k", model.top_k);
    drop("experts", "expert_ffn", model.expert_ffn);
    drop("experts", "shared_expert_ffn", model.shared_expert_ffn);
    drop("experts", "dense_layers", model.dense_layers);
    drop("experts", "router_bias", model.router_bias);
  }
  if (!model.has_latent_attention()) {
    drop("kv_lora_rank", "q_lora_rank", model.q_lora_rank);
    drop("kv_lora_rank", "rope_head_dim", model.rope_head_dim);
  }
}

void require_shape(const Node& entry, model::Model& model) {
  if (model.heads == 0 && model.head_dim > 0 && model.hidden % model.head_dim == 0) {
    model.heads = model.hidden / model.head_dim;
  }
  const char* missing = model.layers == 0 ? "layers" : model.hidden == 0 ? "hidden" : model.heads == 0 ? "heads" : "";
  if (*missing == '\0') return;
  const Node* name = entry.find("name");
  if (name != nullptr && find_model(name->text) != nullptr) {
    name->fail(fmt::format("a name is only a label; to start from that model, write 'base: {}'", name->text));
  }
  entry.fail(fmt::format("'{}' is missing; give layers, hidden and heads, or 'parameters', or a 'base'", missing));
}

void check_model_size(const Node& entry, const model::Model& model) {
  if (model.heads > kMostHeads || model.layers > kMostLayers ||
      std::int64_t{std::max(model.heads, model.kv_heads)} * model.key_dim() > kMostAttentionWidth) {
    entry.fail(fmt::format("the model is too large; use at most {} layers and {} heads, {} wide together", kMostLayers,
                           kMostHeads, text::with_commas(kMostAttentionWidth)));
  }
  if (model::count_parameters(model, kNamingSeqLen) > static_cast<std::int64_t>(kMostParameters)) {
    entry.fail(
        fmt::format("the model has more than {} parameters; make it smaller", text::human_count(kMostParameters)));
  }
}

std::string name_for(const Node& entry, const model::Model* base, const model::Model& model, double parameters) {
  if (const Node* name = entry.find("name")) return name->label();
  if (base == nullptr) {
    const std::string size = std::isnan(parameters)
                                 ? text::human_count(1.0 * model::count_parameters(model, kNamingSeqLen))
                                 : quantity_text(parameters, Measure::count);
    return fmt::format("{}-{}", name_of(model.family), size);
  }
  const KeyTexts usual = described_model(*base);
  KeyTexts changed = described_model(model);
  std::erase_if(changed, [&](const auto& key) {
    return entry.find(key.first) == nullptr || std::ranges::find(usual, key) != usual.end();
  });
  return base->name + name_suffix(changed);
}

model::Model build_model(const Node& entry, const model::Model* base, const KeyValues& lead, const KeyValues& values) {
  constexpr double kCloseEnough = 0.05;
  const double parameters = lead[1];
  model::Model model = starting_model(base, lead[0]);
  model_fields().apply(values, model);
  drop_dependent_keys(entry, model);
  const bool has_shape = model.layers > 0 && model.hidden > 0;
  if (std::isnan(parameters)) {
    require_shape(entry, model);
    model::fill_defaults(model);
  } else {
    model = model::conventional_model(model, parameters);
  }
  check_model_size(entry, model);
  const double count = 1.0 * model::count_parameters(model, kNamingSeqLen);
  const bool misses = std::abs(count / parameters - 1) > (has_shape ? 1 : 2) * kCloseEnough;
  if (misses) {
    text::warn(entry.find("parameters")
                   ->located(fmt::format("{} has {} parameters, not {}{}",
                                         has_shape ? "the shape" : "the nearest shape", text::human_count(count),
                                         text::human_count(parameters), has_shape ? "; the shape wins" : "")));
  }
  model.name = name_for(entry, base, model, misses ? kUnknown : parameters);
  return model;
}

void append_models(const Node& entry, const model::Model* base, std::vector<model::Model>& models) {
  const std::vector<KeyValues> leads = read_combinations(entry, model_lead_keys());
  const std::vector<KeyValues> combinations = read_combinations(entry, model_fields().keys());
  check_axis_size(entry, models.size() + leads.size() * combinations.size());
  for (const KeyValues& lead : leads) {
    for (const KeyValues& values : combinations) models.push_back(build_model(entry, base, lead, values));
  }
}

}  // namespace

const Fields<model::Model>& model_fields() {
  static const Fields<model::Model> fields =
      Fields<model::Model>()
          .add<&model::Model::layers>(size_key("layers", 1, kMostLayers, "Transformer layers"))
          .add<&model::Model::hidden>(size_key("hidden", 1, kMostHidden, "Width of the hidden state"))
          .add<&model::Model::heads>(size_key("heads", 1, kMostHeads, "Query heads"))
          .add<&model::Model::ffn>(size_key("ffn", 1, kMostFfn, "Width of a dense MLP"))
          .add<&model::Model::kv_heads>(size_key("kv_heads", 1, kMostHeads, "Key and value heads"))
          .add<&model::Model::head_dim>(size_key("head_dim", 1, kMostHidden, "Width of a head"))
          .add<&model::Model::vocab>(size_key("vocab", 1, 1 << 22, "Vocabulary, unpadded"))
          .add<&model::Model::max_positions>(
              size_key("max_positions", 0, kMostPositions, "Longest sequence; 0: seq_len"))
          .add<&model::Model::gated_mlp>(flag_key("gated_mlp", "Whether the MLP is gated, as with SwiGLU"))
          .add<&model::Model::tied_embeddings>(
              flag_key("tied_embeddings", "Whether the output layer shares the embedding"))
          .add<&model::Model::experts>(size_key("experts", 0, kMostExperts, "Routed experts in a layer; 0: dense"))
          .add<&model::Model::top_k>(size_key("top_k", 0, kMostExperts, "Experts that a token visits"))
          .add<&model::Model::expert_ffn>(size_key("expert_ffn", 0, kMostFfn, "Width of an expert"))
          .add<&model::Model::shared_expert_ffn>(
              size_key("shared_expert_ffn", 0, kMostFfn, "Width of all shared experts"))
          .add<&model::Model::dense_layers>(size_key("dense_layers", 0, kMostLayers, "Leading layers without experts"))
          .add<&model::Model::q_lora_rank>(size_key("q_lora_rank", 0, kMostHidden, "Width of the latent query"))
          .add<&model::Model::kv_lora_rank>(
              size_key("kv_lora_rank", 0, kMostHidden, "Width of the latent key and value"))
          .add<&model::Model::rope_head_dim>(
              size_key("rope_head_dim", 0, kMostHidden, "Rotated width of a latent head"))
          .add<&model::Model::norm>(choice_key<model::Norm>("norm", "LayerNorm or RMSNorm"))
          .add<&model::Model::positions>(choice_key<model::Positions>("positions", "How positions are encoded"))
          .add<&model::Model::qkv_bias>(flag_key("qkv_bias", "Whether the QKV projection has a bias"))
          .add<&model::Model::linear_bias>(flag_key("linear_bias", "Whether the other linear layers have biases"))
          .add<&model::Model::dropout>(flag_key("dropout", "Whether training uses dropout"))
          .add<&model::Model::qk_norm>(flag_key("qk_norm", "Whether queries and keys are normalised"))
          .add<&model::Model::embedding_norm>(flag_key("embedding_norm", "Whether a norm follows the embedding"))
          .add<&model::Model::router_bias>(flag_key("router_bias", "Whether the router has a bias for each expert"))
          .add<&model::Model::norms_per_layer>(
              size_key("norms_per_layer", 1, 8, "Norms of the hidden state in a layer"))
          .add<&model::Model::sliding_window>(
              size_key("sliding_window", 0, kMostPositions, "Keys that a query sees; 0: all"));
  return fields;
}

const std::vector<Key>& model_lead_keys() {
  static const std::vector<Key> keys{choice_key<model::Family>("family", "Sets the defaults of the traits"),
                                     {"parameters", Measure::count, 1e4, 1e14, "Asks for a usual shape of that size"}};
  return keys;
}

std::vector<std::string> model_key_names() {
  return key_names(model_fields().keys(), key_names(model_lead_keys(), {"name", "base"}));
}

std::vector<model::Model> read_model_entry(const Node& entry) {
  if (!entry.is_map()) return {named_model(entry)};
  entry.check_keys(model_key_names());
  std::vector<model::Model> models;
  if (const Node* bases = entry.find("base")) {
    for (const Node* name : bases->entries()) {
      const model::Model base = named_model(*name);
      append_models(entry, &base, models);
    }
  } else {
    append_models(entry, nullptr, models);
  }
  return models;
}

std::vector<model::Model> read_models(const Node& section) {
  std::vector<model::Model> models;
  for (const Node* entry : section.entries()) {
    for (model::Model& model : read_model_entry(*entry)) models.push_back(std::move(model));
    check_axis_size(section, models.size());
  }
  name_entries(models, described_model);
  return models;
}

KeyTexts described_model(const model::Model& model) {
  KeyTexts keys{{"family", std::string(name_of(model.family))}};
  model_fields().write(model, keys);
  return keys;
}

std::string model_text(const model::Model& model) {
  KeyTexts keys{{"name", yaml_word(model.name)}, {"family", std::string(name_of(model.family))}};
  const model::Model traits = model::model_of_family(model.family);
  model_fields().write(model, keys, &traits);
  return flow_map(keys);
}

}  // namespace ranksweep::spec
