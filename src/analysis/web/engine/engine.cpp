#include "analysis/web/engine/engine.hpp"

#include "analysis/web/engine/repair.hpp"
#include "analysis/web/engine/request.hpp"
#include "core/accuracy/range.hpp"
#include "core/accuracy/reserve.hpp"
#include "core/base/json_writer.hpp"
#include "core/parallel/launch.hpp"
#include "core/parallel/training_keys.hpp"
#include "core/search/best.hpp"
#include "core/search/column_list.hpp"
#include "core/search/columns.hpp"
#include "core/training/legality.hpp"

namespace ranksweep::web {
namespace {

// Writes the result columns that it visits as members of the open object.
struct MemberWriter {
  JsonWriter& json;

  void operator()(const char* key, const char* /*unit*/, const char* /*meaning*/, const auto& value) const {
    write(key, value);
  }

  void write(const char* key, search::TextIndex /*index*/) const { write(key, nullptr); }
  template <typename T>
  void write(const char* key, const T& value) const {
    if constexpr (std::is_enum_v<T>) {
      json.key(key).value(name_of(value));
    } else {
      json.key(key).value(value);
    }
  }
};

template <typename Row, typename Owner>
void add_keys(const std::vector<Row>& table, const Owner& owner, JsonWriter& json) {
  for (const Row& key : table) {
    const KeyValue value = key.get(owner);
    json.key(key.name);
    if (has_order(key.measure)) {
      json.value(value.number);
    } else if (key.measure == Measure::flag) {
      json.value(value.number != 0);
    } else {
      json.value(cell_text(key, value));
    }
  }
}

void add_layout(const parallel::Layout& layout, JsonWriter& json) {
  add_keys(parallel::layout_keys(), layout, json.key("layout").open_object());
  json.close();
}

// Only the columns of memory and utilisation mean anything among these members.
void add_load(const training::MemoryBreakdown& memory, const training::Utilization& utilization, JsonWriter& json) {
  search::visit_figure_columns(
      MemberWriter{json}, 0,
      training::Estimate{.fits = utilization.memory <= 1, .memory = memory, .utilization = utilization});
}

// Each utilisation is that of the pool's busiest stage.
void add_pool(const parallel::Point& point, const training::DetailedEstimate& detailed, int pool, JsonWriter& json) {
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
  add_load(fullest, most, json.open_object());
  json.member("device", gpus.device.name).member("gpus", gpus.gpus);
  json.member("usable_memory_gib", gpus.device.usable_memory / kGiB).close();
}

void add_outlook(const AnalyzerRequest& request, const training::DetailedEstimate& detailed, JsonWriter& json) {
  const accuracy::Range range =
      accuracy::range_of(accuracy::describe_run(request.point), request.published, request.own);
  const accuracy::Reserve reserve = accuracy::reserve_of(request.point, detailed);
  std::string unmeasured;
  for (const std::string& part : range.unmeasured) unmeasured += (unmeasured.empty() ? "" : " or ") + part;
  json.key("outlook").open_object().member("step_time_low_s", range.low * detailed.estimate.step_time);
  json.member("step_time_high_s", range.high * detailed.estimate.step_time).member("unmeasured", unmeasured);
  json.member("reserved_memory_gib", reserve.total() / kGiB).member("memory_verdict", name_of(reserve.verdict)).close();
}

// `typed` is the point before it was normalised.
void add_illegality(const Rule& rule, const parallel::Point& point, const parallel::Point& typed, JsonWriter& json) {
  json.member("rule", rule.name).member("asks", rule.text);
  json.member("illegal", training::explain_rule(rule, point.setting(), point.layout)).key("named").open_object();
  for (const auto& [name, value] : training::rule_figures(rule, point.setting(), point.layout))
    json.key(name).value(value);
  json.close().key("repairs").open_array();
  for (const Repair& repair : repairs_of(typed)) {
    json.open_object();
    for (const auto& [key, text] : repair) json.key(key).value(text);
    json.close();
  }
  json.close();
}

void add_estimate(const AnalyzerRequest& request, JsonWriter& json) {
  const parallel::Point& point = request.point;
  const training::DetailedEstimate detailed = training::estimate_point(point);
  add_outlook(request, detailed, json);
  const MemberWriter figures{json.key("figures").open_object()};
  search::visit_figure_columns(figures, 0, detailed.estimate);
  search::visit_host_columns(figures, detailed.estimate);
  search::visit_run_columns(figures, training::RunRates(point.setting()).at(detailed.estimate.tokens_per_s));
  json.close().key("stages").open_array();
  for (const training::StageEstimate& stage : detailed.stages) {
    add_load(stage.memory, stage.utilization, json.open_object());
    json.member("stage", stage.stage).member("pool", stage.pool);
    json.member("layers", stage.layers).member("microbatches", stage.microbatches).close();
  }
  json.close().key("pools").open_array();
  for (int pool = 0; pool < std::ssize(point.cluster.pools); ++pool) add_pool(point, detailed, pool, json);
  json.close().key("gaps").open_array();
  for (const auto& gap : parallel::launch_gaps(point)) json.value(gap);
  json.close();
}

// An estimate balances a split up to the brim, so one that kept the headroom is written out. A layout string cannot
// order the pools, so there an even split stands in if one has the room.
// NOLINTNEXTLINE(performance-unnecessary-value-param): the copy is changed, which clang-tidy 19 misses
void keep_headroom(parallel::Point& point, double headroom, search::Sweep sweep) {
  if (training::estimate_point(point).estimate.utilization.memory <= 1 - headroom) return;
  const parallel::Arrangement arrangement = training::estimate_point(point, headroom).arrangement;
  if (std::ranges::is_sorted(arrangement.pool_order)) {
    point.layout.split = {};
    point.layout.pipeline_layout = {arrangement.chunk_layers, point.model.mtp_layers,
                                    static_cast<int>(arrangement.chunk_layers.size()) - 1};
    return;
  }
  sweep.layout["split"] = {};
  const search::Space even(std::move(sweep));
  const std::vector<search::RankedPoint> best = search::BestSearch(even).best(0, {.headroom = headroom});
  if (!best.empty()) point = even.point(best.front().number);
}

std::string problem_answer(std::string_view problem) {
  return std::string(JsonWriter().open_object().member("problem", problem).close().text());
}

}  // namespace

std::string answer_estimate(std::string_view request) {
  AnalyzerRequest asked = read_analyzer_request(request);
  if (!asked.problem.empty()) return problem_answer(asked.problem);
  parallel::Point& point = asked.point;
  const parallel::Point typed = point;
  const Rule* broken = training::check_layout(point.setting(), point.layout);
  JsonWriter json;
  json.open_object().key("setting").open_object();
  search::visit_setting_columns(MemberWriter{json}, 0, point.setting(), {});
  add_keys(layers::model_keys(), search::model_as_trained(point.setting()), json);
  add_keys(parallel::training_keys(), point.training, json);
  add_layout(point.layout, json.close());
  if (broken == nullptr) {
    add_estimate(asked, json);
  } else {
    add_illegality(*broken, point, typed, json);
  }
  return std::string(json.close().text());
}

std::string answer_best(std::string_view request, void (*progress)(double share)) {
  const AnalyzerRequest asked = read_analyzer_request(request);
  if (!asked.problem.empty()) return problem_answer(asked.problem);
  const parallel::Point& point = asked.point;
  double headroom = asked.headroom;
  search::Sweep sweep{{point.model}, {point.cluster}, {point.training}};
  for (const parallel::LayoutKey& key : parallel::layout_keys()) sweep.layout[key].automatic = true;
  const search::Space space(std::move(sweep));
  if (space.size() == 0) return problem_answer(space.why_empty());
  double shown = 0;
  search::BestSearch search(space, [&] {
    const double share = std::floor(100 * search.share_done()) / 100;
    if (std::exchange(shown, share) != share) progress(share);
  });
  std::vector<search::RankedPoint> best = search.best(0, {.headroom = headroom});
  // As in `plan`, the headroom grows until the best layout runs.
  while (!best.empty()) {
    const parallel::Point leader = space.point(best.front().number);
    const double more =
        accuracy::reserve_of(leader, training::estimate_point(leader, headroom)).headroom_to_run(headroom);
    if (more == headroom) break;
    std::vector<search::RankedPoint> roomier = search.best(0, {.headroom = more});
    if (roomier.empty()) break;
    best = std::move(roomier);
    headroom = more;
  }
  JsonWriter json;
  const bool is_roomy = !best.empty();
  json.open_object().member("roomy", is_roomy).member("headroom", headroom);
  if (best.empty()) best = search.best(0, {});
  parallel::Point found = space.point(best.empty() ? search.nearest_miss(0) : best.front().number);
  if (is_roomy) keep_headroom(found, headroom, space.sweep());
  add_layout(found.layout, json);
  return std::string(json.member("fits", !best.empty()).member("points", space.size()).close().text());
}

}  // namespace ranksweep::web
