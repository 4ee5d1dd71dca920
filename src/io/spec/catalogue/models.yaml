# Shapes as their makers published them, in the spec's own keys.

# The paper's 1.3B has 24 heads of 128, and its 13B a width of 5140, neither of which its own heads divide.
gpt3-125m: &gpt3 {source: Brown et al. 2020, layers: 12, hidden: 768, heads: 12, vocab: 50257}
gpt3-350m: {<<: *gpt3, layers: 24, hidden: 1024, heads: 16}
gpt3-760m: {<<: *gpt3, layers: 24, hidden: 1536, heads: 16}
gpt3-1.3b: {<<: *gpt3, layers: 24, hidden: 2048, heads: 16}
gpt3-2.7b: {<<: *gpt3, layers: 32, hidden: 2560, heads: 32}
gpt3-6.7b: {<<: *gpt3, layers: 32, hidden: 4096, heads: 32}
gpt3-13b: {<<: *gpt3, layers: 40, hidden: 5120, heads: 40}
gpt3-175b: {<<: *gpt3, layers: 96, hidden: 12288, heads: 96}

megatron-22b: {source: Korthikanti et al. 2022, layers: 48, hidden: 6144, heads: 64, vocab: 51200}
megatron-39b: &megatron {source: Narayanan et al. 2021, layers: 48, hidden: 8192, heads: 64, vocab: 51200}
megatron-76b: {<<: *megatron, layers: 60, hidden: 10240, heads: 80}
megatron-145b: {<<: *megatron, layers: 80, hidden: 12288, heads: 96}
megatron-310b: {<<: *megatron, layers: 96, hidden: 16384, heads: 128}
megatron-530b: {<<: *megatron, layers: 105, hidden: 20480, heads: 128, aliases: [mt-nlg-530b, turing-530b]}
megatron-1t: {<<: *megatron, layers: 128, hidden: 25600, heads: 160}

llama-2-7b: &llama2 {source: Meta, family: llama, layers: 32, hidden: 4096, ffn: 11008, heads: 32, vocab: 32000}
llama-2-13b: {<<: *llama2, layers: 40, hidden: 5120, ffn: 13824, heads: 40}
llama-2-70b: {<<: *llama2, layers: 80, hidden: 8192, ffn: 28672, heads: 64, kv_heads: 8}
llama-3.2-1b: &llama3
  {source: Meta, family: llama, layers: 16, hidden: 2048, ffn: 8192, heads: 32, kv_heads: 8, vocab: 128256,
   tied_embeddings: true}
llama-3.2-3b: {<<: *llama3, layers: 28, hidden: 3072, ffn: 8192, heads: 24}
llama-3-8b:
  {<<: *llama3, layers: 32, hidden: 4096, ffn: 14336, heads: 32, tied_embeddings: false, aliases: [llama-3.1-8b]}
llama-3-70b:
  {<<: *llama3, layers: 80, hidden: 8192, ffn: 28672, heads: 64, tied_embeddings: false,
   aliases: [llama-3.1-70b, llama-3.3-70b]}
llama-3.1-405b:
  {<<: *llama3, layers: 126, hidden: 16384, ffn: 53248, heads: 128, tied_embeddings: false, aliases: [llama-3-405b]}
llama-4-scout: &llama4
  {source: Meta, family: llama, layers: 48, hidden: 5120, ffn: 16384, heads: 40, kv_heads: 8, head_dim: 128,
   vocab: 202048, experts: 16, top_k: 1, expert_ffn: 8192, shared_expert_ffn: 8192,
   layer_types: [chunked, chunked, chunked, full], aliases: [llama-4-scout-17b-16e-instruct]}
llama-4-maverick: {<<: *llama4, experts: 128, ffn_types: [mlp, experts], aliases: [llama-4-maverick-17b-128e-instruct]}

mistral-7b:
  {source: Mistral AI, family: llama, layers: 32, hidden: 4096, ffn: 14336, heads: 32, kv_heads: 8, vocab: 32768,
   aliases: [mistral-7b-v0.3]}
mistral-small-3.1-24b:
  {source: Mistral AI, family: llama, layers: 40, hidden: 5120, ffn: 32768, heads: 32, kv_heads: 8, head_dim: 128,
   vocab: 131072}
mixtral-8x7b: &mixtral
  {source: Mistral AI, family: llama, layers: 32, hidden: 4096, ffn: 14336, heads: 32, kv_heads: 8, vocab: 32000,
   experts: 8, top_k: 2}
mixtral-8x22b: {<<: *mixtral, layers: 56, hidden: 6144, ffn: 16384, heads: 48}

qwen2.5-7b: &qwen2
  {source: Alibaba, family: llama, layers: 28, hidden: 3584, ffn: 18944, heads: 28, kv_heads: 4, vocab: 152064,
   qkv_bias: true}
qwen2.5-14b: {<<: *qwen2, layers: 48, hidden: 5120, ffn: 13824, heads: 40, kv_heads: 8}
qwen2.5-32b: {<<: *qwen2, layers: 64, hidden: 5120, ffn: 27648, heads: 40, kv_heads: 8}
qwen2.5-72b: {<<: *qwen2, layers: 80, hidden: 8192, ffn: 29568, heads: 64, kv_heads: 8}
qwen3-8b: &qwen3
  {source: Alibaba, family: llama, layers: 36, hidden: 4096, ffn: 12288, heads: 32, kv_heads: 8, head_dim: 128,
   vocab: 151936, qk_norm: true}
