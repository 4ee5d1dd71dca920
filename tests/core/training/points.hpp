// Seeded random points. They follow from the key tables, so a new flag, choice or layout key is tried at once.
#pragma once

#include <random>
#include <string>
#include <tuple>

#include "core/parallel/training_keys.hpp"
#include "core/samples.hpp"
#include "core/training/legality.hpp"

namespace ranksweep::test {

// The keys that differ from their defaults.
template <typename Row, typename Owner>
std::string describe_keys(const std::vector<Row>& table, const Owner& owner) {
  const Owner usual{};
  const KeyValues values = key_values(table, owner, &usual);
  std::string text;
  for (std::size_t index = 0; index < table.size(); ++index) {
    if (values[index].is_given())
      text += " " + std::string(table[index].name) + " " + cell_text(table[index], values[index]);
  }
  return text;
}

inline std::string describe(const parallel::Point& point) {
  std::string pools;
  for (const hardware::Pool& pool : point.cluster.pools) pools += " pool " + std::to_string(pool.gpus);
  return describe_keys(layers::model_keys(), point.model) + pools +
         describe_keys(parallel::training_keys(), point.training) +
         describe_keys(parallel::layout_keys(), point.layout);
}

class RandomPoints {
 public:
  explicit RandomPoints(unsigned seed) : random_(seed) {}

  template <typename T>
  T pick(std::initializer_list<T> values) {
    return values.begin()[random_() % values.size()];
  }
  template <typename Enum>
  Enum any() {
    return static_cast<Enum>(random_() % kCountOf<Enum>);
  }
  bool one_in(unsigned odds) { return random_() % odds == 0; }

  // A legal one.
  parallel::Point next() {
    for (;;) {
      parallel::Point point{model(), cluster(), training()};
      point.layout = layout(point.setting());
      if (training::check_layout(point.setting(), point.layout) == nullptr) return point;
    }
  }

  model::Model model() {
    // In braces, so that every compiler draws in the same order.
    const std::tuple shape{any<model::Family>(), pick({8, 14, 16, 24, 30, 32, 48}), pick({1024, 2048, 4096, 8192}),
                           pick({16, 32})};
    model::Model made = std::apply(model_of, shape);
    made.kv_heads = pick({2, 8, made.heads});
    made.sliding_window = pick({0, 512});
    if (one_in(4)) {
      made.experts = pick({8, 64});
      made.dense_layers = pick({0, 1, 3});
      made.shared_expert_ffn = pick({0, 1024});
      made.expert_ffn = pick({1024, 4096});
      if (one_in(3)) std::tie(made.q_lora_rank, made.kv_lora_rank, made.rope_head_dim) = std::tuple(768, 256, 32);
      model::fill_defaults(made);
    }
    if (one_in(6)) made.mtp_layers = pick({1, 2});
    vary_choices(layers::model_keys(), made);
    if (one_in(2)) {  // Most models have like layers, and the search has bounds of its own for those.
      made.layer_types.clear();
      made.ffn_types.clear();
    }
    if (!made.layer_types.empty()) made.sliding_window = made.attention_chunk = made.index_top_k = 512;
    return made;
  }

  hardware::Cluster cluster() {
    const int gpus = pick({4, 8, 16, 24, 64});
    hardware::Cluster made{"cluster", {pool_of(gpus, pick({1.0, 3.0}))}};
    if (one_in(4)) made.pools.push_back(pool_of(made.pools[0].gpus * pick({1, 1, 3}), 2, 40));
    for (hardware::Pool& pool : made.pools) {
      pool.network = pick({6.25e9, 25e9, 50e9});
      pool.gpus_per_node = pick({4, 8, 8});
      pool.oversubscription = pick({1.0, 1.0, 4.0});
      pool.host_link = pick({16e9, 200e9});
      pool.device.link_kind = any<hardware::LinkKind>();
    }
    return made;
  }

  parallel::Training training() {
    parallel::Training made{{.seq_len = pick({1024, 2048, 8192})}, pick({16, 48, 64, 192, 512})};
    vary_choices(parallel::training_keys(), made);
    if (one_in(5)) made.lora_rank = pick({8, 64});
    if (one_in(5)) made.document_length = pick({300, 4096});
    return made;
  }

  // One of the key's choices, or a small one of the numbers that its `auto` tries.
  KeyValue value_of(const parallel::LayoutKey& key, const parallel::Setting& setting) {
    if (key.measure == Measure::text) return stage_layout(*setting.model);
    if (!has_order(key.measure)) return any_choice(key);
    if (key.least == 0 && key.most > 3) return {pick({0.0, 1.0, 2.0, 4.0, 8.0})};  // `auto` tries few of these
    constexpr double kMostDegree = 16;
    std::vector<KeyValue> values = key.automatic_values(setting);
    std::erase_if(values, [&](const KeyValue& value) { return value.number > (key.name == "pp" ? kMostDegree : 8); });
    return values[random_() % values.size()];
  }

 private:
  // From the default layout, each key in turn takes a random value where the rules allow it. A second round lets the
  // later keys open values to the earlier ones.
  parallel::Layout layout(const parallel::Setting& setting) {
    const auto is_legal = [&](parallel::Layout tried) { return training::check_layout(setting, tried) == nullptr; };
    parallel::Layout made;
    for (int round = 0; round < 2; ++round) {
      for (const parallel::LayoutKey& key : parallel::layout_keys()) {
        const bool is_default = key.get(made) == key.get(parallel::Layout{});
        const bool is_rare = key.name == "recompute_layers" || key.name.find("offload") != std::string_view::npos ||
                             takes_lists(key.measure);
        if (!is_default || (key.name != "pp" && !one_in(is_rare ? 6 : 2))) continue;
        parallel::Layout tried = made;
        key.set(tried, value_of(key, setting));
        if (is_legal(tried) || !is_legal(made)) made = tried;
      }
    }
    return made;
  }

  // Two, four or eight parts, of which the last but one may have only multi-token prediction.
  KeyValue stage_layout(const model::Model& model) {
    const int chunks = pick({2, 4, 8});
    const bool stands_alone = model.mtp_layers > 0 && chunks > 2 && one_in(2);
    const int filled = stands_alone ? chunks - 2 : chunks;
    parallel::StageLayout made{std::vector<int>(chunks), model.mtp_layers};
    for (int chunk = 0; chunk < filled; ++chunk) made.chunk_layers[chunk] = (model.layers + chunk) / filled;
    if (model.mtp_layers > 0) made.mtp_chunk = chunks - (stands_alone ? 2 : 1);
    return KeyType<parallel::StageLayout>::value_of(made);
  }

  KeyValue any_choice(const Key& key) {
    const auto choice = [&] { return static_cast<int>(random_() % std::max<std::size_t>(2, key.choices.size())); };
    if (key.measure != Measure::choice_list) return {1.0 * choice()};
    KeyValue list{0, std::vector<int>(pick({1, 2, 4, 6}))};
    std::ranges::generate(list.items, choice);
    return list;
  }

  template <typename Row, typename Owner>
  void vary_choices(const std::vector<Row>& table, Owner& owner) {
    for (const Row& key : table) {
      if (!has_order(key.measure) && key.measure != Measure::text && one_in(2)) key.set(owner, any_choice(key));
    }
  }

  std::mt19937 random_;
};

}  // namespace ranksweep::test
