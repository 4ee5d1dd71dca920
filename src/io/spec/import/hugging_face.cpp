#include "io/spec/import/hugging_face.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include "io/spec/import/config_reader.hpp"
#include "io/spec/model_section.hpp"
#include "io/tables/cell_text.hpp"
#include "io/text/errors.hpp"
#include "io/text/text.hpp"
#include "io/text/text_file.hpp"

namespace ranksweep::spec {
namespace {

using NamedText = std::pair<std::string_view, std::string_view>;

// Types that are read as another, and multimodal ones with the type of their `text_config` if it names none.
constexpr NamedText kTypeAliases[] = {{"kimi_k2", "deepseek_v3"}, {"kimi_k25", "deepseek_v3"}, {"mistral3", "mistral"}};

constexpr NamedText kUnmodelledTypes[] = {
    {"deepseek_v4", "its compressed attention and its several residual streams are"},
    {"jamba", "its Mamba-1 layers are"},
};

const ConfigType& type_named(const Node& name) {
  const auto* alias = std::ranges::find(kTypeAliases, name.scalar("an architecture's name"), &NamedText::first);
  const std::string wanted(alias == std::end(kTypeAliases) ? std::string_view(name.text) : alias->second);
  std::vector<std::string> known;
  for (const ConfigType& type : config_types()) {
    if (type.name == wanted || type.name == wanted + "_text") return type;
    known.emplace_back(type.name);
  }
  const std::string quoted = tables::quoted_excerpt(name.text);
  if (const auto* reason = std::ranges::find(kUnmodelledTypes, wanted, &NamedText::first);
      reason != std::end(kUnmodelledTypes)) {
    name.fail(fmt::format("the architecture {} cannot be described: {} not modelled. Give a similar shape in the spec",
                          quoted, reason->second));
  }
  name.fail(
      fmt::format("the architecture {} is not understood; give the model's shape in the spec. Those understood are {}",
                  quoted, text::joined(known)));
}

// The language model of a multimodal config. Whether its tables are tied is the whole model's to say.
Node text_part(const Node& config, const Node& part) {
  Node inner = part;
  if (inner.find("model_type") == nullptr) inner.set("model_type", *config.find("model_type"));
  if (const Node* tied = config.find("tie_word_embeddings"); tied != nullptr && !tied->is_null())
    inner.set("tie_word_embeddings", *tied);
  return inner;
}

// A part of a config holds only what differs from its type's defaults, but a whole one that lacks its depth is no
// real model's.
void require_depth(const Node& config, const std::string& type) {
  const auto has = [&](std::string_view key) { return config.find(key) != nullptr; };
  if (has("num_hidden_layers") || has("n_layer") || has("layers_block_type") || has("hybrid_override_pattern")) return;
  config.fail(fmt::format("a {} config needs 'num_hidden_layers'", type));
}

// JSON writes an emoji as two escapes, which YAML refuses. No key that matters holds one.
std::string without_surrogates(std::string json) {
  for (std::size_t at = 0; (at = json.find("\\u", at)) != std::string::npos; at += 2) {
    const std::string digits = text::lower_case(json.substr(at + 2, 4));
    if (digits.size() == 4 && digits >= "d800" && digits <= "dfff") json.replace(at + 2, 4, "fffd");
  }
  return json;
}

}  // namespace

model::Model model_of_config(const Node& config) {
  const Node* type = config.find("model_type");
  if (type == nullptr) config.fail("this is no Hugging Face config, since it has no 'model_type'");
  const Node* part = config.find("text_config");
  const bool is_multimodal = part != nullptr && part->is_map();
  const Node language = is_multimodal ? text_part(config, *part) : config;
  const ConfigType& known = type_named(*language.find("model_type"));
  if (!is_multimodal) require_depth(config, type->text);

  ConfigReader reader(language, std::string(known.name));
  known.read(reader);
  model::Model model = read_model_entry(reader.finish()).front();
  model.name = text::printable(type->scalar("an architecture's name")) + model.name.substr(model.name.find('-'));
  if (is_multimodal)
    text::warn(part->located("only this language model is costed; the vision and audio parts are left out"));
  return model;
}

model::Model read_hugging_face(const Node& path) {
  std::string file = path.path();
  struct stat status{};
  if (stat(file.c_str(), &status) != 0) {
    path.fail(fmt::format("there is no file '{}'; give the path of a config.json, or a name from 'ranksweep models'",
                          text::printable(file)));
  }
  if (S_ISDIR(status.st_mode)) file += "/config.json";
  model::Model model =
      model_of_config(parse_yaml(without_surrogates(text::read_text_file(file, kMostSpecBytes)), origin_of_file(file)));
  const std::string name = file.substr(file.rfind('/') + 1);
  const std::string stem = text::printable(text::trimmed(name.substr(0, name.rfind('.'))));
  if (stem != "config" && !stem.empty()) model.name = stem;
  return model;
}

}  // namespace ranksweep::spec
