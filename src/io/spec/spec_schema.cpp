#include "io/spec/spec_schema.hpp"

#include <fmt/core.h>

#include "io/spec/catalogue.hpp"
#include "io/spec/cluster_section.hpp"
#include "io/spec/fabric_section.hpp"
#include "io/spec/jobs_section.hpp"
#include "io/spec/layout_section.hpp"
#include "io/spec/model_section.hpp"
#include "io/spec/record_section.hpp"
#include "io/spec/sections.hpp"
#include "io/spec/trace_section.hpp"
#include "io/spec/training_section.hpp"

namespace ranksweep::spec {
namespace {

using Schema = format::Value::Object;

format::Value::Array words_array(const std::vector<std::string>& words) { return {words.begin(), words.end()}; }

Schema typed(const char* type) { return {{"type", type}}; }
Schema one_of_words(const std::vector<std::string>& words) { return {{"enum", words_array(words)}}; }
Schema any_of_schemas(const std::vector<Schema>& options) {
  return {{"anyOf", format::Value::Array(options.begin(), options.end())}};
}
Schema list_of(const Schema& item) { return {{"type", "array"}, {"items", item}}; }
Schema defined(const char* name) { return {{"$ref", fmt::format("#/definitions/{}", name)}}; }

Schema with_meaning(std::string_view meaning, Schema schema) {
  schema.emplace_back("description", meaning);
  return schema;
}

Schema one_or_more(const Schema& item) {
  Schema list = list_of(item);
  list.emplace_back("minItems", 1);
  return any_of_schemas({item, list});
}

Schema closed_map(const Schema& properties, const std::vector<std::string>& required = {}) {
  Schema map{{"type", "object"}, {"properties", properties}, {"additionalProperties", false}};
  if (!required.empty()) map.emplace_back("required", words_array(required));
  return map;
}

Schema map_of(const Schema& entry) { return {{"type", "object"}, {"additionalProperties", entry}}; }

Schema text_such_as(const std::vector<std::string>& examples) {
  return {{"type", "string"}, {"examples", words_array(examples)}};
}

Schema value_schema(const Key& key) {
  if (key.measure == Measure::flag) return typed("boolean");
  if (key.measure == Measure::text) return text_such_as({std::string(key.form->example)});
  if (!key.choices.empty()) return one_of_words(key.choices);
  // YAML readers differ on whether 8_192 and 1e3 are numbers.
  const char* unit = needs_unit(key.measure)         ? " *[A-Za-z/].*"
                     : key.measure == Measure::whole ? ""
                                                     : " *[A-Za-z%:/]*1?";
  Schema text{{"type", "string"}, {"pattern", fmt::format("^[$]?[0-9.][0-9_.]*([eE][-+]?[0-9]+)?{}$", unit)}};
  if (needs_unit(key.measure)) return key.least > 0 ? text : any_of_schemas({text, {{"const", 0}}});
  const Schema number{
      {"type", key.measure == Measure::whole ? "integer" : "number"}, {"minimum", key.least}, {"maximum", key.most}};
  return any_of_schemas({number, text});
}

Schema axis_schema(const Key& key) {
  const Schema value = value_schema(key);
  if (key.measure == Measure::choice_list) return any_of_schemas({value, list_of(value), list_of(list_of(value))});
  if (key.measure == Measure::choice_or_counts) {
    const Schema counts = closed_map({{"layers", one_or_more(value_schema(split_layers_key()))}}, {"layers"});
    return one_or_more(any_of_schemas({value, counts}));
  }
  return one_or_more(has_order(key.measure) ? any_of_schemas({value, defined("range")}) : value);
}

Schema with_keys(const std::vector<Key>& keys, Schema (*schema_of)(const Key&), Schema properties = {}) {
  for (const Key& key : keys) properties.emplace_back(key.name, with_meaning(key.meaning, schema_of(key)));
  return properties;
}

Schema label_schema() { return with_meaning("A label for the output", typed("string")); }

Schema model_schema() {
  const Schema name = text_such_as(model_names());
  const Schema labels{{"name", label_schema()},
                      {"base", with_meaning("A model's name or a config.json to start from", one_or_more(name))}};
  return any_of_schemas({name, closed_map(with_keys(keys_of(layers::model_keys()), axis_schema,
                                                    with_keys(model_lead_keys(), axis_schema, labels)))});
}

Schema device_map_schema() {
  const Schema peaks = closed_map(with_keys(keys_of(hardware::peak_keys()), axis_schema));
  const Schema others{
      {"name", label_schema()},
      {"base", with_meaning("A device to start from", one_or_more(defined("device")))},
      {"architecture", with_meaning("Whose fitted constants the device takes, such as hopper", typed("string"))},
      {"compute", with_meaning(compute_key().meaning, any_of_schemas({axis_schema(compute_key()), peaks}))}};
  return closed_map(with_keys(keys_of(hardware::pool_keys()), axis_schema,
                              with_keys(keys_of(hardware::device_keys()), axis_schema, others)));
}

Schema pool_properties() {
  const Schema device{{"device", with_meaning("The pool's kind of GPU", one_or_more(defined("device")))}};
  return with_keys(keys_of(hardware::pool_keys()), axis_schema, with_keys({gpus_key()}, axis_schema, device));
}

Schema cluster_schema() {
  const Schema text = text_such_as({"512 x h100-sxm", "64 x a100-sxm-80gb + 64 x h100-sxm"});
  Schema properties = with_keys({pool_link_key()}, axis_schema, pool_properties());
  properties.emplace_back("name", label_schema());
  properties.emplace_back("pools", with_meaning("The cluster's GPUs, kind by kind",
                                                one_or_more(any_of_schemas({text, closed_map(pool_properties())}))));
  return any_of_schemas({text, closed_map(properties)});
}

Schema layout_axis_schema(const Key& key) { return any_of_schemas({one_of_words({"auto"}), axis_schema(key)}); }

Schema trace_schema() {
  const TraceKeys& keys = trace_keys();
  const auto slowed = [&](const std::vector<Key>& places, const std::vector<std::string>& required) {
    const Schema entry =
        closed_map(with_keys({keys.slowdown}, value_schema, with_keys(places, value_schema)), required);
    return any_of_schemas({entry, list_of(entry)});
  };
  const Schema ranks = one_or_more(any_of_schemas({text_such_as({"0-7,64"}), typed("integer"), defined("range")}));
  const Schema preset = one_of_words({"recorded", "none"});
  const Schema noise = any_of_schemas({preset, closed_map(with_keys(keys.noise, value_schema, {{"base", preset}}))});
  const Schema lists{
      {"noise", with_meaning("Noise as real jobs have it: a preset, or each kind", noise)},
      {"stragglers", with_meaning("Ranks that compute slowly", slowed({keys.rank}, {"rank", "slowdown"}))},
      {"slow_links", with_meaning("Ranks or nodes with slow transfers", slowed({keys.rank, keys.node}, {"slowdown"}))},
      {"ranks", with_meaning("The ranks whose events are written", ranks)}};
  return closed_map(
      with_keys({keys.max_events, keys.max_step_events}, value_schema, with_keys(keys.axes, axis_schema, lists)));
}

Schema fabric_schema() {
  const FabricKeys& keys = fabric_section_keys();
  const Schema failure =
      closed_map(with_keys({keys.start, keys.end, keys.capacity}, value_schema,
                           with_keys({keys.links}, axis_schema, with_keys(keys.owners, value_schema))));
  const Schema failures{
      {"failures", with_meaning("Links that fail or slow down", any_of_schemas({failure, list_of(failure)}))}};
  return closed_map(
      with_keys(keys_of(fabric::fabric_keys()), axis_schema,
                with_keys({keys.placement}, axis_schema, with_keys({keys.load_intervals}, value_schema, failures))));
}

Schema job_schema(const Schema& training, const Schema& layout) {
  const FabricKeys& keys = fabric_section_keys();
  const Schema nodes = one_or_more(any_of_schemas({text_such_as({"0-3,8"}), typed("integer"), defined("range")}));
  const Schema sections{{"name", label_schema()},
                        {"placement", with_meaning("A policy, or the job's nodes",
                                                   one_or_more(any_of_schemas({value_schema(keys.placement), nodes})))},
                        {"model", defined("model")},
                        {"training", training},
                        {"layout", layout}};
  return closed_map(
      with_keys({job_gpus_key(), job_pool_key()}, value_schema, with_keys({keys.start}, axis_schema, sections)),
      {"gpus"});
}

Schema profile_schema() {
  Schema stacks;
  for (const std::string_view stack : names_of(hardware::Stack{}))
    stacks.emplace_back(stack, defined("stack_constants"));
  const Schema pair = closed_map(with_keys(evidence_keys(), value_schema, {{"device", typed("string")}}),
                                 key_names(evidence_keys(), {"device"}));
  Schema run;
  for (const std::string& label : known_run_labels())
    run.emplace_back(label, any_of_schemas({typed("string"), typed("number")}));
  for (const Key& key : known_run_keys())
    run.emplace_back(key.name, key.measure == Measure::choice_list ? list_of(value_schema(key)) : value_schema(key));
  return closed_map(
      {{"devices", map_of(closed_map(with_keys(device_constant_keys(), value_schema)))},
       {"stacks", closed_map(stacks)},
       {"errors", list_of(pair)},
       {"software_date", value_schema(software_date_key())},
       {"runs", list_of(closed_map(run, key_names(known_run_keys())))},
       {"ranges", closed_map(with_keys(keys_of(range_width_keys()), value_schema), key_names(range_width_keys()))}});
}

}  // namespace

format::Value spec_schema() {
  const Schema bound = any_of_schemas({typed("number"), typed("string")});
  const Schema definitions{
      {"range", closed_map({{"from", bound}, {"to", bound}, {"step", bound}, {"times", bound}}, {"from", "to"})},
      {"model", model_schema()},
      {"device_map", device_map_schema()},
      {"device", any_of_schemas({text_such_as(device_names()), defined("device_map")})},
      {"cluster", cluster_schema()},
      {"stack_constants", closed_map(with_keys(stack_constant_keys(), value_schema))}};
  const Schema training =
      with_keys({failure_rate_key()}, axis_schema, with_keys(keys_of(parallel::training_keys()), axis_schema));
  const Schema layout = closed_map(with_keys(keys_of(parallel::layout_keys()), layout_axis_schema));
  const Schema best = closed_map(with_keys({keep_best_key()}, value_schema), {"best"});
  Schema schema = closed_map(
      {{"model", with_meaning("What is trained", one_or_more(defined("model")))},
       {"cluster", with_meaning("What it is trained on", one_or_more(defined("cluster")))},
       {"training", with_meaning("The batch, the precision and the software", closed_map(training))},
       {"layout", with_meaning("How the job is laid over its GPUs", any_of_schemas({one_of_words({"auto"}), layout}))},
       {"keep", with_meaning("Which points are stored", any_of_schemas({one_of_words({"all"}), best}))},
       {"trace", with_meaning("What 'ranksweep trace' synthesises", trace_schema())},
       {"fabric", with_meaning("The switches that 'ranksweep trace' sends through", fabric_schema())},
       {"jobs", with_meaning("Jobs that share the cluster and its fabric",
                             one_or_more(job_schema(closed_map(training), layout)))},
       {"devices", with_meaning("Devices of your own, by name", map_of(defined("device_map")))},
       {"profile",
        with_meaning("Fitted constants, or their file", any_of_schemas({typed("string"), profile_schema()}))}});
  schema.insert(schema.begin(), {{"$schema", "http://json-schema.org/draft-07/schema#"}, {"title", "ranksweep spec"}});
  schema.emplace_back("definitions", definitions);
  return schema;
}

}  // namespace ranksweep::spec
