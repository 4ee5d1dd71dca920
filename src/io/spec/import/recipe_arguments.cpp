// Lists of every setting by its name in Python, as the flags that would give them: the head of Megatron's log, and the
// YAML of NeMo, Megatron Bridge and Primus.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "io/spec/import/argument_sources.hpp"
#include "io/text/text.hpp"

namespace ranksweep::spec {
namespace {

using Names = std::pair<std::string_view, std::string_view>;

constexpr Names kFlagsOfOtherNames[] = {
    {"encoder_seq_length", "seq-length"},
    {"sequence_length", "seq-length"},
    {"train_batch_size", "global-batch-size"},
    {"gas", "gradient-accumulation-steps"},
    {"max_steps", "train-iters"},
    {"devices", "nproc-per-node"},
    {"num_nodes", "nnodes"},
    {"override_vocab_size", "vocab-size"},
    {"num_moe_experts", "num-experts"},
    {"gated_linear_unit", "swiglu"},
    {"qkv_bias", "add-qkv-bias"},
    {"fp8", "fp8-format"},
    {"fp4", "fp4-format"},
    {"fp8_param", "fp8-param-gather"},
    {"fp8_params", "fp8-param-gather"},
    {"use_flash_attention", "use-flash-attn"},
    {"virtual_pipeline_model_parallel_size", "num-virtual-stages-per-pipeline-rank"},
    {"microbatch_group_size_per_vp_stage", "microbatch-group-size-per-virtual-pipeline-stage"},
    {"num_layers_in_first_pipeline_stage", "decoder-first-pipeline-num-layers"},
    {"num_layers_in_last_pipeline_stage", "decoder-last-pipeline-num-layers"},
    {"activations_checkpoint_granularity", "recompute-granularity"},
    {"activations_checkpoint_method", "recompute-method"},
    {"activations_checkpoint_num_layers", "recompute-num-layers"},
    {"ub_tp_comm_overlap", "tp-comm-overlap"},
    {"overlap_grad_sync", "overlap-grad-reduce"},
    {"adapter_dim", "lora-rank"}};

constexpr Names kFlagsWhenFalse[] = {{"add_bias_linear", "disable-bias-linear"},
                                     {"bias", "disable-bias-linear"},
                                     {"share_embeddings_and_output_weights", "untie-embeddings-and-output-weights"},
                                     {"add_position_embedding", "no-position-embedding"},
                                     {"overlap_p2p_comm", "no-overlap-p2p-communication"},
                                     {"grad_reduce_in_fp32", "grad-reduce-in-bf16"},
                                     {"gradient_accumulation_fusion", "no-gradient-accumulation-fusion"},
                                     {"mcore_gpt", "use-legacy-models"},
                                     {"torch_fsdp2_reshard_after_forward", "torch-fsdp2-no-reshard-after-forward"}};

constexpr Names kDtypes[] = {{"float32", "fp32"}, {"bfloat16", "bf16"}, {"float16", "fp16"}, {"uint8", "fp8"}};
constexpr Names kLayoutLetters[] = {{"embedding", "E"}, {"decoder", "t"}, {"mtp", "m"}, {"loss", "L"}};

// These override the model's own settings, so they are read first.
constexpr std::array kLeadingSections{"overrides", "mixed_precision", "plugins", "comm_overlap", "strategy"};
constexpr std::array kOtherSections{"exp_manager",   "run",     "hydra",         "logger",    "log",     "checkpoint",
                                    "validation_ds", "test_ds", "vision_config", "inference", "defaults"};

template <std::size_t Size>
std::string_view other_name(const Names (&table)[Size], std::string_view name, std::string_view otherwise) {
  const auto* found = std::ranges::find(table, name, &Names::first);
  return found == std::end(table) ? otherwise : found->second;
}

// Python prints "<Scope.attn: 2>", "AttnBackend.auto", "torch.float32" and "1.0".
std::string plain_value(std::string_view printed) {
  std::string word(text::trimmed(printed));
  std::erase_if(word, [](char letter) { return std::string_view("<>'\"").find(letter) != std::string_view::npos; });
  if (word.starts_with('$') || word.empty()) return word;
  if (std::isalpha(static_cast<unsigned char>(word[0])) != 0 && word.find('/') == std::string::npos)
    word = text::split(word.substr(word.rfind('.') + 1), ':')[0];
  if (word.ends_with(".0")) word.resize(word.size() - 2);
  return std::string(other_name(kDtypes, word, word));
}

// A setting's value as Python would print it.
std::string printed_value(const Node& node) {
  if (const Node* target = node.find("_target_")) {
    const Node* name = node.find("_name_");
    return name != nullptr ? name->text : node.find("_args_") != nullptr ? "" : target->text;
  }
  std::vector<std::string> items;
  for (const Node& item : node.items) {
    std::string letters;
    for (const Node& layer : item.items) letters += other_name(kLayoutLetters, layer.text, "?");
    items.push_back(item.is_list() ? letters : printed_value(item));
  }
  if (!node.is_list()) return node.text;
  return !items.empty() && node.items[0].is_list() ? text::joined(items, "|") : "[" + text::joined(items) + "]";
}

class Settings {
 public:
  // The first value of a name stays.
  void add(const std::string& name, const std::string& value, const Origin& origin) {
    const Node node = scalar_node(std::string(text::trimmed(value)), origin);
    const bool is_unset = node.text.empty() || node.text == "None" || node.is_word("null") || node.text == "[]";
    if (is_unset || find(name) != nullptr) return;
    values_.emplace_back(node).key = name;
    if (values_.size() > kMostSettings) node.fail(fmt::format("there are more than {} settings", kMostSettings));
  }

