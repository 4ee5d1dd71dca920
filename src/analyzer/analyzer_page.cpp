#include "analyzer/analyzer_page.hpp"

#include "pages/page.hpp"
#include "pages/page_values.hpp"
#include "planner/planner.hpp"
#include "spec/catalogue.hpp"
#include "spec/cluster_section.hpp"
#include "spec/device_section.hpp"
#include "spec/layout_section.hpp"
#include "spec/model_section.hpp"
#include "spec/training_section.hpp"
#include "support/errors.hpp"

namespace ranksweep {
namespace {

// A record holds the keys of one section of a request: see request.hpp.
template <typename Owner>
void add_to_record(const Fields<Owner>& fields, const Owner& owner, Value::Object& record) {
  const KeyValues values = fields.values(owner);
  for (std::size_t index = 0; index < values.size(); ++index) {
    if (!std::isnan(values[index])) record.emplace_back(fields.keys()[index].name, values[index]);
  }
}

template <typename Owner>
void add_to_record(std::span<const Constant<Owner>> constants, const Owner& owner, Value::Object& record) {
  for (const Constant<Owner>& constant : constants) record.emplace_back(constant.name, owner.*constant.member);
}

Value device_entry(Pool pool, const std::string& title, const Profile& own) {
  apply_profiles(own, pool.device);
  Value::Object record{{"name", pool.device.name}, {"architecture", pool.device.architecture}};
  add_to_record(pool_fields(), pool, record);
  add_to_record(device_fields(), pool.device, record);
  add_to_record(compute_fields(), pool.device, record);
  add_to_record(device_constants(), pool.device.profile, record);
  return Value::Object{{"title", title}, {"record", record}};
}

// Round figures for the reader to change.
Pool custom_pool() {
  Pool pool{.device = {.name = "custom", .memory_bandwidth = 2e12, .link = 3e11}, .network = 2.5e10};
  pool.device.memory = pool.device.usable_memory = 64 * kGiB;
  pool.device.peak[index_of(Dtype::fp32)] = 5e13;
  pool.device.peak[index_of(Dtype::bf16)] = pool.device.peak[index_of(Dtype::fp16)] = 5e14;
  return pool;
}

// The range or the choices of each key, as a spec has them.
Value key_limits() {
  Value::Object limits;
  const std::vector<Key> gpus{gpus_key()};
  for (const std::vector<Key>* keys :
       {&model_lead_keys(), &model_fields().keys(), &training_fields().keys(), &gpus, &pool_fields().keys(),
        &device_fields().keys(), &compute_fields().keys(), &layout_keys()}) {
    for (const Key& key : *keys) {
      limits.emplace_back(key.name, Value::Object{{"least", key.least},
                                                  {"most", key.most},
                                                  {"whole", key.measure == Measure::whole},
                                                  {"flag", key.measure == Measure::flag},
                                                  {"choices", array_value(key.choices)},
                                                  {"meaning", key.meaning}});
    }
  }
  return limits;
}

}  // namespace

std::string analyzer_page(const Profile& own, const std::string& own_name) {
  Assets assets = analyzer_assets();
  if (!assets.contains("engine")) {
    throw RunError(
        "this build has no WebAssembly toolchain; install clang-19, lld-19, wasi-libc, libc++-19-dev-wasm32 and "
        "libclang-rt-19-dev-wasm32 (tools/setup analyzer), run cmake again, and build");
  }
  assets.merge(report_assets());

  Value::Object models, devices, stacks;
  for (const CatalogueModel& listed : catalogue_models()) {
    Value::Object record{{"family", index_of(listed.model.family)}};
    add_to_record(model_fields(), listed.model, record);
    models.emplace_back(listed.model.name, std::move(record));
  }
  for (const CatalogueDevice& listed : catalogue_devices()) {
    devices.emplace_back(listed.pool.device.name, device_entry(listed.pool, listed.title, own));
  }
  devices.emplace_back("custom", device_entry(custom_pool(), "Custom device", own));
  for (const std::string_view name : names_of(Stack{})) {
    Value::Object record;
    add_to_record(stack_constants(), stack_profile(own, *enum_named<Stack>(name)), record);
    stacks.emplace_back(name, std::move(record));
  }
  return html_of({.title = "Bottleneck analyzer",
                  .styles = {"pages/page.css", "analyzer/analyzer.css"},
                  .script = "analyzer/analyzer.js",
                  .data = {{"models", models},
                           {"devices", devices},
                           {"stacks", stacks},
                           {"keys", key_limits()},
                           {"most_pools", kMostPools},
                           {"headroom", PlanGoal{}.headroom},
                           {"profile", own_name},
                           {"engine", base64_of(assets.at("engine"))}}},
                 assets);
}

}  // namespace ranksweep
