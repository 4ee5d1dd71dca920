#include "analysis/web/engine/request.hpp"

#include <cstdlib>
#include <map>

#include "core/hardware/hardware_keys.hpp"
#include "core/layers/kinds.hpp"
#include "core/layers/parameters.hpp"
#include "core/layers/sizing.hpp"
#include "core/parallel/training_keys.hpp"
#include "io/spec/record_section.hpp"

namespace ranksweep::web {
namespace {

// Each input is in range, but these bound what they make together. A spec is refused beyond them too.
constexpr int kWidestAttention = 1 << 20;
constexpr std::int64_t kLargestModel = 1'000'000'000'000'000;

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

  // Each of these leaves its target as it is when the key is absent.
  void take(std::string_view key, std::string& text) {
    if (const auto entry = values_.extract(prefix_ + std::string(key))) text = entry.mapped();
  }
  void take(std::string_view key, double& number) {
    if (const auto entry = values_.extract(prefix_ + std::string(key)))
      number = std::strtod(entry.mapped().c_str(), nullptr);
  }

  template <typename Row, typename Owner>
  void take_all(const std::vector<Row>& table, Owner& owner) {
    for (const Row& key : table) {
      if (!has(key.name)) continue;
      KeyValue value{0};
      if (key.measure == Measure::choice_list) {
        value.items = take_list(key.name);
      } else if (key.measure == Measure::text) {
        value = take_text(key);
      } else {
        take(key.name, value.number);
      }
      key.set(owner, value);
    }
  }

  std::string problem;  // with the last text that was wrong

 private:
  KeyValue take_text(const Key& key) {
    std::string text;
    take(key.name, text);
    KeyValue value;
    const std::string_view wrong = key.form->read(text, value);
    if (!wrong.empty()) problem = std::string(key.name) + " “" + text + "” " + std::string(wrong) + ".";
    return value;
  }

  std::vector<int> take_list(std::string_view key) {
    std::string text;
    take(key, text);
    std::vector<int> items;
    for (char* next = text.data(); *next != '\0';) {
      items.push_back(static_cast<int>(std::strtol(next, &next, 10)));
      if (*next != '\0') ++next;
    }
    return items;
  }

  std::map<std::string, std::string> values_;
  std::string prefix_;
};

std::string take_model(RequestKeys& keys, model::Model& model) {
  keys.enter("model");
  KeyValue family{0};
  double parameters = 0;
  keys.take("family", family.number);
  keys.take("parameters", parameters);
  model = model::model_of_family(KeyType<model::Family>::member_of(family));
  keys.take_all(layers::model_keys(), model);
  if (parameters > 0) {
    model = layers::conventional_model(model, parameters);
  } else if (model.layers == 0 || model.hidden == 0 || model.heads == 0) {
    return "Give the model's parameters, or its layers, hidden size and heads.";
  }
  model::fill_defaults(model);
  if (std::int64_t{std::max(model.heads, model.kv_heads)} * model.key_dim() > kWidestAttention ||
      layers::count_parameters(model, 1) > kLargestModel) {
    return "The model is too large to estimate.";
  }
  return "";
}

void take_pool(RequestKeys& keys, hardware::Pool& pool) {
  hardware::Device& device = pool.device;
  double gpus = 0;
  keys.take("gpus", gpus);
  pool.gpus = static_cast<int>(gpus);
  keys.take("name", device.name);
  keys.take("architecture", device.architecture);
  keys.take_all(hardware::pool_keys(), pool);
  pool.link_domain = hardware::gpus_taken_of_rack(pool.link_domain, pool.gpus, pool.gpus_per_node);
  keys.take_all(hardware::device_keys(), device);
  keys.take_all(hardware::peak_keys(), device);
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
  return cluster.gpus() > hardware::kMostGpus
             ? "A cluster may have at most " + std::to_string(hardware::kMostGpus) + " GPUs."
             : "";
}

void take_training(RequestKeys& keys, parallel::Training& training) {
  keys.enter("training");
  std::vector<const parallel::TrainingKey*> following;
  for (const parallel::TrainingKey& key : parallel::training_keys()) {
    if (key.usual != nullptr && !keys.has(key.name)) following.push_back(&key);
  }
  keys.take_all(parallel::training_keys(), training);
  for (const parallel::TrainingKey* key : following) key->set(training, key->usual(training));
  for (const auto& constant : hardware::stack_constants()) keys.take(constant.name, training.profile.*constant.member);
}

void take_record(RequestKeys& keys, const std::string& name, hardware::TrackRecord& record) {
  keys.enter(name);
  if (keys.has("dense_low")) keys.take_all(spec::range_width_keys(), record.widths.emplace());
  for (keys.enter(name + '0'); keys.has("gpus"); keys.enter(name + std::to_string(record.runs.size()))) {
    hardware::KnownRun& run = record.runs.emplace_back();
    keys.take("device", run.device);
    keys.take("architecture", run.architecture);
    keys.take_all(spec::known_run_keys(), run);
  }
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
  take_record(keys, "published", request.published);
  take_record(keys, "own", request.own);
  keys.enter("search");
  keys.take("headroom", request.headroom);
  keys.enter("layout");
  keys.take_all(parallel::layout_keys(), point.layout);
  request.problem = keys.problem;
  if (!keys.unread().empty()) request.problem = "The analyzer does not know the key " + keys.unread() + ".";
  return request;
}

}  // namespace ranksweep::web
