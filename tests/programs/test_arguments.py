"""--megatron-args on launch scripts, recipes and the head of a log, as people have them."""
import json

import pytest

from harness import ENVIRONMENT, ranksweep

SHAPE = "--hidden-size 1024 --num-attention-heads 16 --vocab-size 32000 --seq-length 2048"
SIZES = f"--num-layers 12 {SHAPE} --micro-batch-size 2 --global-batch-size 64"


@pytest.fixture
def read(tmp_path):
    def estimate(text, *options, name="job.sh", cluster="8 x h100-sxm", status=0):
        (tmp_path / name).write_text(text)
        done = ranksweep("estimate", "--megatron-args", tmp_path / name, "--cluster", cluster, "--format", "json",
                         *options, status=status)
        return {**json.loads(done.stdout or "{}"), "stderr": done.stderr}
    return estimate


def has(point, **expected):
    assert {key: point[key] for key in expected} == expected


def test_only_what_reaches_the_launch_counts(read):
    has(read(f"""
        UNUSED="--recompute-activations"
        LOW=0
        EXTRA=
        [ $LOW = 1 ] && EXTRA="--fp8-format hybrid"
        echo "would run --num-layers 99"
        srun --nodes 3 --container-image x bash -c "torchrun pretrain_gpt.py {SIZES} --bf16 $EXTRA" | tee log
        """), layers=12, dtype="bf16", recompute="none", stderr="")


def test_a_guess_is_named_only_where_it_matters(read):
    script = f"""
        [ -d "$OUT" ] || mkdir "$OUT"
        EXTRA=
        if [ "$REDO" = yes ]; then EXTRA=--recompute-activations; fi
        torchrun pretrain_gpt.py {SIZES} --bf16 $EXTRA --save $OUT"""
    warning, = read(script)["stderr"].splitlines()
    assert "job.sh:4" in warning and "--recompute-activations" in warning and "--set env.REDO=" in warning
    has(read(script, "--set", "env.REDO=yes"), recompute="selective", stderr="")


def test_unknown_sizes_are_all_named_and_taken_from_set(read):
    script = f"TP=$(nvidia-smi -L | wc -l)\ntorchrun x.py --num-layers $1 {SHAPE} --tensor-model-parallel-size $TP"
    error = read(script, status=2)["stderr"]
    assert all(words in error for words in ("model.layers=N", "env.1=", "layout.tp=N", "env.TP="))
    has(read(script, "--set", "model.layers=6", "--set", "env.TP=4"), layers=6, tp=4, global_batch=2)
    assert "no shell script" in read(SIZES, "--set", "env.TP=4", status=2)["stderr"]


def test_what_may_hold_flags_is_named(read):
    warning = read(f"source ./absent.sh\ntorchrun x.py {SIZES} --lr $LR ${{MORE[@]}}")["stderr"]
    assert "${MORE} is not known" in warning and "absent.sh" in warning and "LR" not in warning
    assert "first of 2" in read(f"for n in 1 2; do torchrun x.py {SIZES} --seed $n; done")["stderr"]
    point = read(f'MODEL="{SIZES}"\nMORE=(--bf16)')
    assert point["dtype"] == "bf16" and "flags in MODEL, MORE are read" in point["stderr"]


def test_a_list_needs_no_shell_parser(tmp_path):
    def without_programs(text, status):
        (tmp_path / "job").write_text(text)
        return ranksweep("estimate", "--megatron-args", tmp_path / "job", "--cluster", "8 x h200", status=status,
                         env={**ENVIRONMENT, "PATH": str(tmp_path)})

    without_programs(f"torchrun x.py \\\n {SIZES}", 0)
    assert "needs the program shfmt" in without_programs(f"A=1\ntorchrun x.py {SIZES}", 2).stderr


def test_deepspeed_follows_its_json(read, tmp_path):
    launch = f"deepspeed x.py --num-layers 12 {SHAPE} --fp16 --deepspeed --zero-stage 1 --deepspeed_config ds.json"
    config = """{"train_micro_batch_size_per_gpu": 2, "gradient_accumulation_steps": 3, "gradient_clipping": $CLIP,
                 "zero_optimization": {"stage": $STAGE, "offload_optimizer": {"device": "cpu"}}}"""
    has(read(f"STAGE=2\ncat <<END > ./ds.json\n{config}\nEND\n{launch}"), zero=2, optimizer_offload=True,
        global_batch=2 * 3 * 8, stderr="")
    assert "ds.json was not found" in read(launch)["stderr"]
    (tmp_path / "ds.json").write_text('{"zero_optimization": {"stage": 3}}')
    has(read(launch), zero=3)


def test_deepspeeds_fork_has_its_own_defaults(read):
    fork = f"{SIZES} --deepspeed --fp16"
    has(read(f"{fork} --num-experts 1"), experts=0)
    has(read(f"{fork} --num-experts 16 --moe-expert-parallel-size 8"), top_k=1, ep=8, ffn_types="mlp experts")
    has(read(f"{SIZES} --deepspeed --bf16 --pipeline-model-parallel-size 2 --pad-vocab-size-to 32768 "
             "--pp-partition-method 'type:transformer|embedding'"), zero=1, ends_as_layers=True, vocab=32768)


