// What `transformers` 5.17 gives the keys that a config leaves out, where that is neither null nor false.
#include "io/spec/import/config_reader.hpp"

namespace ranksweep::spec {

std::string_view config_defaults(std::string_view type) {
  static constexpr std::pair<std::string_view, std::string_view> kDefaults[] = {
      {"cohere",
       "num_hidden_layers=40 hidden_size=8192 intermediate_size=22528 num_attention_heads=64 vocab_size=256000 "
       "tie_word_embeddings=true"},
      {"cohere2",
       "num_hidden_layers=40 hidden_size=8192 intermediate_size=22528 num_attention_heads=64 vocab_size=256000 "
       "tie_word_embeddings=true sliding_window=4096"},
      {"deepseek_v2",
       "num_hidden_layers=32 hidden_size=4096 intermediate_size=11008 num_attention_heads=32 vocab_size=102400 "
       "n_routed_experts=64 moe_intermediate_size=1407 n_shared_experts=2 first_k_dense_replace=0 kv_lora_rank=512 "
       "q_lora_rank=1536 qk_nope_head_dim=128 qk_rope_head_dim=64 v_head_dim=128"},
      {"deepseek_v3",
       "num_hidden_layers=61 hidden_size=7168 intermediate_size=18432 num_attention_heads=128 "
       "num_key_value_heads=128 vocab_size=129280 n_routed_experts=256 num_experts_per_tok=8 "
       "moe_intermediate_size=2048 n_shared_experts=1 first_k_dense_replace=3 kv_lora_rank=512 q_lora_rank=1536 "
       "qk_nope_head_dim=128 qk_rope_head_dim=64 v_head_dim=128"},
      {"deepseek_v32",
       "num_hidden_layers=61 hidden_size=7168 intermediate_size=18432 num_attention_heads=128 "
       "num_key_value_heads=128 vocab_size=129280 n_routed_experts=256 num_experts_per_tok=8 "
       "moe_intermediate_size=2048 n_shared_experts=1 first_k_dense_replace=3 kv_lora_rank=512 q_lora_rank=1536 "
       "qk_nope_head_dim=128 qk_rope_head_dim=64 v_head_dim=128 index_n_heads=64"},
      {"gemma",
       "num_hidden_layers=28 hidden_size=3072 intermediate_size=24576 num_attention_heads=16 num_key_value_heads=16 "
       "head_dim=256 vocab_size=256000 tie_word_embeddings=true"},
      {"gemma2",
       "num_hidden_layers=26 hidden_size=2304 intermediate_size=9216 num_attention_heads=8 num_key_value_heads=4 "
       "head_dim=256 vocab_size=256000 tie_word_embeddings=true sliding_window=4096"},
      {"gemma3_text",
       "num_hidden_layers=26 hidden_size=2304 intermediate_size=9216 num_attention_heads=8 num_key_value_heads=4 "
       "head_dim=256 vocab_size=262208 tie_word_embeddings=true sliding_window=4096"},
      {"gemma4_text",
       "num_hidden_layers=30 hidden_size=2304 intermediate_size=9216 num_attention_heads=8 num_key_value_heads=4 "
       "head_dim=256 vocab_size=262144 tie_word_embeddings=true sliding_window=512 hidden_size_per_layer_input=256 "
       "global_head_dim=512"},
      {"glm4_moe",
       "num_hidden_layers=46 hidden_size=4096 intermediate_size=10944 num_attention_heads=96 num_key_value_heads=8 "
       "vocab_size=151552 n_routed_experts=128 num_experts_per_tok=8 moe_intermediate_size=1408 n_shared_experts=1 "
       "first_k_dense_replace=1"},
      {"glm4_moe_lite",
       "num_hidden_layers=47 hidden_size=2048 intermediate_size=10240 num_attention_heads=20 num_key_value_heads=20 "
       "vocab_size=154880 n_routed_experts=64 num_experts_per_tok=4 moe_intermediate_size=1536 n_shared_experts=1 "
       "first_k_dense_replace=1 kv_lora_rank=512 q_lora_rank=768 qk_nope_head_dim=192 qk_rope_head_dim=64 "
       "v_head_dim=256"},
      {"glm_moe_dsa",
       "num_hidden_layers=78 hidden_size=6144 intermediate_size=12288 num_attention_heads=64 num_key_value_heads=64 "
       "vocab_size=154880 n_routed_experts=256 num_experts_per_tok=8 moe_intermediate_size=2048 n_shared_experts=1 "
       "first_k_dense_replace=3 kv_lora_rank=512 q_lora_rank=2048 qk_nope_head_dim=192 qk_rope_head_dim=64 "
       "v_head_dim=256 index_n_heads=32"},
      {"gpt_oss",
       "num_hidden_layers=36 hidden_size=2880 intermediate_size=2880 num_attention_heads=64 num_key_value_heads=8 "
       "head_dim=64 vocab_size=201088 sliding_window=128 num_local_experts=128 num_experts_per_tok=4"},
      {"granite",
       "num_hidden_layers=32 hidden_size=4096 intermediate_size=11008 num_attention_heads=32 vocab_size=32000"},
      {"llama",
       "num_hidden_layers=32 hidden_size=4096 intermediate_size=11008 num_attention_heads=32 vocab_size=32000"},
      {"llama4_text",
       "num_hidden_layers=48 hidden_size=5120 intermediate_size=8192 intermediate_size_mlp=16384 "
       "num_attention_heads=40 num_key_value_heads=8 head_dim=128 vocab_size=202048 attention_chunk_size=8192 "
       "num_local_experts=16 num_experts_per_tok=1"},
      {"mimo_v2_flash",
       "num_hidden_layers=48 hidden_size=4096 intermediate_size=16384 num_attention_heads=64 num_key_value_heads=4 "
       "head_dim=192 vocab_size=152576 sliding_window=128 n_routed_experts=256 num_experts_per_tok=8 "
       "moe_intermediate_size=2048 first_k_dense_replace=1 v_head_dim=128"},
      {"minimax_m2",
       "num_hidden_layers=62 hidden_size=3072 intermediate_size=1536 num_attention_heads=48 num_key_value_heads=8 "
       "head_dim=128 vocab_size=200064 num_local_experts=256 num_experts_per_tok=8"},
      {"ministral",
       "num_hidden_layers=32 hidden_size=4096 intermediate_size=14336 num_attention_heads=32 num_key_value_heads=8 "
       "vocab_size=32000 sliding_window=4096"},
      {"ministral3",
       "num_hidden_layers=34 hidden_size=4096 intermediate_size=14336 num_attention_heads=32 num_key_value_heads=8 "
       "head_dim=128 vocab_size=131072"},
      {"mistral",
       "num_hidden_layers=32 hidden_size=4096 intermediate_size=14336 num_attention_heads=32 num_key_value_heads=8 "
       "vocab_size=32000 sliding_window=4096"},
      {"mixtral",
       "num_hidden_layers=32 hidden_size=4096 intermediate_size=14336 num_attention_heads=32 num_key_value_heads=8 "
       "vocab_size=32000 num_local_experts=8 num_experts_per_tok=2"},
      {"nemotron",
       "num_hidden_layers=32 hidden_size=6144 intermediate_size=24576 num_attention_heads=48 vocab_size=256000"},
      {"nemotron_h",
       "num_hidden_layers=4 hidden_size=4096 intermediate_size=21504 num_attention_heads=32 num_key_value_heads=8 "
       "head_dim=128 vocab_size=131072 n_routed_experts=8 num_experts_per_tok=2 moe_intermediate_size=7688 "
       "n_shared_experts=1 moe_shared_expert_intermediate_size=7688 mamba_num_heads=128"},
      {"olmo2",
       "num_hidden_layers=32 hidden_size=4096 intermediate_size=11008 num_attention_heads=32 vocab_size=50304"},
      {"olmo3",
       "num_hidden_layers=32 hidden_size=4096 intermediate_size=11008 num_attention_heads=32 vocab_size=50304 "
       "sliding_window=4096"},
      {"olmoe",
       "num_hidden_layers=16 hidden_size=2048 intermediate_size=2048 num_attention_heads=16 vocab_size=50304 "
       "num_experts=64 num_experts_per_tok=8"},
      {"phi3", "num_hidden_layers=32 hidden_size=3072 intermediate_size=8192 num_attention_heads=32 vocab_size=32064"},
      {"qwen2",
       "num_hidden_layers=32 hidden_size=4096 intermediate_size=22016 num_attention_heads=32 num_key_value_heads=32 "
       "vocab_size=151936 sliding_window=4096"},
      {"qwen2_moe",
       "num_hidden_layers=24 hidden_size=2048 intermediate_size=5632 num_attention_heads=16 num_key_value_heads=16 "
       "vocab_size=151936 sliding_window=4096 num_experts=60 num_experts_per_tok=4 moe_intermediate_size=1408 "
       "shared_expert_intermediate_size=5632"},
      {"qwen3",
       "num_hidden_layers=32 hidden_size=4096 intermediate_size=22016 num_attention_heads=32 num_key_value_heads=32 "
       "head_dim=128 vocab_size=151936 sliding_window=4096"},
      {"qwen3_5_moe_text",
       "num_hidden_layers=40 hidden_size=2048 intermediate_size=512 num_attention_heads=16 num_key_value_heads=2 "
       "head_dim=256 vocab_size=248320 num_experts=256 num_experts_per_tok=8 moe_intermediate_size=512 "
       "shared_expert_intermediate_size=512"},
      {"qwen3_5_text",
       "num_hidden_layers=32 hidden_size=4096 intermediate_size=12288 num_attention_heads=16 num_key_value_heads=4 "
       "head_dim=256 vocab_size=248320"},
      {"qwen3_moe",
       "num_hidden_layers=24 hidden_size=2048 intermediate_size=6144 num_attention_heads=32 num_key_value_heads=4 "
       "vocab_size=151936 sliding_window=4096 num_experts=128 num_experts_per_tok=8 moe_intermediate_size=768"},
      {"qwen3_next",
       "num_hidden_layers=48 hidden_size=2048 intermediate_size=5632 num_attention_heads=16 num_key_value_heads=2 "
       "head_dim=256 vocab_size=151936 num_experts=512 num_experts_per_tok=10 moe_intermediate_size=512 "
       "shared_expert_intermediate_size=512"},
      {"qwen3_vl_moe_text",
       "num_hidden_layers=24 hidden_size=2048 intermediate_size=5632 num_attention_heads=16 num_key_value_heads=16 "
       "vocab_size=151936 num_experts=60 num_experts_per_tok=4 moe_intermediate_size=1408"},
      {"qwen3_vl_text",
       "num_hidden_layers=32 hidden_size=4096 intermediate_size=22016 num_attention_heads=32 num_key_value_heads=32 "
       "head_dim=128 vocab_size=151936"},
      {"smollm3",
       "num_hidden_layers=36 hidden_size=2048 intermediate_size=11008 num_attention_heads=16 num_key_value_heads=4 "
       "vocab_size=128256 tie_word_embeddings=true"},
      {"starcoder2",
       "num_hidden_layers=30 hidden_size=3072 intermediate_size=12288 num_attention_heads=24 num_key_value_heads=2 "
       "vocab_size=49152 tie_word_embeddings=true"},
  };
  for (const auto& [name, defaults] : kDefaults) {
    if (name == type) return defaults;
  }
  return {};
}

}  // namespace ranksweep::spec
