#include "core/search/columns.hpp"

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "core/layers/kinds.hpp"
#include "core/parallel/training_keys.hpp"
#include "core/search/column_list.hpp"

namespace ranksweep::search {
namespace {

// Columns that are not named here follow in the order of their declarations. Add their names when they are released.
constexpr std::string_view kReleasedOrder =
    "setting model cluster device gpus gpus_per_node link_domain network oversubscription gpus_per_leaf memory "
    "usable_memory memory_bandwidth compute link cores pool_link price family parameters active_parameters layers "
    "hidden ffn heads kv_heads head_dim vocab max_positions gated_mlp tied_embeddings experts top_k expert_ffn "
    "shared_expert_ffn dense_layers q_lora_rank kv_lora_rank rope_head_dim sliding_window norm norms_per_layer "
    "positions qkv_bias linear_bias router_bias dropout qk_norm embedding_norm seq_len global_batch dtype "
    "grad_dtype stack flash_attention tokens gpu_mtbf checkpoint_time restart_time checkpoint_interval_s goodput "
    "padded_parameters tp pp dp cp ep etp micro_batch rank_order placement vpp schedule ends_as_layers split "
    "sequence_parallel tp_overlap cp_comm moe_dispatcher recompute zero dp_overlap point fits bottleneck "
    "step_time_s tokens_per_s mfu peak_memory_gib fullest_stage memory_utilization compute_utilization "
    "local_bandwidth_utilization network_utilization time_compute_s time_local_bandwidth_s "
    "time_network_intra_node_s time_network_inter_node_s time_pipeline_bubble_s memory_weights_gib "
    "memory_gradients_gib memory_optimizer_gib memory_activations_gib memory_buffers_gib train_days gpu_hours cost "
    "cost_per_billion_tokens energy_mwh";

std::size_t released_place(std::string_view name) {
  static const auto places = [] {
    std::unordered_map<std::string_view, std::size_t> all;
    for (std::string_view rest = kReleasedOrder; !rest.empty();) {
      const std::string_view next = rest.substr(0, rest.find(' '));
      all.emplace(next, all.size());
      rest.remove_prefix(std::min(rest.size(), next.size() + 1));
    }
    return all;
  }();
  const auto found = places.find(name);
  return found == places.end() ? places.size() : found->second;
}

template <typename T>
std::int32_t place_among(std::vector<T>& distinct, const T& value) {
  const auto place = std::ranges::find(distinct, value) - distinct.begin();
  if (place == std::ssize(distinct)) distinct.push_back(value);
  return static_cast<std::int32_t>(place);
}

// `lists` are the values that occur, if the key takes lists.
template <typename Owner>
Column key_column(const Field<Owner>& key, const std::vector<KeyValue>& lists) {
  Column column{.name = std::string(key.name),
                .unit = key.measure == Measure::seconds ? "s" : "",
                .description = std::string(key.meaning)};
  if (takes_lists(key.measure)) {
    column.type = ColumnType::i32;
    for (const KeyValue& value : lists) column.categories.push_back(cell_text(key, value));
  } else if (key.measure == Measure::choice) {
    column.type = ColumnType::u8;
    column.categories = key.categories;
  } else if (key.measure == Measure::flag) {
    column.type = ColumnType::boolean;
  } else if (key.measure == Measure::whole) {
    column.type = ColumnType::i32;
  }
  return column;
}

template <typename Owner>
std::vector<KeyValue> lists_among(const Field<Owner>& key, const std::vector<Owner>& owners) {
  std::vector<KeyValue> lists;
  for (std::size_t index = 0; takes_lists(key.measure) && index < owners.size(); ++index)
    place_among(lists, key.get(owners[index]));
  return lists;
}

// Those that `auto` or the default may give, then the axis's own.
std::vector<KeyValue> lists_on_axis(const parallel::LayoutKey& key, const Sweep& sweep) {
  if (!takes_lists(key.measure)) return {};
  std::vector<KeyValue> lists = key.automatic_values(sweep.setting(0));
  const bool follows_setting = key.automatic != nullptr && sweep.layout[key].automatic;
  for (std::size_t model = 0; follows_setting && model < sweep.models.size(); ++model) {
    for (std::size_t training = 0; training < sweep.trainings.size(); ++training) {
      for (const KeyValue& value : key.automatic_values(sweep.setting(sweep.setting_number(model, 0, training))))
        place_among(lists, value);
    }
  }
  parallel::Layout layout;
  place_among(lists, key.get(layout));
  for (const KeyValue& value : sweep.layout[key].values) {
    key.set(layout, value);  // which puts a set in order
    place_among(lists, key.get(layout));
  }
  if (key.name != "split") return lists;
  for (const KeyValue& value : sweep.layout["pipeline_layout"].values) {
    layout.split = {parallel::SplitKind::layers, KeyType<parallel::StageLayout>::member_of(value).chunk_layers};
    if (!layout.split.layers.empty()) place_among(lists, key.get(layout));
  }
  return lists;
}

template <typename Owner, typename Row>
void add_later_columns(const std::vector<Row>& table, std::vector<LaterColumn>& later) {
  for (const Row& key : table) {
    if (released_place(key.name) < kFirstReleaseColumns) continue;
    const KeyValue implied = key.get(Owner{});
    later.push_back({key_column<Owner>(key, {implied}), takes_lists(key.measure) ? 0 : implied.number});
  }
}

}  // namespace

DeclaredColumns::DeclaredColumns(const Sweep& sweep) {
  std::vector<std::string> model_names;
  std::vector<std::string> cluster_names;
  std::vector<std::string> device_names;
  model_names.reserve(sweep.models.size());
  for (const model::Model& model : sweep.models) model_names.push_back(model.name);
  for (const hardware::Cluster& cluster : sweep.clusters) {
    std::string devices;
    for (const hardware::Pool& pool : cluster.pools) devices += (devices.empty() ? "" : " + ") + pool.device.name;
    cluster_names.push_back(cluster.name);
    cluster_devices.push_back(place_among(device_names, devices));
  }

  const auto declare = [&]<typename T>(std::string_view name, std::string_view unit, std::string_view meaning,
                                       const T& /*value*/) {
    list_values.emplace_back();
    if constexpr (std::is_same_v<T, TextIndex>) {
      columns.push_back(column_of<std::int32_t>(name, unit, meaning));
      columns.back().categories = name == "model" ? model_names : name == "cluster" ? cluster_names : device_names;
    } else {
      columns.push_back(column_of<T>(name, unit, meaning));
    }
  };
  const auto declare_key = [&]<typename Owner>(const Field<Owner>& key, std::vector<KeyValue> lists) {
    columns.push_back(key_column(key, lists));
    list_values.push_back(std::move(lists));
  };
  columns.reserve(2 * kFirstReleaseColumns);
  list_values.reserve(columns.capacity());
  visit_setting_columns(declare, 0, sweep.setting(0), {});
  for (const auto& key : layers::model_keys()) declare_key(key, lists_among(key, sweep.models));
  for (const auto& key : parallel::training_keys()) declare_key(key, lists_among(key, sweep.trainings));
  visit_grid_columns(declare, 0);
  for (const auto& key : parallel::layout_keys()) declare_key(key, lists_on_axis(key, sweep));
  visit_figure_columns(declare, 0, {});
  visit_run_columns(declare, {});
  visit_host_columns(declare, {});

  std::vector<std::pair<std::size_t, std::size_t>> places(columns.size());
  for (std::size_t index = 0; index < columns.size(); ++index)
    places[index] = {released_place(columns[index].name), index};
  std::ranges::sort(places);
  for (const auto& [place, index] : places) stored_order.push_back(index);
}

std::vector<Column> result_columns(const Sweep& sweep) {
  DeclaredColumns declared(sweep);
  std::vector<Column> columns;
  columns.reserve(declared.columns.size());
  for (const std::size_t index : declared.stored_order) columns.push_back(std::move(declared.columns[index]));
  return columns;
}

std::vector<LaterColumn> later_columns() {
  std::vector<LaterColumn> later;
  add_later_columns<model::Model>(layers::model_keys(), later);
  add_later_columns<parallel::Training>(parallel::training_keys(), later);
  add_later_columns<parallel::Layout>(parallel::layout_keys(), later);
  visit_host_columns([&](std::string_view name, std::string_view unit, std::string_view meaning,
                         double implied) { later.push_back({column_of<double>(name, unit, meaning), implied}); },
                     {});
  std::ranges::stable_sort(later, {}, [](const LaterColumn& each) { return released_place(each.column.name); });
  return later;
}

model::Model model_as_trained(const parallel::Setting& setting) {
  model::Model model = *setting.model;
  model.max_positions = model.position_count(setting.training->seq_len);
  return model;
}

}  // namespace ranksweep::search
