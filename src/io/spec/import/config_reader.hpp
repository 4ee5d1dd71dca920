// Builds a model's entry of a spec from the keys of a Hugging Face config.
#pragma once

#include <functional>
#include <initializer_list>
#include <span>

#include "core/model/model.hpp"
#include "io/spec/node.hpp"

namespace ranksweep::spec {

// Other spellings of one key. The first is the usual one.
using ConfigNames = std::initializer_list<std::string_view>;

class ConfigReader {
 public:
  ConfigReader(const Node& config, std::string type);

  // The first of the names that has a value. A key that is given as null has none, and takes no default.
  const Node* given(ConfigNames names) const;
  const Node& needed(ConfigNames names) const;
  bool flag(std::string_view name, bool otherwise) const;
  double number(ConfigNames names, double otherwise) const;
  // A whole number above 0.
  int count(ConfigNames names, int otherwise) const;
  int layers() const;
  // Null when it is not given. It is refused unless it has an entry for each layer.
  const std::vector<Node>* per_layer(std::string_view name) const;
  void refuse_unless(bool supported, std::string_view name) const;

  void copy(std::string_view key, ConfigNames names);
  void require(std::string_view key, ConfigNames names);
  void set(std::string_view key, double value);
  void set_word(std::string_view key, const char* word) { entry_.set(key, word); }
  // Both take a layer's number, from 0. A config's own list of layers' types wins over the first.
  void set_mixers(const std::function<model::Mixer(int)>& of_layer, std::string_view list = "layer_types");
  void set_feed_forwards(const std::function<model::FeedForward(int)>& of_layer);
  // The mixers beyond full and sliding attention that the type has the sizes for.
  void allow(model::Mixer mixer) { allowed_.push_back(mixer); }

  const Node& finish();

 private:
  model::Mixer mixer_named(const Node& name, std::string_view list) const;

  const Node& config_;
  std::string type_;
  Node defaults_;
  Node entry_;
  std::vector<model::Mixer> allowed_{model::Mixer::full_attention, model::Mixer::sliding_attention};
  bool has_mixers_ = false;
};

struct ConfigType {
  std::string_view name;  // its `model_type`
  void (*read)(ConfigReader& config);
};

// By name.
std::span<const ConfigType> config_types();

// As "head_dim=128 num_key_value_heads=8".
std::string_view config_defaults(std::string_view type);

}  // namespace ranksweep::spec
