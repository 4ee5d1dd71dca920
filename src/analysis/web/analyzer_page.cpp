#include "analysis/web/analyzer_page.hpp"

#include "analysis/advice/planner.hpp"
#include "analysis/web/page.hpp"
#include "analysis/web/page_values.hpp"
#include "io/spec/catalogue.hpp"
#include "io/spec/cluster_section.hpp"
#include "io/spec/device_section.hpp"
#include "io/spec/layout_section.hpp"
#include "io/spec/model_section.hpp"
#include "io/spec/training_section.hpp"
#include "io/text/errors.hpp"

namespace ranksweep::web {
namespace {

// A record holds the keys of one section of a request: see request.hpp.
template <typename Owner>
void add_to_record(const spec::Fields<Owner>& fields, const Owner& owner, format::Value::Object& record) {
  const spec::KeyValues values = fields.values(owner);
  for (std::size_t index = 0; index < values.size(); ++index) {
    if (!std::isnan(values[index])) record.emplace_back(fields.keys()[index].name, values[index]);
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
  add_to_record(spec::pool_fields(), pool, record);
  add_to_record(spec::device_fields(), pool.device, record);
  add_to_record(spec::compute_fields(), pool.device, record);
  add_to_record(hardware::device_constants(), pool.device.profile, record);
  return format::Value::Object{{"title", title}, {"record", record}};
}

// Round figures for the reader to change.
hardware::Pool custom_pool() {
  hardware::Pool pool{.device = {.name = "custom", .memory_bandwidth = 2e12, .link = 3e11}, .network = 2.5e10};
  pool.device.memory = pool.device.usable_memory = 64 * kGiB;
  pool.device.peak[index_of(hardware::Dtype::fp32)] = 5e13;
  pool.device.peak[index_of(hardware::Dtype::bf16)] = pool.device.peak[index_of(hardware::Dtype::fp16)] = 5e14;
  return pool;
}

// The range or the choices of each key, as a spec has them.
format::Value key_limits() {
  format::Value::Object limits;
  const std::vector<spec::Key> gpus{spec::gpus_key()};
  for (const std::vector<spec::Key>* keys :
       {&spec::model_lead_keys(), &spec::model_fields().keys(), &spec::training_fields().keys(), &gpus,
        &spec::pool_fields().keys(), &spec::device_fields().keys(), &spec::compute_fields().keys(),
        &spec::layout_keys()}) {
    for (const spec::Key& key : *keys) {
      limits.emplace_back(key.name, format::Value::Object{{"least", key.least},
                                                          {"most", key.most},
                                                          {"whole", key.measure == spec::Measure::whole},
                                                          {"flag", key.measure == spec::Measure::flag},
                                                          {"choices", array_value(key.choices)},
                                                          {"meaning", key.meaning}});
    }
  }
  return limits;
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
    add_to_record(spec::model_fields(), listed.model, record);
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
  return html_of({.title = "Bottleneck analyzer",
                  .styles = {"pages/page.css", "analyzer/analyzer.css"},
                  .script = "analyzer/analyzer.js",
                  .data = {{"models", models},
                           {"devices", devices},
                           {"stacks", stacks},
                           {"keys", key_limits()},
                           {"most_pools", hardware::kMostPools},
                           {"headroom", advice::PlanGoal{}.headroom},
                           {"profile", own_name},
                           {"engine", base64_of(assets.at("engine"))}}},
                 assets);
}

}  // namespace ranksweep::web
