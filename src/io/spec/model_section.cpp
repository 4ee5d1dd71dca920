#include "io/spec/model_section.hpp"

#include <fmt/core.h>

#include "core/layers/parameters.hpp"
#include "core/layers/sizing.hpp"
#include "core/model/model_keys.hpp"
#include "io/spec/catalogue.hpp"
#include "io/spec/derived_keys.hpp"
#include "io/spec/entry_names.hpp"
#include "io/spec/import/hugging_face.hpp"
#include "io/tables/cell_text.hpp"
#include "io/text/errors.hpp"
#include "io/text/text.hpp"

namespace ranksweep::spec {
namespace {

constexpr int kMostAttentionWidth = 1 << 20;
constexpr double kMostParameters = 1e15;
constexpr int kNamingSeqLen = 2048;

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
      model::model_of_family(std::isnan(family) ? model::Family::gpt : KeyType<model::Family>::member_of({family}));
  if (base != nullptr) {
    const model::Model traits = model::model_of_family(base->family);
    assign_keys(layers::model_keys(), key_values(layers::model_keys(), without_defaults(*base), &traits), model);
  }
  return model;
}

// A key that depends on another is dropped where that one is given as 0, and refused where it is not given at all.
void drop_dependent_keys(const Node& entry, model::Model& model) {
  const auto& keys = layers::model_keys();
  for (const Field<model::Model>& key : keys) {
    if (key.needs.empty() || find_key(keys, key.needs)->get(model).number != 0) continue;
    const KeyValue absent = key.get(model::Model{});
    const Node* given = entry.find(key.name);
    if (key.get(model) != absent && given != nullptr && entry.find(key.needs) == nullptr) {
      given->fail(fmt::format("it has no effect without '{}'; give that too, or leave this out", key.needs));
    }
    key.set(model, absent);
  }
}

void warn_of_idle_keys(const Node& entry, const model::Model& model) {
  const model::LayerPattern pattern(model);
  for (std::size_t index = 0; index < kCountOf<model::Mixer>; ++index) {
    const auto mixer = static_cast<model::Mixer>(index);
    const auto own_keys = layers::block_kind(mixer).keys;
    if (own_keys == nullptr || std::ranges::count(pattern.kinds(), mixer, &model::LayerKind::mixer) > 0) continue;
    for (const Field<model::Model>& key : own_keys()) {
      const Node* given = entry.find(key.name);
      if (given == nullptr || key.get(model) == key.get(model::Model{})) continue;
      text::warn(given->located(fmt::format("it has no effect, since layer_types makes no layer {}", name_of(mixer))));
    }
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
  if (model.heads > model::kMostHeads || model.layers > model::kMostLayers ||
      std::int64_t{std::max(model.heads, model.kv_heads)} * model.key_dim() > kMostAttentionWidth) {
    entry.fail(fmt::format("the model is too large; use at most {} layers and {} heads, {} wide together",
                           model::kMostLayers, model::kMostHeads, text::with_commas(kMostAttentionWidth)));
  }
  if (layers::count_parameters(model, kNamingSeqLen) > static_cast<std::int64_t>(kMostParameters)) {
    entry.fail(
        fmt::format("the model has more than {} parameters; make it smaller", text::human_count(kMostParameters)));
  }
}

std::string name_for(const Node& entry, const model::Model* base, const model::Model& model, double parameters) {
  if (const Node* name = entry.find("name")) return name->label();
  if (base == nullptr) {
    const std::string size = std::isnan(parameters)
                                 ? text::human_count(1.0 * layers::count_parameters(model, kNamingSeqLen))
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
  const double parameters = lead[1].number;
  model::Model model = starting_model(base, lead[0].number);
  assign_keys(layers::model_keys(), values, model);
  drop_dependent_keys(entry, model);
  const bool has_shape = model.layers > 0 && model.hidden > 0;
  if (std::isnan(parameters)) {
    require_shape(entry, model);
    model::fill_defaults(model);
  } else {
    model = layers::conventional_model(model, parameters);
  }
  check_model_size(entry, model);
  warn_of_idle_keys(entry, model);
  const double count = 1.0 * layers::count_parameters(model, kNamingSeqLen);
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
  const std::vector<KeyValues> combinations = read_combinations(entry, keys_of(layers::model_keys()));
  check_axis_size(entry, models.size() + leads.size() * combinations.size());
  for (const KeyValues& lead : leads) {
    for (const KeyValues& values : combinations) models.push_back(build_model(entry, base, lead, values));
  }
}

}  // namespace

const std::vector<Key>& model_lead_keys() {
  static const std::vector<Key> keys{
      key_of_type<model::Family>({.name = "family", .meaning = "Sets the defaults of the traits"}),
      {"parameters", Measure::count, 1e4, 1e14, "Asks for a usual shape of that size"}};
  return keys;
}

std::vector<std::string> model_key_names() {
  return key_names(layers::model_keys(), key_names(model_lead_keys(), {"name", "base"}));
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
  write_keys(layers::model_keys(), model, keys);
  return keys;
}

std::string model_text(const model::Model& model) {
  KeyTexts keys{{"name", yaml_word(model.name)}, {"family", std::string(name_of(model.family))}};
  const model::Model traits = model::model_of_family(model.family);
  write_keys(layers::model_keys(), model, keys, &traits);
  return flow_map(keys);
}

}  // namespace ranksweep::spec