def test_megatrons_own_defaults_and_refusals(read):
    has(read(f"--num-layers 12 {SHAPE} --micro-batch-size 4 --tensor-model-parallel-size 2"), global_batch=16)
    point = read(f"{SIZES} --fp16", cluster="8 x v100-sxm-32gb")
    assert not point["flash_attention"] and "no flash attention" in point["stderr"]
    interleaved = f"{SIZES} --num-layers-per-virtual-pipeline-stage 1 --no-overlap-p2p-communication"
    assert "above two stages" in read(f"{interleaved} --pipeline-model-parallel-size 2", status=2)["stderr"]
    assert "not modelled: --no-overlap-p2p" in read(f"{interleaved} --pipeline-model-parallel-size 4")["stderr"]


def test_a_nemo_recipe(read):
    has(read("""
trainer: {devices: 4, num_nodes: 4, precision: bf16-mixed}
exp_manager: {checkpoint_callback_params: {model_parallel_size: "${multiply:2,2}"}}
model:
  num_layers: 12
  hidden_size: 1024
  num_attention_heads: 16
  num_query_groups: 4
  override_vocab_size: 32000
  encoder_seq_length: ${model.data.seq_length}
  micro_batch_size: 1
  global_batch_size: 32
  pipeline_model_parallel_size: 2
  virtual_pipeline_model_parallel_size: 3
  activation: fast-swiglu
  bias: false
  share_embeddings_and_output_weights: false
  activations_checkpoint_granularity: null
  activations_checkpoint_method: block
  fp8: false
  fp8_hybrid: true
  optim: {name: distributed_fused_adam, overlap_grad_sync: true}
  data: {data_impl: mmap, seq_length: 4096}
""", name="recipe.yaml", cluster="h100-sxm"), gpus=16, kv_heads=4, seq_len=4096, vpp=3, gated_mlp=True, dtype="bf16",
        tied_embeddings=False, linear_bias=False, recompute="none", zero=1, dp_overlap=True, stack="megatron-core",
        stderr="")


def test_a_bridge_recipe(read):
    shape = "num_layers: 8, hidden_size: 1024, num_attention_heads: 16, vocab_size: 32000, num_moe_experts: 8,"
    recipe = """
_target_: megatron.bridge.training.config.ConfigContainer
model: {%s seq_length: 2048, expert_model_parallel_size: 4, pipeline_model_parallel_size: 2, fp8: null,
        moe_token_dispatcher_type: alltoall, recompute_granularity: selective, recompute_modules: [moe_act, mlp],
        attention_backend: {_target_: megatron.core.transformer.enums.AttnBackend, _args_: [5], _call_: true},
        moe_shared_expert_overlap: true, moe_deepep_num_sms: 20}
train: {global_batch_size: 64, micro_batch_size: 2}
mixed_precision: {bf16: true, fp8: e4m3, fp8_recipe: blockwise, grad_reduce_in_fp32: false}
optimizer: {optimizer: adam, use_distributed_optimizer: true}
"""
    point = read(recipe % shape, name="run_config.yaml")
    has(point, experts=8, ep=4, micro_batch=2, dtype="fp8", precision_recipe="blockwise", grad_dtype="bf16", zero=1,
        recompute_modules="moe_act mlp")
    assert point["stderr"].endswith("not modelled: --moe-shared-expert-overlap\n")
    assert "--model" in read(recipe % "", name="overrides.yaml", status=2)["stderr"]
    has(read(recipe % "", "--model", "mixtral-8x7b", name="overrides.yaml"), model="mixtral-8x7b", ep=4)


def test_yaml_whose_keys_are_flags(read):
    words = SIZES.split()
    lines = "".join(f"  {flag}: {value}\n" for flag, value in zip(words[::2], words[1::2]))
    has(read(f"MODEL_ARGS:\n{lines}  --bf16: true\n  --use-distributed-optimizer: false\n  --save: ${{DIR}}\n",
             name="model_config.yaml"), layers=12, dtype="bf16", zero=0, stderr="")


def test_the_arguments_that_megatron_prints(read):
    printed = {"add_bias_linear": False, "attention_backend": "AttnBackend.unfused", "bf16": True, "fp8": None,
               "cp_comm_type": "['p2p']", "exp_avg_dtype": "torch.float32", "global_batch_size": 64, "fp16": False,
               "group_query_attention": False, "num_query_groups": 1, "hidden_size": 1024, "micro_batch_size": 2,
               "num_attention_heads": 16, "num_layers": 12, "overlap_p2p_comm": False, "seq_length": 2048,
               "recompute_modules": "['core_attn']", "vocab_size": 32000, "zero_stage": 1.0, "some_new_thing": 3,
               "tensor_model_parallel_size": 2, "empty_unused_memory_level": 0, "world_size": 16}
    has(read("".join(f" 0:   {name} {'.' * 20} {value}\n" for name, value in printed.items()), name="train.log",
             cluster="h100-sxm"), gpus=16, tp=2, kv_heads=16, linear_bias=False, flash_attention=False, dtype="bf16",
        recompute="none", stack="megatron-core", stderr="")
