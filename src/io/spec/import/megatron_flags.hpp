// What is known of Megatron-LM's flags, as of Megatron Core 0.20 and the older forks.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/spec/import/argument_list.hpp"
#include "io/spec/yaml_text.hpp"

namespace ranksweep::spec {

// A flag whose value is that of a spec key.
struct ValueFlag {
  std::string_view flag;
  std::string_view key;
};

inline constexpr ValueFlag kModelFlags[] = {
    {"num-layers", "layers"},         {"hidden-size", "hidden"},   {"ffn-hidden-size", "ffn"},
    {"num-attention-heads", "heads"}, {"kv-channels", "head_dim"}, {"vocab-size", "vocab"},
    {"mtp-num-layers", "mtp_layers"},
};
inline constexpr ValueFlag kExpertFlags[] = {
    {"num-experts", "experts"},
    {"moe-router-topk", "top_k"},
    {"moe-ffn-hidden-size", "expert_ffn"},
    {"moe-shared-expert-intermediate-size", "shared_expert_ffn"},
    {"moe-router-num-groups", "expert_groups"},
    {"moe-router-group-topk", "top_groups"},
};
inline constexpr ValueFlag kLatentFlags[] = {
    {"q-lora-rank", "q_lora_rank"},
    {"kv-lora-rank", "kv_lora_rank"},
    {"qk-head-dim", "head_dim"},
    {"qk-pos-emb-head-dim", "rope_head_dim"},
};
inline constexpr ValueFlag kTrainingFlags[] = {{"seq-length", "seq_len"}, {"global-batch-size", "global_batch"}};
inline constexpr ValueFlag kLayoutFlags[] = {
    {"micro-batch-size", "micro_batch"}, {"tensor-model-parallel-size", "tp"}, {"pipeline-model-parallel-size", "pp"},
    {"context-parallel-size", "cp"},     {"expert-model-parallel-size", "ep"}, {"expert-tensor-parallel-size", "etp"},
};

// The data loader builds a mask of the square of the sequence, which the model takes as turned off beyond this.
inline constexpr int kLongestMaskedSequence = 8192;

// One flag a line, as a shell reads them.
class FlagWriter {
 public:
  const std::string& text() const { return text_; }

  void when(bool wanted, std::string_view flag);
  void word(std::string_view flag, std::string_view value) { words(flag, {std::string(value)}); }
  void words(std::string_view flag, const std::vector<std::string>& values);
  void number(std::string_view flag, std::int64_t value) { word(flag, std::to_string(value)); }
  // Those of the table whose keys have a value other than 0.
  void table(std::span<const ValueFlag> flags, const KeyTexts& keys);

 private:
  std::string text_;
};

void set_switch(Node& section, std::string_view key, bool value);

// Reads every one of the flags, so that none is left unread.
bool has_any(ArgumentList& flags, std::initializer_list<std::string_view> names);

// Sets the key of each flag that is given.
void copy_flags(ArgumentList& flags, std::span<const ValueFlag> table, Node& section);

// Warns of the flags that change a step's cost, and of those that are not known. The others pass in silence.
void warn_of_unread_flags(const std::string& file, const ArgumentList& flags);

}  // namespace ranksweep::spec
