#include "analysis/web/engine/request.hpp"

#include <cstdlib>
#include <map>

#include "core/model/parameters.hpp"

namespace ranksweep::web {
namespace {

// Each input is in range, but these bound what they make together. A spec is refused beyond them too.
constexpr int kWidestAttention = 1 << 20;
constexpr std::int64_t kLargestModel = 1'000'000'000'000'000;
constexpr int kLargestCluster = 1 << 20;

// Each key is taken once, so that what is left at the end was not understood.
class RequestKeys {
 public:
  explicit RequestKeys(std::string_view text) {
    while (!text.empty()) {
      const std::string_view line = text.substr(0, text.find('\n'));
      text.remove_prefix(std::min(text.size(), line.size() + 1));
      const std::size_t equals = std::min(line.find('='), line.size());
      values_[std::string(line.substr(0, equals))] = line.substr(std::min(equals + 1, line.size()));
    }
  }

  void enter(const std::string& section) { prefix_ = section + '.'; }
  bool has(std::string_view key) const { return values_.contains(prefix_ + std::string(key)); }
  std::string unread() const { return values_.empty() ? "" : values_.begin()->first; }

  // Leaves `value` as it is when the key is absent.
  template <typename T>
  void take(std::string_view key, T& value) {
    const auto entry = values_.extract(prefix_ + std::string(key));
    if (entry.empty()) return;
    const double number = std::strtod(entry.mapped().c_str(), nullptr);
    if constexpr (std::is_same_v<T, std::string>) {
      value = entry.mapped();
    } else if constexpr (std::is_same_v<T, parallel::Split>) {
      value.kind = static_cast<parallel::SplitKind>(static_cast<int>(number));
    } else if constexpr (std::is_enum_v<T>) {
      value = static_cast<T>(static_cast<int>(number));
    } else {
      value = static_cast<T>(number);
    }
  }

 private:
  std::map<std::string, std::string> values_;
  std::string prefix_;
};

// Takes the members of `owner` that `keys` names, with spaces between, in the same order.
template <typename... Members>
void take_members(RequestKeys& request, std::string_view keys, Members&... members) {
  const auto next = [&] {
    const std::string_view key = keys.substr(0, keys.find(' '));
    keys.remove_prefix(std::min(keys.size(), key.size() + 1));
    return key;
  };
  (request.take(next(), members), ...);
}

std::string take_model(RequestKeys& keys, model::Model& model) {
  keys.enter("model");
  double parameters = 0;
  take_members(keys, "family parameters", model.family, parameters);
  model = model::model_of_family(model.family);
  take_members(keys, "layers hidden heads ffn kv_heads head_dim vocab max_positions", model.layers, model.hidden,
               model.heads, model.ffn, model.kv_heads, model.head_dim, model.vocab, model.max_positions);
  take_members(keys, "experts top_k expert_ffn shared_expert_ffn dense_layers router_bias", model.experts, model.top_k,
               model.expert_ffn, model.shared_expert_ffn, model.dense_layers, model.router_bias);
  take_members(keys, "q_lora_rank kv_lora_rank rope_head_dim sliding_window", model.q_lora_rank, model.kv_lora_rank,
               model.rope_head_dim, model.sliding_window);
  take_members(keys, "gated_mlp tied_embeddings positions qkv_bias linear_bias dropout", model.gated_mlp,
               model.tied_embeddings, model.positions, model.qkv_bias, model.linear_bias, model.dropout);
  take_members(keys, "norm qk_norm embedding_norm norms_per_layer", model.norm, model.qk_norm, model.embedding_norm,
               model.norms_per_layer);
  if (parameters > 0) {
    model = model::conventional_model(model, parameters);
  } else if (model.layers == 0 || model.hidden == 0 || model.heads == 0) {
    return "Give the model's parameters, or its layers, hidden size and heads.";
  }
  model::fill_defaults(model);
  if (std::int64_t{std::max(model.heads, model.kv_heads)} * model.key_dim() > kWidestAttention ||
      model::count_parameters(model, 1) > kLargestModel) {
    return "The model is too large to estimate.";
  }
  return "";
}

void take_pool(RequestKeys& keys, hardware::Pool& pool) {
  hardware::Device& device = pool.device;
  take_members(keys, "gpus gpus_per_node network link_domain oversubscription gpus_per_leaf price", pool.gpus,
               pool.gpus_per_node, pool.network, pool.link_domain, pool.oversubscription, pool.gpus_per_leaf,
               pool.price);
  take_members(keys, "name architecture cores power", device.name, device.architecture, device.cores, device.power);
  take_members(keys, "memory usable_memory memory_bandwidth link link_kind link_peers", device.memory,
               device.usable_memory, device.memory_bandwidth, device.link, device.link_kind, device.link_peers);
  for (std::size_t dtype = 0; dtype < kCountOf<hardware::Dtype>; ++dtype)
    keys.take(names_of(hardware::Dtype{})[dtype], device.peak[dtype]);
  for (const auto& constant : hardware::device_constants()) keys.take(constant.name, device.profile.*constant.member);
}

std::string take_cluster(RequestKeys& keys, hardware::Cluster& cluster) {
  for (keys.enter("pool0"); keys.has("gpus"); keys.enter("pool" + std::to_string(cluster.pools.size()))) {
    hardware::Pool& pool = cluster.pools.emplace_back();
    take_pool(keys, pool);
    cluster.name += (cluster.name.empty() ? "" : " + ") + std::to_string(pool.gpus) + " x " + pool.device.name;
    if (pool.domain_size() % pool.gpus_per_node != 0 && pool.gpus_per_node % pool.domain_size() != 0) {
      return "The link of " + pool.device.name + " joins " + std::to_string(pool.link_domain) +
             " GPUs; give its nodes a divisor or a multiple of that.";
    }
  }
  if (cluster.pools.empty()) return "The cluster needs a pool.";
  return cluster.gpus() > kLargestCluster ? "A cluster may have at most " + std::to_string(kLargestCluster) + " GPUs."
                                          : "";
}

void take_training(RequestKeys& keys, parallel::Training& training) {
  keys.enter("training");
  take_members(keys, "seq_len global_batch dtype stack flash_attention tokens", training.seq_len, training.global_batch,
               training.dtype, training.stack, training.flash_attention, training.tokens);
  training.grad_dtype = hardware::default_grad_dtype(training.stack, training.dtype);
  for (const auto& constant : hardware::stack_constants()) keys.take(constant.name, training.profile.*constant.member);
}

}  // namespace

AnalyzerRequest read_analyzer_request(std::string_view text) {
  RequestKeys keys(text);
  AnalyzerRequest request;
  parallel::Point& point = request.point;
  request.problem = take_model(keys, point.model);
  if (request.problem.empty()) request.problem = take_cluster(keys, point.cluster);
  if (!request.problem.empty()) return request;
  take_training(keys, point.training);
  keys.enter("search");
  keys.take("headroom", request.headroom);
  keys.enter("layout");
  parallel::visit_layout_keys([&](const char* key, const char* /*meaning*/, auto& value) { keys.take(key, value); },
                              point.layout);
  if (!keys.unread().empty()) request.problem = "The analyzer does not know the key " + keys.unread() + ".";
  return request;
}

}  // namespace ranksweep::web
