#include "analysis/web/engine/engine.hpp"

#include <cmath>
#include <cstdio>

#include "analysis/web/engine/request.hpp"
#include "core/parallel/launch.hpp"
#include "core/search/best.hpp"
#include "core/search/column_list.hpp"

namespace ranksweep::web {
namespace {

std::string json_string(std::string_view text) {
  std::string quoted = "\"";
  for (const char each : text) {
    if (each == '"' || each == '\\') quoted += '\\';
    if (each == '\n') quoted += "\\n";
    if (static_cast<unsigned char>(each) >= ' ') quoted += each;
  }
  return quoted + '"';
}

// The JSON library needs exceptions, which WebAssembly is built without.
class JsonMembers {
 public:
  template <typename T>
  JsonMembers& add(std::string_view key, const T& value) {
    text_ += (text_.empty() ? "" : ",") + json_string(key) + ':' + spelled(value);
    return *this;
  }
  // For the visitors of result columns, and of layout keys.
  void operator()(const char* key, const char* /*unit*/, const char* /*meaning*/, const auto& value) {
    add(key, value);
  }
  void operator()(const char* key, const char* /*meaning*/, const auto& value) { add(key, value); }

  std::string text() const { return '{' + text_ + '}'; }

 private:
  static std::string spelled(const JsonMembers& members) { return members.text(); }
  static std::string spelled(const parallel::Split& split) { return spelled(split.kind); }
  static std::string spelled(search::TextIndex /*index*/) { return "null"; }
  template <typename Item>
  static std::string spelled(const std::vector<Item>& items) {
    std::string text;
    for (const Item& item : items) text += (text.empty() ? "" : ",") + spelled(item);
    return '[' + text + ']';
  }
  template <typename T>
  static std::string spelled(const T& value) {
    if constexpr (std::is_same_v<T, bool>) {
      return value ? "true" : "false";
    } else if constexpr (std::is_enum_v<T>) {
      return json_string(name_of(value));
    } else if constexpr (std::is_arithmetic_v<T>) {
      std::array<char, 32> digits{};
      std::snprintf(digits.data(), digits.size(), "%.17g", static_cast<double>(value));
      return std::isfinite(static_cast<double>(value)) ? digits.data() : "null";
    } else {
      return json_string(value);
    }
  }

  std::string text_;
};

JsonMembers layout_json(const parallel::Layout& layout) {
  JsonMembers members;
  parallel::visit_layout_keys(members, layout);
  return members;
}

// Only the columns of memory and utilisation mean anything in it.
JsonMembers load_json(const training::MemoryBreakdown& memory, const training::Utilization& utilization) {
  JsonMembers members;
  search::visit_figure_columns(
      members, 0, training::Estimate{.fits = utilization.memory <= 1, .memory = memory, .utilization = utilization});
  return members;
}

// Each utilisation is that of the pool's busiest stage.
JsonMembers pool_json(const parallel::Point& point, const training::DetailedEstimate& detailed, int pool) {
  training::Utilization most;
  training::MemoryBreakdown fullest;
  for (const training::StageEstimate& stage : detailed.stages) {
    if (stage.pool != pool) continue;
    if (stage.utilization.memory > most.memory) fullest = stage.memory;
    for (const auto share : {&training::Utilization::memory, &training::Utilization::compute,
                             &training::Utilization::local_bandwidth, &training::Utilization::network}) {
      most.*share = std::max(most.*share, stage.utilization.*share);
    }
  }
  const hardware::Pool& gpus = point.cluster.pools[pool];
  return load_json(fullest, most)
      .add("device", gpus.device.name)
      .add("gpus", gpus.gpus)
      .add("usable_memory_gib", gpus.device.usable_memory / kGiB);
}

void add_estimate(const parallel::Point& point, JsonMembers& answer) {
  const training::DetailedEstimate detailed = training::estimate_point(point);
  JsonMembers figures;
  search::visit_figure_columns(figures, 0, detailed.estimate);
  search::visit_run_columns(figures, training::RunRates(point.setting()).at(detailed.estimate.tokens_per_s));
  std::vector<JsonMembers> stages, pools;
  stages.reserve(detailed.stages.size());
  for (const training::StageEstimate& stage : detailed.stages) {
    stages.push_back(load_json(stage.memory, stage.utilization)
                         .add("stage", stage.stage)
                         .add("pool", stage.pool)
                         .add("layers", stage.layers)
                         .add("microbatches", stage.microbatches));
  }
  pools.reserve(point.cluster.pools.size());
  for (int pool = 0; pool < std::ssize(point.cluster.pools); ++pool) pools.push_back(pool_json(point, detailed, pool));
  answer.add("figures", figures).add("stages", stages).add("pools", pools).add("gaps", parallel::launch_gaps(point));
}

}  // namespace

std::string answer_estimate(std::string_view request) {
  auto [point, headroom, problem] = read_analyzer_request(request);
  JsonMembers answer;
  if (!problem.empty()) return answer.add("problem", problem).text();
  const parallel::Rule rule = parallel::check_layout(point.setting(), point.layout);
  JsonMembers setting;
  search::visit_setting_columns(setting, 0, point.setting(), {});
  answer.add("setting", setting).add("layout", layout_json(point.layout));
  if (rule == parallel::Rule::legal) {
    add_estimate(point, answer);
  } else {
    answer.add("rule", parallel::rule_name(rule))
        .add("illegal", parallel::explain_rule(rule, point.setting(), point.layout));
  }
  return answer.text();
}

std::string answer_best(std::string_view request) {
  const auto [point, headroom, problem] = read_analyzer_request(request);
  JsonMembers answer;
  if (!problem.empty()) return answer.add("problem", problem).text();
  search::Sweep sweep{{point.model}, {point.cluster}, {point.training}};
  parallel::visit_layout_keys([](const char* /*key*/, const char* /*meaning*/, auto& axis) { axis.automatic = true; },
                              sweep.layout);
  const search::Space space(std::move(sweep));
  if (space.size() == 0) return answer.add("problem", space.why_empty()).text();
  search::BestSearch search(space);
  std::vector<search::RankedPoint> best = search.best(0, {.headroom = headroom});
  answer.add("roomy", !best.empty());
  if (best.empty()) best = search.best(0, {});
  const parallel::Point found = space.point(best.empty() ? search.nearest_miss(0) : best.front().number);
  return answer.add("layout", layout_json(found.layout)).add("fits", !best.empty()).add("points", space.size()).text();
}

}  // namespace ranksweep::web
