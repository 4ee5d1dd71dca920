// Which layouts are legal: the rules of the layout's keys, of its schedule and of the model's layers together.
#pragma once

#include <string>
#include <vector>

#include "core/layers/kinds.hpp"
#include "core/model/layer_pattern.hpp"

namespace ranksweep::training {

// The parts of `check_layout`, for a sweep that applies each to its own keys. They take normalised keys.
class Legality {
 public:
  explicit Legality(const parallel::Setting& setting);

  // The setting's own rule first, if it breaks one. It leaves out `check_batch`.
  const Rule* check(const parallel::Grid& grid) const;
  const Rule* check(const parallel::PipelineFacts& facts, const parallel::PipelineOptions& options) const {
    return parallel::check_options(setting_, facts, options);
  }
  const Rule* check(const parallel::LayerFacts& facts, const parallel::LayerOptions& options) const;
  const Rule* check(const parallel::DataFacts& facts, const parallel::DataOptions& options) const {
    return parallel::check_options(setting_, facts, options);
  }
  // All of them, on a normalised layout.
  const Rule* check_whole(const parallel::Layout& layout) const;

 private:
  const Rule* check_setting(const model::LayerPattern& pattern) const;

  parallel::Setting setting_;
  std::vector<const layers::BlockKind*> blocks_;  // that the model has, mixers first
  const Rule* setting_rule_;
};

// Fills `dp` and `etp`, and resets the keys that have no effect.
void normalise_layout(const parallel::Setting& setting, parallel::Layout& layout);

// Normalises the layout, and returns the first rule that it breaks, or null. Only legal layouts may be estimated.
const Rule* check_layout(const parallel::Setting& setting, parallel::Layout& layout);

// The names and values that show why the rule is broken.
std::vector<std::pair<std::string_view, std::string>> rule_figures(const Rule& rule, const parallel::Setting& setting,
                                                                   const parallel::Layout& layout);
// The rule's text with the point's own figures.
std::string explain_rule(const Rule& rule, const parallel::Setting& setting, const parallel::Layout& layout);

}  // namespace ranksweep::training