  void add_section(const Node& section) {
    const auto is_among = [](const Node& node, const auto& names) { return std::ranges::count(names, node.key) > 0; };
    for (const bool leading : {true, false}) {
      for (const Node& item : section.items) {
        if (is_among(item, kLeadingSections) != leading || is_among(item, kOtherSections)) continue;
        if (item.key == "peft" && item.find("dim") != nullptr) add("lora_rank", item.find("dim")->text, item.origin);
        if (item.key == "optim" && item.find("name") != nullptr) add("optim", item.find("name")->text, item.origin);
        if (item.is_map()) add_section(item);
        const bool names_value = !item.is_map() || item.key.ends_with("_dtype") || item.key.ends_with("_backend");
        // NeMo kept data_impl, which in Megatron marks an old release.
        if (names_value && item.key != "data_impl") add(item.key, printed_value(item), item.origin);
      }
    }
  }

  ArgumentList flags() const {
    ArgumentList flags;
    flags.holds_defaults = true;
    for (const Node& setting : values_) add_flag(setting, flags);
    add_implied(flags);
    drop_idle(flags);
    return flags;
  }

 private:
  static constexpr std::size_t kMostSettings = 1900;

  const Node* find(std::string_view name) const {
    const auto found = std::ranges::find(values_, name, &Node::key);
    return found == values_.end() ? nullptr : &*found;
  }
  bool is(std::string_view name, std::string_view word) const {
    return find(name) != nullptr && find(name)->is_word(word);
  }
  std::string lower(std::string_view name) const {
    return find(name) != nullptr ? text::lower_case(find(name)->text) : "";
  }

  // OmegaConf's ${model.seq_length} and ${.seq_length}.
  std::string resolved(std::string value) const {
    for (int hop = 0; hop < 8 && !value.empty() && shell::first_unknown(value) == value; ++hop) {
      const std::size_t start = value.find_last_of(".{") + 1;
      const Node* target = find(value.substr(start, value.size() - 1 - start));
      if (target == nullptr) break;
      value = target->text;
    }
    return value;
  }

