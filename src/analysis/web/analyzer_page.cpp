#include "analysis/web/analyzer_page.hpp"

#include <fmt/core.h>

#include "analysis/advice/planner.hpp"
#include "analysis/web/page.hpp"
#include "analysis/web/page_values.hpp"
#include "io/spec/catalogue.hpp"
#include "io/spec/cluster_section.hpp"
#include "io/spec/device_section.hpp"
#include "io/spec/layout_section.hpp"
#include "io/spec/model_section.hpp"
#include "io/spec/record_section.hpp"
#include "io/spec/training_section.hpp"
#include "io/text/errors.hpp"

namespace ranksweep::web {
namespace {

// A record holds the keys of one section of a request: see request.hpp.
template <typename Owner>
void add_to_record(const std::vector<Field<Owner>>& keys, const Owner& owner, format::Value::Object& record) {
  for (const Field<Owner>& key : keys) {
    const KeyValue value = key.get(owner);
    if (key.measure == Measure::choice_list) {
      record.emplace_back(key.name, array_value(value.items));
    } else if (value.is_given()) {
      record.emplace_back(key.name, value.number);
    }
  }
}

template <typename Owner>
void add_to_record(std::span<const hardware::Constant<Owner>> constants, const Owner& owner,
                   format::Value::Object& record) {
  for (const hardware::Constant<Owner>& constant : constants)
    record.emplace_back(constant.name, owner.*constant.member);
}

format::Value device_entry(hardware::Pool pool, const std::string& title, const hardware::Profile& own) {
  spec::apply_profiles(own, pool.device);
  format::Value::Object record{{"name", pool.device.name}, {"architecture", pool.device.architecture}};
  add_to_record(hardware::pool_keys(), pool, record);
  add_to_record(hardware::device_keys(), pool.device, record);
  add_to_record(hardware::peak_keys(), pool.device, record);
  add_to_record(hardware::device_constants(), pool.device.profile, record);
  return format::Value::Object{{"title", title}, {"record", record}};
}

void add_track_record(const std::string& name, const hardware::TrackRecord& known, format::Value::Object& sections) {
  format::Value::Object widths;
  if (known.widths) add_to_record(spec::range_width_keys(), *known.widths, widths);
  sections.emplace_back(name, widths);
  for (std::size_t index = 0; index < known.runs.size(); ++index) {
    const hardware::KnownRun& run = known.runs[index];
    format::Value::Object record{{"device", run.device}, {"architecture", run.architecture}};
    add_to_record(spec::known_run_keys(), run, record);
    sections.emplace_back(name + std::to_string(index), record);
  }
}

// Round figures for the reader to change.
hardware::Pool custom_pool() {
  hardware::Pool pool{.network = 2.5e10};
  pool.device.name = "custom";
  pool.device.memory_bandwidth = 2e12;
  pool.device.link = 3e11;
  pool.device.memory = pool.device.usable_memory = 64 * kGiB;
  pool.device.peak[index_of(hardware::Dtype::fp32)] = 5e13;
  pool.device.peak[index_of(hardware::Dtype::bf16)] = pool.device.peak[index_of(hardware::Dtype::fp16)] = 5e14;
  return pool;
}

// The range or the choices of each key, as a spec has them.
format::Value key_limits() {
  format::Value::Object limits;
  for (const std::vector<Key>& keys :
       {spec::model_lead_keys(), keys_of(layers::model_keys()), keys_of(parallel::training_keys()),
        std::vector{spec::gpus_key()}, keys_of(hardware::pool_keys()), keys_of(hardware::device_keys()),
        keys_of(hardware::peak_keys()), keys_of(parallel::layout_keys())}) {
    for (const Key& key : keys) {
      limits.emplace_back(key.name, format::Value::Object{{"least", key.least},
                                                          {"most", key.most},
                                                          {"whole", key.measure == Measure::whole},
                                                          {"flag", key.measure == Measure::flag},
                                                          {"list", key.measure == Measure::choice_list},
                                                          {"text", key.measure == Measure::text},
                                                          {"choices", array_value(key.choices)},
                                                          {"needs", key.needs},
                                                          {"meaning", key.meaning}});
    }
  }
  return limits;
}

// Each of a section's keys, with its default as it would be typed.
template <typename Owner, typename Row>
format::Value defaults_of(const std::vector<Row>& keys) {
  format::Value::Object defaults;
  for (const Row& key : keys) {
    KeyValue value = key.get(Owner{});
    if constexpr (std::is_same_v<Row, parallel::TrainingKey>) {
      if (key.usual != nullptr) value = {};
    }
    const bool is_quantity = has_order(key.measure) && key.measure != Measure::whole;
    defaults.emplace_back(key.name, !value.is_given() ? ""
                                    : is_quantity     ? fmt::format("{}", value.number)
                                                      : cell_text(key, value));
  }
  return defaults;
}

}  // namespace

std::string analyzer_page(const hardware::Profile& own, const std::string& own_name) {
  Assets assets = analyzer_assets();
  if (!assets.contains("engine")) {
    throw text::RunError(
        "this build has no WebAssembly toolchain; install clang-19, lld-19, wasi-libc, libc++-19-dev-wasm32 and "
        "libclang-rt-19-dev-wasm32 (tools/setup analyzer), run cmake again, and build");
  }
  assets.merge(report_assets());

  format::Value::Object models, devices, stacks;
  for (const spec::CatalogueModel& listed : spec::catalogue_models()) {
    format::Value::Object record{{"family", index_of(listed.model.family)}};
    add_to_record(layers::model_keys(), listed.model, record);
    models.emplace_back(listed.model.name, std::move(record));
  }
  for (const spec::CatalogueDevice& listed : spec::catalogue_devices()) {
    devices.emplace_back(listed.pool.device.name, device_entry(listed.pool, listed.title, own));
  }
  devices.emplace_back("custom", device_entry(custom_pool(), "Custom device", own));
  for (const std::string_view name : names_of(hardware::Stack{})) {
    format::Value::Object record;
    add_to_record(hardware::stack_constants(), spec::stack_profile(own, *enum_named<hardware::Stack>(name)), record);
    stacks.emplace_back(name, std::move(record));
  }
  format::Value::Object track_records;
  add_track_record("published", spec::built_in_record(), track_records);
  add_track_record("own", own.record, track_records);
  return html_of(
      {.title = "Bottleneck analyzer",
       .styles = {"pages/page.css", "analyzer/analyzer.css"},
       .script = "analyzer/analyzer.js",
       .data = {{"models", models},
                {"devices", devices},
                {"stacks", stacks},
                {"track_records", track_records},
                {"keys", key_limits()},
                {"defaults",
                 format::Value::Object{{"model", defaults_of<model::Model>(layers::model_keys())},
                                       {"training", defaults_of<parallel::Training>(parallel::training_keys())},
                                       {"layout", defaults_of<parallel::Layout>(parallel::layout_keys())}}},
                {"most_pools", hardware::kMostPools},
                {"headroom", advice::PlanGoal{}.headroom},
                {"profile", own_name},
                {"engine", base64_of(assets.at("engine"))}}},
      assets);
}

}  // namespace ranksweep::web
