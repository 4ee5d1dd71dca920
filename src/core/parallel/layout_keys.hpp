// The layout's key table, and the rules of each group of keys. The rules are Megatron's, and those that mixed clusters
// add. `Legality` applies them all, with those of the model's layers.
#pragma once

#include "core/base/keys.hpp"
#include "core/parallel/point.hpp"

template <>
struct ranksweep::KeyType<ranksweep::parallel::Split> {
  using Split = ranksweep::parallel::Split;
  using Kind = KeyType<ranksweep::parallel::SplitKind>;

  static void describe(Key& key) {
    Kind::describe(key);
    key.choices.pop_back();  // a list has no word
    key.measure = Measure::choice_or_counts;
  }
  static KeyValue value_of(const Split& split) { return {Kind::value_of(split.kind).number, split.layers}; }
  static Split member_of(const KeyValue& value) { return {Kind::member_of(value), value.items}; }
};

namespace ranksweep::parallel {

// A sweep goes through the groups in this order, the last varying fastest.
enum class KeyGroup : std::uint8_t { grid, batch, pipeline, layer, data };

// How a key takes part in a sweep.
struct Sweeping {
  // What `auto` tries, before the rules and `offered` thin it out. Without it, every value of the key's type or range.
  // For a set, these are its bits.
  std::vector<int> (*automatic)(const Setting& setting) = nullptr;
  // Whether the stack, as it is shipped, can launch the layout's value. Without it, all can. A value that is not
  // offered is legal, but `auto` leaves it out. Of the grid, an option's key may read only what its group's facts hold.
  bool (*offered)(const Setting& setting, const Layout& layout) = nullptr;
  // The rule of the stack that a value breaks, though the stack has the feature. See launch_rules.hpp.
  std::string_view (*launch_rule)(const Setting& setting, const Layout& layout) = nullptr;
  // Whether `auto` tries an offered value here. Without it, it does. It may read the same.
  bool (*worth_trying)(const Setting& setting, const Layout& layout) = nullptr;
  // In its group, a key of lower nesting varies more slowly. Equal ones go in the table's order.
  int nesting = 0;
};

struct LayoutKey : Field<Layout>, Sweeping {
  KeyGroup group = KeyGroup::grid;

  bool is_offered(const Setting& setting, const Layout& layout) const {
    return offered == nullptr || offered(setting, layout);
  }
  std::string_view broken_launch_rule(const Setting& setting, const Layout& layout) const {
    return launch_rule == nullptr ? "" : launch_rule(setting, layout);
  }
  bool is_spanned(const Setting& setting, const Layout& layout) const {
    return is_offered(setting, layout) && broken_launch_rule(setting, layout).empty() &&
           (worth_trying == nullptr || worth_trying(setting, layout));
  }
  std::vector<KeyValue> automatic_values(const Setting& setting) const;
};

const std::vector<LayoutKey>& layout_keys();

// Each `normalise` resets the keys that have no effect, such as sequence parallelism at tp 1, and each check takes
// normalised keys. A group of options sees only a few facts about the grid, so grids with equal facts share its legal
// combinations, and a sweep can count its points as a product.

// It also fills `dp` and `etp`.
void normalise(const Setting& setting, Grid& grid);
// These two come before and after the layers' own rules on `tp`.
const Rule* check_degrees(const Setting& setting, const Grid& grid);
const Rule* check_groups(const Setting& setting, const Grid& grid);
const Rule* check_batch(const Setting& setting, const Grid& grid);
extern const Rule kTpDividesFfn;

struct PipelineFacts {
  int pp = 1;
  bool fills_rounds = false;  // each replica can have a multiple of pp microbatches
  bool fills_pairs = false;   // or of two
  bool ep_overlap = false;

  static PipelineFacts of(const Setting& setting, const Grid& grid);
  bool operator==(const PipelineFacts&) const = default;
};
void normalise(const PipelineFacts& facts, PipelineOptions& options);
const Rule* check_options(const Setting& setting, const PipelineFacts& facts, const PipelineOptions& options);

struct LayerFacts {
  int tp = 1;
  int cp = 1;
  bool dispatches = false;  // tokens travel to their experts
  bool has_ep = false;
  bool fills_nodes = false;  // an expert group lies in a node of 8, or takes whole ones
  bool ep_overlap = false;

  static LayerFacts of(const Setting& setting, const Grid& grid);
  bool operator==(const LayerFacts&) const = default;
};
void normalise(const LayerFacts& facts, LayerOptions& options);
const Rule* check_options(const Setting& setting, const LayerFacts& facts, const LayerOptions& options);

struct DataFacts {
  bool has_pipeline = false;
  int dp = 1;
  int expert_dp = 1;      // `dp` in a model without experts
  int replica_width = 1;  // tp x cp
  Placement placement = Placement::stages;

  static DataFacts of(const Setting& setting, const Grid& grid);
  bool operator==(const DataFacts&) const = default;
};
void normalise(const DataFacts& facts, DataOptions& options);
const Rule* check_options(const Setting& setting, const DataFacts& facts, const DataOptions& options);

// For the files that hold each group's rows.
std::vector<LayoutKey> grid_keys();
std::vector<LayoutKey> pipeline_keys();
std::vector<LayoutKey> layer_keys();
std::vector<LayoutKey> data_keys();

// For a key that `auto` leaves at its default of 0.
inline std::vector<int> only_zero(const Setting& /*setting*/) { return {0}; }

template <auto Member>
LayoutKey layout_key(KeyGroup group, const Key& key, const Sweeping& sweeping = {}) {
  return {field<Layout, Member>(key), sweeping, group};
}

}  // namespace ranksweep::parallel
