// What is known of Megatron-LM's flags, as of Megatron Core 0.20 and the older forks.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/spec/import/argument_list.hpp"

namespace ranksweep::spec {

// A flag whose value is that of a spec key.
struct ValueFlag {
  std::string_view flag;
  std::string_view key;
};

inline constexpr ValueFlag kModelFlags[] = {
    {"num-layers", "layers"},         {"hidden-size", "hidden"},   {"ffn-hidden-size", "ffn"},
    {"num-attention-heads", "heads"}, {"kv-channels", "head_dim"}, {"vocab-size", "vocab"},
};
inline constexpr ValueFlag kExpertFlags[] = {
    {"num-experts", "experts"},
    {"moe-router-topk", "top_k"},
    {"moe-ffn-hidden-size", "expert_ffn"},
    {"moe-shared-expert-intermediate-size", "shared_expert_ffn"},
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

// Sets the key of each flag that is given.
void copy_flags(ArgumentList& flags, std::span<const ValueFlag> table, Node& section);

// Warns of the flags that change a step's cost, and of those that are not known. The others pass in silence.
void warn_of_unread_flags(const std::string& file, const std::vector<std::string>& flags);

}  // namespace ranksweep::spec
