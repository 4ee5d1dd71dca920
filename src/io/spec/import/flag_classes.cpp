// Every flag of Megatron-LM d98e8a6 that the reader may leave unread, and the usual ones of its forks and of torchrun.
// These are shell patterns, and the first list that matches decides.
#include "io/spec/import/flag_classes.hpp"

#include <fnmatch.h>

#include <algorithm>

#include "io/text/text.hpp"

namespace ranksweep::spec {
namespace {

constexpr std::string_view kCostly =
    "tensor-parallel-num-weight-shards expert-tensor-parallel-num-weight-shards gtp-* "
    "pipeline-model-parallel-comm-backend hierarchical-context-parallel-sizes hybrid-context-parallel "
    "deterministic-mode tp-comm-overlap-rs-dgrad tp-comm-overlap-cfg no-tp-comm-* disable-tp-comm-* "
    "cross-entropy-loss-fusion delay-wgrad-compute overlap-dispatch-backward-with-experts-wgrad "
    "ep-overlap-early-attn-memory-release use-ring-exchange-p2p defer-embedding-wgrad-compute "
    "overlap-p2p-communication-warmup-flush no-overlap-p2p-communication mtp-standalone mtp-use-repeated-layer "
    "mtp-detach-heads mtp-hsm mtp-hybrid-override-pattern flash-attention-version fp32-residual-connection qk-l2-norm "
    "qk-clip log-max-attention-logit experimental-attention-variant dsa-indexer-use-sparse-loss "
    "disable-bf16-reduced-precision-matmul use-fused-weighted-squared-relu fused-residual-rmsnorm "
    "use-transformer-engine-op-fuser use-te-activation-func distribute-saved-activations *-quantizer-factory "
    "no-fp8-wgrad disable-fp8-wgrad fp8-output-proj first-last-layers-bf16 te-precision-config-file "
    "use-kitchen-attention high-priority-a2a-comm-stream moe-shared-expert-overlap use-grouped-gemm-for-* "
    "moe-router-padding-for-* moe-router-force-biased moe-use-grouped-tensor moe-single-grouped-* "
    "moe-permute-fusion-into-hybridep moe-hybridep-pad-* moe-expert-capacity-factor moe-expert-rank-capacity-factor "
    "moe-pad-expert-input-to-capacity moe-latent-size moe-ncclep-zero-copy moe-paged-stash enable-mhc-connections "
    "batch-invariant-mode symmetric-ar-type disable-mamba-mem-eff-path gdp-cutedsl-kernel "
    "delay-offload-until-cuda-graph window-size window-attn-skip-freq rampup-batch-size step-batch-size-schedule "
    "decrease-batch-size-if-needed empty-unused-memory-level no-masked-softmax-fusion no-bias-*-fusion no-rope-fusion "
    "no-persist-layer-norm no-gradient-accumulation-fusion disable-jit-fuser optimizer-cuda-graph "
    "overlap-cpu-optimizer-d2h-h2d use-torch-optimizer-for-cpu-offload no-pin-cpu-* freeze-all-layers "
    "fp16-lm-cross-entropy output-logit-dtype nccl-communicator-config-path use-sharp *-align-grad-reduce "
    "no-align-param-gather ddp-num-buckets ddp-bucket-size ddp-reduce-scatter-with-fp32-accumulation "
    "overlap-param-gather-with-optimizer-step use-nccl-ub fsdp-double-buffer keep-fp8-transpose-cache "
    "enable-full-sharding-in-hsdp megatron-fsdp-max-pool-double-buffer fake-process-group reset-attention-mask "
    "dataloader-inter-document-masking mla-down-proj-fusion heterogeneous-layers-* yaml-cfg use-checkpoint-args "
    "use-mp-args-from-checkpoint-args perform-rl-step skip-train logits-save-dir logits-load-dir decoder-num-layers "
    "decoder-seq-length vision-pretraining standalone-embedding-stage partition-activations checkpoint-in-cpu "
    "contigious-checkpointing synchronize-each-layer deepspeed-offload-param deepspeed-zero-* "
    "disable-moe-token-dropping num-micro-batches-with-partial-activation-checkpoints "
    "activations-checkpoint-layers-per-pipeline parallel-block use-fsdp fsdp no-scatter-gather-tensors-in-pipeline "
    "no-async-tensor-model-parallel-allreduce";

constexpr std::string_view kTuning =
    "optimizer tp-comm-bootstrap-backend cross-entropy-fusion-impl wgrad-deferral-limit max-seqlen-per-dp-cp-rank "
    "cpu-offloading-* dsa-* no-dsa-* disable-dsa-* linear-* mamba-* gdp-* mhc-* mlp-chunks-for-training recompute-* "
    "checkpoint-num-layers fp8-recipe fp4-recipe fp?-param-gather fp8-*-attention num-layers-at-*-in-bf16 kitchen-* "
    "moe-router-dtype moe-router-num-groups moe-router-group-topk moe-router-topk moe-ffn-hidden-size moe-layer-freq "
    "moe-shared-expert-* moe-token-dispatcher-type moe-enable-deepep moe-flex-* moe-deepep-* moe-hybridep-* "
    "moe-dispatch-fwd-dtype moe-combine-bwd-dtype moe-mlp-glu-interleave-size moe-paged-stash-* "
    "moe-router-force-load-balancing moe-train-capacity-factor batch-invariant-backend offload-modules "
    "min-offloaded-tensor-size delta-offload-* activation-offload-fraction fine-grained-offloading-* "
    "optimizer-offload-fraction make-vocab-size-divisible-by no-pad-vocab-size disable-pad-vocab-size vocab-extra-ids "
    "muon-no-split-qkv muon-num-ns-steps muon-tp-mode muon-use-syrk muon-fp32-matmul-prec muon-scalar-optimizer "
    "reuse-grad-buf-for-mxfp8-param-ag sharp-enabled-group high-priority-stream-groups ddp-param-name-patterns-* "
    "megatron-fsdp-* fsdp-* no-use-layer-wise-param-layout disable-symmetric-registration create-all-gather-group "
    "*-sharding-strategy no-gradient-reduce-div-fusion suggested-communication-unit-size torch-fsdp2-* cp-comm-type "
    "cuda-graph-scope cuda-graph-modules main-grads-dtype main-params-dtype exp-avg-* q-lora-rank kv-lora-rank "
    "qk-head-dim qk-pos-emb-head-dim v-head-dim hybrid-* is-hybrid-model spec softmax-type "
    "no-create-attention-mask-in-dataloader no-clone-scatter-* disable-clone-scatter-* pp-partition-method "
    "encoder-num-layers tp-comm-split-* zero-*-bucket-size remote-device bucket-cap-mb";

constexpr std::string_view kHarmless =
    "help no-initialization use-cpu-initialization mtp-loss-scaling-factor apply-residual-connection-post-layernorm "
    "*-epsilon apply-layernorm-1p glu-linear-offset activation-func-clamp-value rotary-* *rope-scaling* rope-type "
    "no-rope-freq *yarn-* mrope-section mscale* relative-attention-* qk-clip-* calculate-per-token-loss *init-method* "
    "init-model-with-meta-device use-mup mup-* *query-key-layer-scaling fp8-margin fp8-interval fp8-amax-* "
    "moe-enable-routing-replay moe-router-* moe-grouped-gemm moe-permute-fusion moe-*-loss-coeff moe-loss-coeff "
    "moe-input-jitter-eps moe-per-layer-logging moe-token-drop-policy moe-apply-probs-on-input moe-*upcycling* "
    "moe-routing-trace-* moe-eval-capacity-factor moe-min-capacity create-moe-param-group cuda-graph-warmup-steps "
    "config-logger-dir *inference* flash-decode *-for-prefill *-chunked-prefill cache-mla-latents max-tokens-to-oom "
    "*bert-* use-legacy-static-engine decode-only-cuda-graphs num-speculative-tokens use-same-sampling-seed-* "
    "onnx-safe *weight-decay* apply-wd-* clip-grad adam-* sgd-momentum muon-* lion-* profile* *-profiler* record-* "
    "memory-snapshot-path nvtx-ranges check-* no-check-for-nan-* gpu-sniff-test-interval train-* exit-* *manual-gc* "
    "iterations-to-skip result-rejected-* dump-param-* dataloader-* rl-* no-rl-* grpo-* langrl-* refit-method seed "
    "*-rng-tracker data-parallel-random-init lr lr-* *-lr warmup *opt-param-scheduler *-lr-scheduler save* no-save-* "
    "disable-save-* persistent-save-interval load* no-load-* non-persistent-* finetune pretrained-checkpoint *ckpt* "
    "*-from-checkpoint-args *strict-fsdp-dtensor-load async-* distrib-optim-* replication* verify-integrity "
    "universal-checkpoint *loss-scale* hysteresis attention-softmax-in-fp32 distributed-* local-rank lazy-mpu-init "
    "disable-gloo-process-groups *flight-recorder-* ddp-pad-buckets-* ddp-average-in-collective *eval-* test-* "
    "full-validation *validation-set* valid-* *data-* per-dataset-* *dataset* phase-transition-iterations split "
    "no-mmap-bin-files mock-data sample-rate mask-* short-seq-prob num-workers reset-position-ids eod-mask-loss "
    "object-storage-* allow-ambiguous-pad-tokens fim-* vocab-file merge-file *tokenizer* tiktoken-* trust-remote-code "
    "chat-template use-gigatoken adlr-* ict-* biencoder-* query-in-block-prob use-one-sent-docs retriever-* "
    "embedding-path indexer-* num-classes img-? num-channels patch-dim classes-fraction head-lr-mult vision-* swin-* "
    "iter-per-epoch dino-* log-* *-log-* logging-* logits-* tensorboard-* wandb-* *barrier-with-level-1-timing otel-* "
    "*straggler* run-workload-* enable-experimental *one-logger* app-tag-* inprocess-* *-ft-* ft-* error-injection-* "
    "rerun-mode *-msc sft sft-* fault-injector-* master-* rdzv-* node-rank standalone max-restarts tee redirects role "
    "use-env hostfile num-nodes num-gpus launcher no-pipeline-parallel deepspeed-config deepscale* kill-switch-path "
    "abort-on-* sync-tp-duplicated-parameters codecarbon-dir use-contiguous-buffers-in-ddp "
    "no-contiguous-buffers-in-local-ddp";

}  // namespace

FlagClass class_of_flag(std::string_view name) {
  static const std::vector<std::string> lists[] = {text::split(kCostly, ' '), text::split(kTuning, ' '),
                                                   text::split(kHarmless, ' ')};
  std::string plain = text::lower_case(name);
  std::ranges::replace(plain, '_', '-');
  const auto* list = std::ranges::find_if(lists, [&](const std::vector<std::string>& patterns) {
    return std::ranges::any_of(patterns,
                               [&](const std::string& each) { return fnmatch(each.c_str(), plain.c_str(), 0) == 0; });
  });
  return static_cast<FlagClass>(list - std::begin(lists));
}

}  // namespace ranksweep::spec
