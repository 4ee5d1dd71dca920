#include "io/spec/import/megatron_layers.hpp"

#include <fmt/core.h>

#include "core/layers/kinds.hpp"
#include "core/model/layer_pattern.hpp"
#include "core/model/model_keys.hpp"
#include "io/spec/import/hybrid_pattern.hpp"
#include "io/spec/import/megatron_flags.hpp"
#include "io/spec/units.hpp"
#include "io/text/text.hpp"

namespace ranksweep::spec {
namespace {

using model::FeedForward;
using model::Mixer;

constexpr ValueFlag kMambaFlags[] = {{"mamba-num-heads", "mamba_heads"},
                                     {"mamba-head-dim", "mamba_head_dim"},
                                     {"mamba-state-dim", "mamba_state_dim"},
                                     {"mamba-num-groups", "mamba_groups"}};
constexpr ValueFlag kLinearFlags[] = {{"linear-num-key-heads", "linear_key_heads"},
                                      {"linear-num-value-heads", "linear_value_heads"},
                                      {"linear-key-head-dim", "linear_key_head_dim"},
                                      {"linear-value-head-dim", "linear_value_head_dim"}};
constexpr ValueFlag kIndexerFlags[] = {{"dsa-indexer-n-heads", "index_heads"},
                                       {"dsa-indexer-head-dim", "index_head_dim"},
                                       {"dsa-indexer-topk", "index_top_k"}};

template <typename Picks>
std::string list_of_layers(const model::Model& model, Picks picks) {
  std::vector<std::string> entries(model.layers);
  for (int layer = 0; layer < model.layers; ++layer) entries[layer] = picks(model.kind_of(layer)) ? "1" : "0";
  return "[" + text::joined(entries, ",") + "]";
}

// A 1 for each layer that the flag picks. It is a list with an entry for each layer, or a period, of which it picks
// only the first layer or all but the last.
std::string picked_layers(ArgumentList& flags, std::string_view name, bool picks_only_the_first) {
  const Node& value = *flags.value(name);
  if (value.text.find('[') != std::string::npos) return expand_pattern(value, "01");
  const auto others = static_cast<std::size_t>(std::min(*flags.whole(name), model::kMostLayers) - 1);
  return picks_only_the_first ? '1' + std::string(others, '0') : std::string(others, '1') + '0';
}

void set_list(Node& model, std::string_view key, const std::string& picks, std::string_view picked,
              std::string_view other) {
  std::string words;
  for (const char pick : picks) words += fmt::format("{} ", pick == '1' ? picked : other);
  model.set(key, words);
}

void read_window_flags(ArgumentList& flags, Node& model) {
  const std::string left = text::split(flags.word("window-size"), ',').front();
  const double earlier_keys = parse_quantity(left.substr(left.starts_with('(') ? 1 : 0), Measure::whole).value_or(-1);
  if (earlier_keys < 0) return flags.put_back("window-size");
  model.set("sliding_window", fmt::format("{}", earlier_keys + 1));
  if (!flags.has("window-attn-skip-freq")) return;
  set_list(model, "layer_types", picked_layers(flags, "window-attn-skip-freq", false), "sliding", "full");
}

void read_attention_variant(ArgumentList& flags, Node& model) {
  const std::string variant = flags.word("experimental-attention-variant");
  if (variant == "dsa") {
    model.set("layer_types", "sparse");
    flags.has("no-rope-fusion");
    copy_flags(flags, kIndexerFlags, model);
  } else if ((variant == "gated_delta_net" || variant == "gdn") && flags.has("linear-attention-freq")) {
    const bool slides = model.find("sliding_window") != nullptr;
    if (slides) flags.put_back("window-attn-skip-freq");
    set_list(model, "layer_types", picked_layers(flags, "linear-attention-freq", false), "linear",
             slides ? "sliding" : "full");
    copy_flags(flags, kLinearFlags, model);
  } else {
    flags.put_back("experimental-attention-variant");
  }
  if (flags.word("linear-conv-kernel-dim", "4") != "4") flags.put_back("linear-conv-kernel-dim");
}

void read_expert_layers(ArgumentList& flags, Node& model) {
  if (flags.has("moe-shared-expert-gate") && model.find("shared_expert_ffn") != nullptr)
    model.set("shared_expert_gate", "true");
  const Node* frequency = flags.value("moe-layer-freq");
  if (frequency == nullptr || frequency->text == "1") return;
  const std::string picks = picked_layers(flags, "moe-layer-freq", true);
  const std::size_t dense = picks.find('1');
  if (dense != std::string::npos && picks.find('0', dense) == std::string::npos) {
    model.set("dense_layers", std::to_string(dense));
  } else {
    set_list(model, "ffn_types", picks, "experts", "mlp");
  }
}

// A bar cuts the pipeline, and each layer of multi-token prediction follows a slash.
void read_hybrid(ArgumentList& flags, const Node& pattern, Node& model) {
  std::string letters = pattern.text.substr(0, pattern.text.find('/'));
  std::erase(letters, '|');
  has_any(flags, {"spec", "is-hybrid-model"});
  if (const auto depth = std::ranges::count(pattern.text, '/'); depth > 0)
    model.set("mtp_layers", std::to_string(depth));
  std::string mixers;
  std::string feed_forwards;
  for (const char letter : letters) {
    if (std::ranges::count(kHybridLetters, letter, &HybridLetter::first) == 0)
      pattern.fail("only the layers M, G, *, - and E are modelled");
    mixers += fmt::format("{} ", name_of(hybrid_layer(letter).mixer));
    feed_forwards += fmt::format("{} ", name_of(hybrid_layer(letter).feed_forward));
  }
  model.set("layers", scalar_node(std::to_string(letters.size()), pattern.origin));
  model.set("layer_types", mixers);
  model.set("ffn_types", feed_forwards);
  if (letters.find('M') != std::string::npos) copy_flags(flags, kMambaFlags, model);
  if (letters.find('G') != std::string::npos) copy_flags(flags, kLinearFlags, model);
}

}  // namespace

std::string hybrid_pattern_of(const model::Model& model) {
  std::string pattern;
  for (int layer = 0; layer < model.layers; ++layer) {
    const auto* known = std::ranges::find(kHybridLetters, model.kind_of(layer), &HybridLetter::second);
    if (known == std::end(kHybridLetters)) return "";
    pattern += known->first;
  }
  return pattern;
}

std::vector<std::pair<std::string_view, std::string>> layer_flags(const model::Model& model) {
  const model::LayerPattern pattern(model);
  std::vector<std::pair<std::string_view, std::string>> flags;
  const auto has = [&](Mixer mixer) {
    return std::ranges::count(pattern.kinds(), mixer, &model::LayerKind::mixer) > 0;
  };
  const auto layers_with = [&](Mixer mixer) {
    return list_of_layers(model, [=](model::LayerKind kind) { return kind.mixer == mixer; });
  };
  const auto add_sizes = [&](Mixer mixer, std::span<const ValueFlag> table) {
    for (const auto& [flag, name] : table) {
      const auto& key = *find_key(layers::model_keys(), name);
      if (has(mixer) && key.get(model).number > 0) flags.emplace_back(flag, cell_text(key, key.get(model)));
    }
  };

  if (has(Mixer::sliding_attention)) {
    flags.emplace_back("window-size", fmt::format("{},0", model.sliding_window - 1));
    if (has(Mixer::full_attention)) flags.emplace_back("window-attn-skip-freq", layers_with(Mixer::sliding_attention));
  }
  if (!hybrid_pattern_of(model).empty()) {
    add_sizes(Mixer::mamba, kMambaFlags);
    add_sizes(Mixer::linear_attention, kLinearFlags);
  } else {
    if (has(Mixer::linear_attention)) {
      flags.emplace_back("experimental-attention-variant", "gated_delta_net");
      flags.emplace_back("linear-attention-freq", layers_with(Mixer::linear_attention));
      add_sizes(Mixer::linear_attention, kLinearFlags);
    } else if (has(Mixer::sparse_attention)) {
      flags.emplace_back("experimental-attention-variant", "dsa");
      flags.emplace_back("no-rope-fusion", "");
      add_sizes(Mixer::sparse_attention, kIndexerFlags);
    }
    if (model.has_experts() && !model.ffn_types.empty()) {
      flags.emplace_back("moe-layer-freq", list_of_layers(model, [](model::LayerKind kind) {
                           return kind.feed_forward == FeedForward::experts;
                         }));
    } else if (model.has_experts() && model.dense_layers > 0) {
      flags.emplace_back("moe-layer-freq",
                         fmt::format("([0]*{}+[1]*{})", model.dense_layers, model.layers - model.dense_layers));
    }
  }
  if (model.attention_gate) flags.emplace_back("attention-output-gate", "");
  if (model.attention_sinks == model::Sinks::all) flags.emplace_back("softmax-type", "learnable");
  if (model.shared_expert_gate) flags.emplace_back("moe-shared-expert-gate", "");
  return flags;
}

const Node* hybrid_pattern_flag(ArgumentList& flags) {
  const Node* pattern = flags.value("hybrid-layer-pattern");
  return pattern != nullptr ? pattern : flags.value("hybrid-override-pattern");
}

void read_layer_flags(ArgumentList& flags, Node& model) {
  if (flags.has("attention-output-gate")) model.set("attention_gate", "true");
  if (flags.word("softmax-type") == "learnable") model.set("attention_sinks", "all");
  if (model.find("experts") != nullptr) read_expert_layers(flags, model);
  if (const Node* pattern = hybrid_pattern_flag(flags)) return read_hybrid(flags, *pattern, model);
  read_window_flags(flags, model);
  read_attention_variant(flags, model);
}

}  // namespace ranksweep::spec
