#include "io/spec/import/config_reader.hpp"

#include <fmt/core.h>

#include "core/model/model_keys.hpp"
#include "io/spec/key.hpp"
#include "io/text/text.hpp"

namespace ranksweep::spec {
namespace {

constexpr std::pair<std::string_view, model::Mixer> kMixerNames[] = {
    {"full_attention", model::Mixer::full_attention},
    {"sliding_attention", model::Mixer::sliding_attention},
    {"chunked_attention", model::Mixer::chunked_attention},
    {"deepseek_sparse_attention", model::Mixer::sparse_attention},
    {"linear_attention", model::Mixer::linear_attention},
};

// The shortest start of the list that gives all of it when it is repeated.
template <typename Enum>
std::string period_of(const std::vector<Enum>& kinds) {
  std::ptrdiff_t period = 1;
  while (!std::equal(kinds.begin() + period, kinds.end(), kinds.begin())) ++period;
  std::string words;
  for (std::ptrdiff_t layer = 0; layer < period; ++layer) words += fmt::format("{} ", name_of(kinds[layer]));
  return words;
}

}  // namespace

ConfigReader::ConfigReader(const Node& config, std::string type)
    : config_(config), type_(std::move(type)), defaults_{.origin = config.origin}, entry_{.origin = config.origin} {
  for (const std::string& pair : text::split(config_defaults(type_), ' ')) {
    const std::size_t equals = pair.find('=');
    if (equals != std::string::npos) defaults_.set(pair.substr(0, equals), pair.substr(equals + 1));
  }
}

const Node* ConfigReader::given(ConfigNames names) const {
  bool is_null = false;
  for (const std::string_view name : names) {
    const Node* node = config_.find(name);
    if (node != nullptr && !node->is_null()) return node;
    is_null = is_null || node != nullptr;
  }
  return is_null ? nullptr : defaults_.find(*names.begin());
}

const Node& ConfigReader::needed(ConfigNames names) const {
  const Node* node = given(names);
  if (node == nullptr) config_.fail(fmt::format("a {} config needs '{}'", type_, *names.begin()));
  return *node;
}

bool ConfigReader::flag(std::string_view name, bool otherwise) const {
  const Node* node = given({name});
  return node == nullptr ? otherwise : read_value(*node, key_of_type<bool>({.name = name})) != 0;
}

double ConfigReader::number(ConfigNames names, double otherwise) const {
  const Node* node = given(names);
  return node == nullptr ? otherwise : read_value(*node, {"", Measure::real, 0, 1e9});
}

int ConfigReader::count(ConfigNames names, int otherwise) const {
  const Node* node = given(names);
  return node == nullptr ? otherwise : static_cast<int>(read_value(*node, {"", Measure::whole, 1, 1e9}));
}

int ConfigReader::layers() const {
  return static_cast<int>(read_value(*entry_.find("layers"), {"", Measure::whole, 1, model::kMostLayers}));
}

const std::vector<Node>* ConfigReader::per_layer(std::string_view name) const {
  const Node* list = given({name});
  if (list == nullptr) return nullptr;
  if (!list->is_list() || std::ssize(list->items) < layers())
    list->fail(fmt::format("give a list with an entry for each of the {} layers", layers()));
  return &list->items;
}

void ConfigReader::refuse_unless(bool supported, std::string_view name) const {
  if (supported) return;
  const Node* node = given({name});
  (node != nullptr ? *node : config_)
      .fail(fmt::format("{} with this '{}' is not modelled; give the model's shape in the spec", type_, name));
}

void ConfigReader::copy(std::string_view key, ConfigNames names) {
  if (const Node* node = given(names)) entry_.set(key, scalar_node(node->scalar("a number"), node->origin));
}

void ConfigReader::require(std::string_view key, ConfigNames names) {
  needed(names);
  copy(key, names);
}

void ConfigReader::set(std::string_view key, double value) { entry_.set(key, fmt::format("{}", value)); }

model::Mixer ConfigReader::mixer_named(const Node& name, std::string_view list) const {
  const auto* known = std::ranges::find(kMixerNames, name.text, &std::pair<std::string_view, model::Mixer>::first);
  refuse_unless(known != std::end(kMixerNames) && std::ranges::count(allowed_, known->second) > 0, list);
  return known->second;
}

void ConfigReader::set_mixers(const std::function<model::Mixer(int)>& of_layer, std::string_view list) {
  has_mixers_ = true;
  const std::vector<Node>* listed = list.empty() ? nullptr : per_layer(list);
  std::vector<model::Mixer> mixers(layers());
  for (int layer = 0; layer < std::ssize(mixers); ++layer)
    mixers[layer] = listed != nullptr ? mixer_named((*listed)[layer], list) : of_layer(layer);
  const std::ptrdiff_t sliding = std::ranges::count(mixers, model::Mixer::sliding_attention);
  if (sliding > 0) require("sliding_window", {"sliding_window"});
  const std::ptrdiff_t implied = sliding > 0 ? sliding : std::ranges::count(mixers, model::Mixer::full_attention);
  if (implied < std::ssize(mixers)) entry_.set("layer_types", period_of(mixers));
}

void ConfigReader::set_feed_forwards(const std::function<model::FeedForward(int)>& of_layer) {
  std::vector<model::FeedForward> kinds(layers());
  for (int layer = 0; layer < std::ssize(kinds); ++layer) kinds[layer] = of_layer(layer);
  const auto first_experts = std::ranges::find(kinds, model::FeedForward::experts);
  const std::ptrdiff_t dense = first_experts - kinds.begin();
  const bool leads = std::count(kinds.begin(), first_experts, model::FeedForward::mlp) == dense &&
                     std::count(first_experts, kinds.end(), model::FeedForward::experts) == kinds.end() - first_experts;
  if (first_experts == kinds.end()) entry_.set("experts", "0");
  if (!leads) {
    entry_.set("ffn_types", period_of(kinds));
  } else if (first_experts != kinds.end()) {
    set("dense_layers", static_cast<double>(dense));
  }
}

const Node& ConfigReader::finish() {
  if (!has_mixers_) set_mixers([](int /*layer*/) { return model::Mixer::full_attention; });
  return entry_;
}

}  // namespace ranksweep::spec
