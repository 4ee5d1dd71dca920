#include "io/spec/import/megatron_flags.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "io/text/errors.hpp"
#include "io/text/text.hpp"

namespace ranksweep::spec {
namespace {

// A flag belongs to a list when it holds one of the list's words, between hyphens.
constexpr std::string_view kCostlyWords =
    "fusion offload offloading cuda-graph recompute distribute-saved-activations checkpoint-num-layers "
    "partition-activations fp4 fp8-param-gather fp8-recipe first-last-layers-bf16 batch-size-schedule rampup "
    "empty-unused-memory-level precision-aware exp-avg main-grads main-params muon mtp mamba hybrid fsdp fsdp2 bucket "
    "buckets overlap capacity deepep moe-layer-freq moe-token-dispatcher-type moe-router-dtype moe-latent-size "
    "moe-shared-expert-gate cp-comm-type defer-embedding-wgrad-compute delay-wgrad-compute optimizer-instances "
    "make-vocab-size-divisible-by fp32-residual-connection window-size window-attn deterministic-mode nccl-ub sharp "
    "microbatch-group-size linear-attention linear-conv attention-variant dsa scatter-gather v-head-dim "
    "persist-layer-norm "
    "embed-layernorm pp-partition-method expert-interval";
constexpr std::string_view kHarmlessWords =
    "lr adam weight-decay clip-grad init seed log logging logger tensorboard wandb save load ckpt checkpoint eval exit "
    "data dataloader dataset split tokenizer tiktoken vocab-file merge-file num-workers mmap eod reset mask loss-scale "
    "hysteresis epsilon rotary rope mscale yarn layernorm-1p profile timing timeout backend master rdzv rank "
    "standalone max-restarts tee manual-gc finetune per-token-loss aux-loss z-loss moe-router moe-grouped-gemm "
    "softmax-in-fp32 query-key-layer-scaling fp8-amax fp8-margin fp8-interval straggler override scheduler "
    "mtp-loss cuda-graph-warmup rng-tracker cpu-initialization check-for-nan deepspeed-config train";

bool holds_word(const std::string& flag, std::string_view words) {
  std::string padded = "-" + text::lower_case(flag) + "-";
  std::ranges::replace(padded, '_', '-');
  return std::ranges::any_of(text::split(words, ' '),
                             [&](const std::string& word) { return padded.find("-" + word + "-") != padded.npos; });
}

}  // namespace

void FlagWriter::when(bool wanted, std::string_view flag) {
  if (wanted) words(flag, {});
}

void FlagWriter::words(std::string_view flag, const std::vector<std::string>& values) {
  text_ += fmt::format("--{}", flag);
  for (const std::string& value : values) text_ += " " + text::shell_word(value);
  text_ += '\n';
}

void FlagWriter::table(std::span<const ValueFlag> flags, const KeyTexts& keys) {
  for (const auto& [flag, key] : flags) {
    const auto found = std::ranges::find(keys, key, &KeyTexts::value_type::first);
    if (found != keys.end() && found->second != "0") word(flag, found->second);
  }
}

void set_switch(Node& section, std::string_view key, bool value) { section.set(key, value ? "true" : "false"); }

bool has_any(ArgumentList& flags, std::initializer_list<std::string_view> names) {
  return std::ranges::count_if(names, [&](std::string_view name) { return flags.has(name); }) > 0;
}

void copy_flags(ArgumentList& flags, std::span<const ValueFlag> table, Node& section) {
  for (const auto& [flag, key] : table) {
    if (const Node* value = flags.value(flag)) section.set(key, *value);
  }
}

void warn_of_unread_flags(const std::string& file, const std::vector<std::string>& flags) {
  std::vector<std::string> costly;
  std::vector<std::string> unknown;
  for (const std::string& flag : flags) {
    if (flag == "optimizer" || holds_word(flag, kCostlyWords)) {
      costly.push_back("--" + flag);
    } else if (!holds_word(flag, kHarmlessWords)) {
      unknown.push_back("--" + flag);
    }
  }
  if (!costly.empty())
    text::warn(fmt::format("{}: these affect the cost but are not modelled: {}", file, text::joined(costly)));
  if (!unknown.empty())
    text::warn(fmt::format("{}: these are not known, and are not modelled: {}", file, text::joined(unknown)));
}

}  // namespace ranksweep::spec