qwen3-32b: {<<: *qwen3, layers: 64, hidden: 5120, ffn: 25600, heads: 64}
qwen3-30b-a3b: {<<: *qwen3, layers: 48, hidden: 2048, ffn: 6144, kv_heads: 4, experts: 128, top_k: 8, expert_ffn: 768}
qwen3-235b-a22b: {<<: *qwen3, layers: 94, heads: 64, kv_heads: 4, experts: 128, top_k: 8, expert_ffn: 1536}
qwen3.5-27b: &qwen35
  {<<: *qwen3, layers: 64, hidden: 5120, ffn: 17408, heads: 24, kv_heads: 4, head_dim: 256, vocab: 248320,
   attention_gate: true, layer_types: [linear, linear, linear, full], linear_value_heads: 48}
qwen3-next-80b-a3b:
  {<<: *qwen35, layers: 48, hidden: 2048, ffn: 5120, heads: 16, kv_heads: 2, vocab: 151936, linear_value_heads: 32,
   experts: 512, top_k: 10, expert_ffn: 512, shared_expert_ffn: 512, shared_expert_gate: true}

# These and the later models are without their multi-token-prediction layers.
deepseek-v2: &deepseek
  {source: DeepSeek, family: llama, layers: 60, hidden: 5120, ffn: 12288, heads: 128, head_dim: 128, vocab: 102400,
   experts: 160, top_k: 6, expert_ffn: 1536, shared_expert_ffn: 3072, dense_layers: 1, q_lora_rank: 1536,
   kv_lora_rank: 512, rope_head_dim: 64, expert_groups: 8, top_groups: 3}
deepseek-v2-lite:
  {<<: *deepseek, layers: 27, hidden: 2048, ffn: 10944, heads: 16, experts: 64, expert_ffn: 1408,
   shared_expert_ffn: 2816, q_lora_rank: 0, expert_groups: 0, top_groups: 0}
deepseek-v3: &deepseek3
  {<<: *deepseek, layers: 61, hidden: 7168, ffn: 18432, vocab: 129280, experts: 256, top_k: 8, expert_ffn: 2048,
   shared_expert_ffn: 2048, dense_layers: 3, router_bias: true, top_groups: 4}
deepseek-v3.2: {<<: *deepseek3, layer_types: [sparse]}
kimi-k2:
  {<<: *deepseek3, source: Moonshot AI, heads: 64, vocab: 163840, experts: 384, dense_layers: 1,
   expert_groups: 0, top_groups: 0, aliases: [kimi-k2-instruct]}
glm-5:
  {<<: *deepseek3, source: Z.ai, layers: 78, hidden: 6144, ffn: 12288, heads: 64, head_dim: 192, value_head_dim: 256,
   vocab: 154880, q_lora_rank: 2048, layer_types: [sparse], index_heads: 32, expert_groups: 0, top_groups: 0}
glm-4.5-air:
  {source: Z.ai, family: llama, layers: 46, hidden: 4096, ffn: 10944, heads: 96, kv_heads: 8, head_dim: 128,
   vocab: 151552, qkv_bias: true, experts: 128, top_k: 8, expert_ffn: 1408, shared_expert_ffn: 1408, dense_layers: 1,
   router_bias: true}
minimax-m2.5:
  {source: MiniMax, family: llama, layers: 62, hidden: 3072, ffn: 1536, heads: 48, kv_heads: 8, head_dim: 128,
   vocab: 200064, qk_norm: true, wide_qk_norm: true, experts: 256, top_k: 8, router_bias: true}

gpt-oss-20b: &gpt-oss
  {source: OpenAI, family: llama, layers: 24, hidden: 2880, ffn: 2880, heads: 64, kv_heads: 8, head_dim: 64,
   vocab: 201088, qkv_bias: true, linear_bias: true, experts: 32, top_k: 4, router_bias: true, attention_sinks: all,
   sliding_window: 128, layer_types: [sliding, full]}
gpt-oss-120b: {<<: *gpt-oss, layers: 36, experts: 128}

gemma-3-1b:
  {source: Google, family: llama, layers: 26, hidden: 1152, ffn: 6912, heads: 4, kv_heads: 1, head_dim: 256,
   vocab: 262144, tied_embeddings: true, qk_norm: true, norms_per_layer: 4, sliding_window: 512,
   layer_types: [sliding, sliding, sliding, sliding, sliding, full], aliases: [gemma-3-1b-it]}
olmo-3-7b:
  {source: Ai2, family: llama, layers: 32, hidden: 4096, ffn: 11008, heads: 32, vocab: 100278, qk_norm: true,
   wide_qk_norm: true, sliding_window: 4096, layer_types: [sliding, sliding, sliding, full]}

nemotron-4-340b:
  {source: NVIDIA, family: llama, layers: 96, hidden: 18432, ffn: 73728, heads: 96, kv_heads: 8, vocab: 256000,
   gated_mlp: false, norm: layer}
nemotron-3-nano-30b-a3b:
  {source: NVIDIA, family: llama, layers: 52, hidden: 2688, ffn: 1856, heads: 32, kv_heads: 2, head_dim: 128,
   vocab: 131072, gated_mlp: false, positions: none, experts: 128, top_k: 6, shared_expert_ffn: 3712,
   router_bias: true, mamba_heads: 64, layer_types: [mamba, none, mamba, none, mamba, full, none, mamba, none, mamba,
   none, mamba, full, none, mamba, none, mamba, none, mamba, full, none, mamba, none, mamba, none, mamba, full, none,
   mamba, none, mamba, none, mamba, full, none, mamba, none, mamba, none, mamba, none, mamba, full, none, mamba, none,
   mamba, none], ffn_types: [none, experts, none, experts, none, none, experts, none, experts, none, experts, none,
   none, experts, none, experts, none, experts, none, none, experts, none, experts, none, experts, none, none, experts,
   none, experts, none, experts, none, none, experts, none, experts, none, experts, none, experts, none, none, experts,
   none, experts, none, experts]}