  void add_flag(const Node& setting, ArgumentList& flags) const {
    const Node value = scalar_node(resolved(setting.text), setting.origin);
    std::string flag(other_name(kFlagsOfOtherNames, setting.key, setting.key));
    if (value.is_word("false")) flag = other_name(kFlagsWhenFalse, setting.key, "");
    std::ranges::replace(flag, '_', '-');
    const Node* earlier = flags.peek(flag);
    if (flag.empty() || (earlier != nullptr && earlier->text.find('$') == std::string::npos)) return;
    std::vector<std::string> words;
    const bool is_pattern = flag.ends_with("-freq") || flag.ends_with("-layout") || flag.ends_with("-pattern");
    if (is_pattern) {
      words = {value.text};
      std::erase(words[0], ' ');
    } else if (value.text.starts_with('[') || value.text.starts_with('(')) {
      for (const std::string& item : text::split(value.text.substr(1, value.text.size() - 2), ','))
        words.push_back(plain_value(item));
      std::erase(words, "");
    } else if (!value.is_word("true") && !value.is_word("false")) {
      words = {plain_value(value.text)};
    }
    flags.set(flag, words, setting.origin);
  }

  void add_implied(ArgumentList& flags) const {
    const auto imply = [&](bool holds, std::string_view flag, const std::vector<std::string>& values = {}) {
      if (holds && flags.peek(flag) == nullptr) flags.set(flag, values, values_.front().origin);
    };
    const auto says = [](const std::string& text, std::string_view part) { return text.find(part) != text.npos; };
    const std::string precision = lower("precision") + lower("mixed_precision");
    imply(says(precision, "bf16"), "bf16");
    imply(precision.starts_with("16") || precision.starts_with("fp16"), "fp16");
    imply(says(precision, "fp8"), "fp8-format", {"hybrid"});
    imply(says(precision, "nvfp4"), "fp4-format", {"e2m1"});
    for (const auto& [part, recipe] : {Names{"mxfp8", "mxfp8"}, {"current", "tensorwise"}, {"subchannel", "blockwise"}})
      imply(says(precision, part), "fp8-recipe", {std::string(recipe)});
    // Megatron had NeMo's names before it had a granularity.
    imply(find("activations_checkpoint_method") != nullptr && find("world_size") != nullptr, "recompute-granularity",
          {"full"});
    imply(lower("activation").ends_with("glu"), "swiglu");
    if (is("deepspeed", "true") && find("zero_optimization_stage") != nullptr)
      flags.set("zero-stage", {plain_value(lower("zero_optimization_stage"))}, values_.front().origin);
    imply(says(lower("optim"), "distributed"), "use-distributed-optimizer");
    imply(says(lower("grad_sync_dtype"), "bf16"), "grad-reduce-in-bf16");
    imply(find("num_query_groups") != nullptr && find("group_query_attention") == nullptr, "group-query-attention");
    imply(is("use_mcore_models", "false") && find("use_legacy_models") == nullptr, "use-legacy-models");
    // Before 2021, the batch was that of one replica.
    if (find("batch_size") != nullptr && find("micro_batch_size") == nullptr)
      imply(true, "micro-batch-size", {find("batch_size")->text});
  }

  // Defaults that would count as choices.
  void drop_idle(ArgumentList& flags) const {
    const auto drop = [&](bool is_idle, std::initializer_list<std::string_view> names) {
      for (const std::string_view name : is_idle ? names : std::initializer_list<std::string_view>{}) flags.erase(name);
    };
    const Node* chunks = flags.peek("num-virtual-stages-per-pipeline-rank");
    drop(is("group_query_attention", "false"), {"num-query-groups"});
    drop(is("fp8", "false"), {"fp8-e4m3", "fp8-hybrid"});
    drop(is("cpu_offloading", "false"), {"cpu-offloading-num-layers"});
    drop(!is("deepspeed", "true"), {"zero-stage", "deepspeed-activation-checkpointing"});
    drop(find("peft_scheme") != nullptr && !is("peft_scheme", "lora"), {"lora-rank"});
    drop(chunks == nullptr || chunks->is_word("1"), {"no-overlap-p2p-communication"});
    drop(true, {"batch-size", "encoder-num-layers", "deepspeed-config"});
  }

