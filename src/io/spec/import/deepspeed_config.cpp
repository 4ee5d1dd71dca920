// DeepSpeed's JSON, as the flags that would say the same. Its engine follows the file, and not --zero-stage.
#include <fmt/core.h>

#include "io/spec/import/argument_sources.hpp"
#include "io/text/errors.hpp"

namespace ranksweep::spec {
namespace {

// Null where it is absent or left to the framework.
const Node* setting(const Node& config, std::initializer_list<std::string_view> path) {
  const Node* node = &config;
  for (const std::string_view key : path) node = node != nullptr ? node->find(key) : nullptr;
  return node != nullptr && node->is_scalar() && !node->is_word("auto") ? node : nullptr;
}

bool is_on(const Node* node) {
  return node != nullptr && !node->is_word("false") && !node->is_word("none") && !node->is_word("0");
}

// Braces in an unknown value would open a map.
std::string with_quoted_unknowns(std::string json) {
  for (std::size_t at = 0; (at = json.find("${", at)) != std::string::npos;) {
    const std::size_t end = std::min(json.find('}', at), json.size() - 1) + 1;
    const std::size_t before = json.find_last_not_of(' ', at - 1);
    if (at > 0 && before != std::string::npos && json[before] == ':') json.insert(end, "\"").insert(at, "\"");
    at = end;
  }
  return json;
}

}  // namespace

void add_deepspeed_config(ArgumentList& flags, const shell::Script& script, const shell::Outcome& outcome) {
  const Node* named = flags.peek("deepspeed-config");
  if (named == nullptr) return;
  const std::optional<std::string> text = script.read(outcome, named->text);
  if (!text) {
    return text::warn(named->located(fmt::format(
        "{} was not found, so its ZeRO stage and offload are not read; see --set layout.zero", named->text)));
  }
  const Node config = parse_yaml(with_quoted_unknowns(*text), origin_of_file(named->text));
  const auto copy = [&](std::string_view flag, const Node* node) {
    if (node != nullptr && flags.peek(flag) == nullptr) flags.set(flag, {node->text}, node->origin);
  };
  const auto turn_on = [&](std::string_view flag, const Node* node) {
    if (is_on(node)) flags.set(flag, {}, node->origin);
  };
  const Node* stage = setting(config, {"zero_optimization", "stage"});
  flags.set("zero-stage", {stage != nullptr ? stage->text : "0"}, (stage != nullptr ? stage : &config)->origin);
  copy("global-batch-size", setting(config, {"train_batch_size"}));
  copy("micro-batch-size", setting(config, {"train_micro_batch_size_per_gpu"}));
  copy("gradient-accumulation-steps", setting(config, {"gradient_accumulation_steps"}));
  for (const char* dtype : {"bf16", "fp16"}) turn_on(dtype, setting(config, {dtype, "enabled"}));
  turn_on("overlap-grad-reduce", setting(config, {"zero_optimization", "overlap_comm"}));
  turn_on("cpu-optimizer", setting(config, {"zero_optimization", "offload_optimizer", "device"}));
  turn_on("cpu-optimizer", setting(config, {"zero_optimization", "cpu_offload"}));
  turn_on("deepspeed-offload-param", setting(config, {"zero_optimization", "offload_param", "device"}));
  for (const char* key :
       {"zero_hpz_partition_size", "mics_shard_size", "zero_quantized_weights", "zero_quantized_gradients"}) {
    const Node* node = setting(config, {"zero_optimization", key});
    if (node != nullptr && !node->is_word("1") && !node->is_word("-1"))
      turn_on(fmt::format("deepspeed-zero-{}", key), node);
  }
}

}  // namespace ranksweep::spec
