#include "core/training/legality.hpp"

#include <numeric>

#include "core/base/invariant.hpp"
#include "core/model/layer_pattern.hpp"
#include "core/parallel/training_keys.hpp"

namespace ranksweep::training {
namespace {

constexpr Rule kExpertsCoverTopK{"experts_cover_top_k",
                                 "top_k must not exceed experts, and dense_layers must be below layers",
                                 "top_k experts dense_layers layers"};
constexpr Rule kFewKindsOfLayer{
    "few_kinds_of_layer", "layer_types and ffn_types may make at most 6 kinds of layer, or 5 with mtp_layers", ""};
static_assert(model::kMostLayerKinds == 6);
constexpr Rule kLayerHasABlock{"layer_has_a_block", "no layer may be none in both layer_types and ffn_types",
                               "layer_types ffn_types"};
constexpr Rule kGroupsCoverTopGroups{"groups_cover_top_groups",
                                     "expert_groups must divide experts, and top_groups must not exceed it",
                                     "expert_groups experts top_groups"};

// A key's value, or one of the few other figures that rules name.
std::string figure(std::string_view name, const parallel::Setting& setting, const parallel::Layout& layout) {
  if (const auto* key = find_key(parallel::layout_keys(), name)) return cell_text(*key, key->get(layout));
  if (const auto* key = find_key(layers::model_keys(), name)) return cell_text(*key, key->get(*setting.model));
  if (const auto* key = find_key(parallel::training_keys(), name)) return cell_text(*key, key->get(*setting.training));
  const std::vector<int>& split = layout.split.layers;
  if (name == "cluster") return setting.cluster->name;
  if (name == "gpus") return std::to_string(setting.cluster->gpus());
  if (name == "stage_gpus") return std::to_string(setting.cluster->gpus() / layout.pp);
  if (name == "parts") return std::to_string(layout.pipeline_layout.chunk_layers.size());
  if (name == "entries") return std::to_string(split.size());
  if (name == "sum") return std::to_string(std::accumulate(split.begin(), split.end(), std::int64_t{0}));
  broken_invariant("a rule names a figure that does not exist");
}

}  // namespace

Legality::Legality(const parallel::Setting& setting) : setting_(setting) {
  const model::LayerPattern pattern(*setting.model);
  const auto add = [&](const layers::BlockKind& block) {
    if (std::ranges::count(blocks_, &block) == 0) blocks_.push_back(&block);
  };
  for (const model::LayerKind kind : pattern.kinds()) add(layers::block_kind(kind.mixer));
  for (const model::LayerKind kind : pattern.kinds()) add(layers::block_kind(kind.feed_forward));
  setting_rule_ = check_setting(pattern);
}

const Rule* Legality::check_setting(const model::LayerPattern& pattern) const {
  const model::Model& model = *setting_.model;
  if (pattern.has_too_many_kinds()) return &kFewKindsOfLayer;
  constexpr model::LayerKind kEmpty{model::Mixer::none, model::FeedForward::none};
  if (std::ranges::count(pattern.kinds(), kEmpty) > 0) return &kLayerHasABlock;
  for (const layers::BlockKind* block : blocks_) {
    if (const Rule* broken = block->check_shape == nullptr ? nullptr : block->check_shape(model)) return broken;
  }
  if (model.has_experts() && (model.top_k > model.experts || model.dense_layers >= model.layers))
    return &kExpertsCoverTopK;
  if (model.expert_groups > 0 && (model.experts % model.expert_groups != 0 || model.top_groups > model.expert_groups))
    return &kGroupsCoverTopGroups;
  return parallel::check_training(*setting_.training, *setting_.cluster);
}

const Rule* Legality::check(const parallel::Grid& grid) const {
  if (setting_rule_ != nullptr) return setting_rule_;
  if (const Rule* broken = parallel::check_degrees(setting_, grid)) return broken;
  for (const layers::BlockKind* block : blocks_) {
    if (const Rule* broken = block->check_tp == nullptr ? nullptr : block->check_tp(*setting_.model, grid.tp))
      return broken;
  }
  return parallel::check_groups(setting_, grid);
}

const Rule* Legality::check(const parallel::LayerFacts& facts, const parallel::LayerOptions& options) const {
  if (const Rule* broken = parallel::check_options(setting_, facts, options)) return broken;
  for (const layers::BlockKind* block : blocks_) {
    if (block->check_layer_options == nullptr) continue;
    if (const Rule* broken = block->check_layer_options(*setting_.model, facts, options)) return broken;
  }
  return nullptr;
}

const Rule* Legality::check_whole(const parallel::Layout& layout) const {
  if (const Rule* broken = check(layout)) return broken;
  if (const Rule* broken = parallel::check_batch(setting_, layout)) return broken;
  if (const Rule* broken = check(parallel::PipelineFacts::of(setting_, layout), layout)) return broken;
  if (const Rule* broken = check(parallel::LayerFacts::of(setting_, layout), layout)) return broken;
  return check(parallel::DataFacts::of(setting_, layout), layout);
}

void normalise_layout(const parallel::Setting& setting, parallel::Layout& layout) {
  parallel::normalise(setting, layout);
  // The batch may not be divided yet, and normalising does not ask how it would be.
  parallel::normalise(parallel::PipelineFacts{.pp = layout.pp}, layout);
  parallel::normalise(parallel::LayerFacts::of(setting, layout), layout);
  parallel::normalise(parallel::DataFacts::of(setting, layout), layout);
}

const Rule* check_layout(const parallel::Setting& setting, parallel::Layout& layout) {
  normalise_layout(setting, layout);
  return Legality(setting).check_whole(layout);
}

std::vector<std::pair<std::string_view, std::string>> rule_figures(const Rule& rule, const parallel::Setting& setting,
                                                                   const parallel::Layout& layout) {
  std::vector<std::pair<std::string_view, std::string>> figures;
  for (std::string_view names = rule.figures; !names.empty();) {
    const std::string_view name = names.substr(0, names.find(' '));
    const std::string value = figure(name, setting, layout);
    figures.emplace_back(name, value.empty() ? "none" : value);
    names.remove_prefix(std::min(names.size(), name.size() + 1));
  }
  return figures;
}

std::string explain_rule(const Rule& rule, const parallel::Setting& setting, const parallel::Layout& layout) {
  std::string figures;
  for (const auto& [name, value] : rule_figures(rule, setting, layout))
    figures += (figures.empty() ? " (here " : ", ") + std::string(name) + " " + value;
  return std::string(rule.text) + figures + (figures.empty() ? "" : ")");
}

}  // namespace ranksweep::training