  std::vector<Node> values_;
};

// The name and the value of "  num_layers ........ 32", after whatever a launcher puts before each line.
std::optional<std::pair<std::string, std::string>> printed_setting(std::string_view line) {
  const std::size_t dots = line.find(" ...");
  const std::size_t value = dots == std::string_view::npos ? dots : line.find_first_not_of('.', dots + 1);
  if (value == std::string_view::npos) return std::nullopt;
  const std::string_view before = line.substr(0, dots);
  return std::pair(std::string(before.substr(before.find_last_of(" :") + 1)), std::string(line.substr(value)));
}

void add_typed_flags(const Node& section, ArgumentList& flags) {
  for (const Node& item : section.items) {
    if (item.is_map()) add_typed_flags(item, flags);
    if (!item.key.starts_with("--") || item.is_map() || item.is_word("false")) continue;
    std::vector<std::string> values(item.items.size());
    std::ranges::transform(item.items, values.begin(), &Node::text);
    const bool is_pattern = item.key.ends_with("-freq") || item.key.ends_with("-layout");
    if (is_pattern && item.is_list()) values = {"[" + text::joined(values, ",") + "]"};
    if (item.is_scalar() && !item.is_word("true")) {
      std::string words = item.text;
      std::erase_if(words,
                    [&](char letter) { return letter == '\\' || (!is_pattern && (letter == '[' || letter == ']')); });
      values = is_pattern ? std::vector{words} : text::split(words, ' ');
    }
    flags.set(item.key.substr(2), values, item.origin);
  }
}

}  // namespace

bool has_printed_arguments(std::string_view text) {
  return std::ranges::any_of(text::split(text, '\n'), [](const std::string& line) {
    const auto setting = printed_setting(line);
    return setting && (setting->first == "num_layers" || setting->first == "seq_length");
  });
}

ArgumentList printed_arguments(std::string_view text, const Origin& origin) {
  Settings settings;
  Origin place = origin;
  for (const std::string& line : text::split(text, '\n')) {
    constexpr std::string_view kWorld = "using world size: ";
    if (const std::size_t at = line.find(kWorld); at != std::string::npos) {
      // Excerpts keep this line, and it has the degrees too.
      for (const std::string& part : text::split(line.substr(at + 6), ',')) {
        const std::size_t colon = std::min(part.find(':'), part.size());
        std::string name(text::trimmed(part.substr(0, colon)));
        std::ranges::replace_if(name, [](char letter) { return letter == ' ' || letter == '-'; }, '_');
        const std::string_view value = text::trimmed(std::string_view(part).substr(std::min(colon + 1, part.size())));
        settings.add(name, std::string(value.substr(0, value.find(' '))), place);
      }
    } else if (const auto setting = printed_setting(line)) {
      settings.add(setting->first, setting->second, place);
    }
    if (place.line > 0) ++place.line;
  }
  return settings.flags();
}

bool is_recipe(std::string_view text) {
  return !text.starts_with("#!") && std::ranges::any_of(text::split(text, '\n'), [](const std::string& line) {
    const std::size_t colon = line.find(':');
    std::string key(line.substr(0, colon));
    std::erase_if(key, [](char letter) { return letter == '"' || letter == '{'; });
    return colon != std::string::npos &&
           std::ranges::any_of(std::array{"num_layers", "micro_batch_size", "global_batch_size", "trainer", "_target_"},
                               [&](std::string_view name) { return same_word(key, name); });
  });
}

ArgumentList recipe_arguments(std::string_view text, const Origin& origin) {
  const Node root = parse_yaml(text, origin);
  ArgumentList typed;
  add_typed_flags(root, typed);
  if (!typed.unread().empty()) return typed;
  Settings settings;
  settings.add_section(root);
  return settings.flags();
}

}  // namespace ranksweep::spec
