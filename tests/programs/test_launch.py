"""What `--emit` prints must start, and a layout that cannot is named and kept out of `auto`."""
import csv
import io
import re
import shlex

import pytest

from harness import ranksweep, ranksweep_json, report

BIASED = "{layers: 8, hidden: 1024, heads: 16, experts: 8}"


def job(model, cluster, settings, seq_len=4096):
    return ["--model", model, "--cluster", cluster, "--seq-len", seq_len, "--global-batch", 64,
            *(f"--set={'' if '.' in each.split('=')[0] else 'layout.'}{each}" for each in settings.split())]


def emitted(*arguments, target="megatron", **options):
    return ranksweep("estimate", *job(*arguments, **options), "--emit", target).stdout


# The model, the device, the other settings, a key with a value that starts and one that does not, and the rule's words.
RULES = [
    ("llama-3-8b", "h100-sxm", "cp=2 pp=2", "rank_order", "tp-cp-ep-dp-pp", "tp-cp-ep-pp-dp", "both cp and pp"),
    ("llama-3-8b", "h100-sxm", "tp=8 cp=2", "cp_comm", "p2p", "a2a", "divide kv_heads / tp"),
    ("mistral-7b", "h100-sxm", "cp=2 model.sliding_window=512", "cp_comm", "a2a", "p2p", "sliding window"),
    ("gpt-oss-20b", "h100-sxm", "cp=2", "cp_comm", "a2a", "allgather", "sinks"),
    ("deepseek-v3.2", "h100-sxm", "cp=2", "cp_comm", "allgather", "p2p", "sparse attention"),
    ("llama-3-8b", "h100-sxm", "training.flash_attention=false", "cp", 1, 2, "only with fused attention"),
    (BIASED, "h100-sxm", "tp=2 sequence_parallel=true", "etp", 1, 2, "experts with biases"),
    ("llama-2-7b", "h100-sxm", "training.dtype=fp8", "tp", 16, 32, "divide by 16"),
    ("mixtral-8x7b", "b200", "training.dtype=fp8 training.precision_recipe=mxfp8 model.expert_ffn=1056", "etp", 1, 2,
     "by 32 in MXFP8"),
    ("llama-3-70b", "h100-sxm", "tp=16 sequence_parallel=true", "tp_overlap", False, True, "inside one link domain"),
    ("deepseek-v2-lite", "h100-sxm", "tp=2 sequence_parallel=true", "tp_overlap", False, True, "latent attention"),
    ("gpt3-1.3b", "a100-sxm-80gb", "pp=2 training.stack=megatron-legacy", "vpp", 1, 2, "only above two stages"),
    ("llama-3-8b", "h100-sxm", "training.cuda_graphs=partial", "recompute", "selective", "full", "without CUDA graphs"),
    ("gpt3-1.3b", "h100-sxm", "training.cuda_graphs=layer", "recompute", "none", "selective", "has dropout"),
    ("mixtral-8x7b", "h100-sxm", "training.cuda_graphs=partial", "recompute_modules", "layernorm moe_act",
     "layernorm moe", "its router"),
    ("mixtral-8x7b", "v100-sxm-32gb", "training.dtype=fp16 training.flash_attention=false", "recompute_modules",
     "layernorm moe", "layernorm moe_act", "grouped GEMMs"),
    ("mixtral-8x7b", "h100-sxm", "ep=8 training.cuda_graphs=full training.routing=balanced", "moe_dispatcher",
     "alltoall", "deepep", "cannot pad"),
]


@pytest.mark.parametrize("model, device, others, key, good, bad, words", RULES, ids=[rule[-1] for rule in RULES])
def test_a_rule_is_named_and_auto_keeps_it(tmp_path, model, device, others, key, good, bad, words):
    arguments = job(model, f"32 x {device}", others)
    assert ranksweep_json("estimate", *arguments, f"--set=layout.{key}={good}")["needs_beyond_stack"] == ""
    assert words in ranksweep_json("estimate", *arguments, f"--set=layout.{key}={bad}")["needs_beyond_stack"]
    ranksweep("run", *arguments, f"--set=layout.{key}=auto", "-o", tmp_path / "out.h5")
    table = report("best", tmp_path / "out.h5", "--include-unfit", "--top", 0, "--format", "csv").stdout
    spanned = {row[key].lower() for row in csv.DictReader(io.StringIO(table))}
    assert str(good).lower() in spanned and str(bad).lower() not in spanned


@pytest.mark.parametrize("device, settings, words", [
    ("h100-sxm", "training.dtype=fp32", "no flash attention in fp32"),
    ("v100-sxm-32gb", "training.dtype=fp16", "before the A100"),
    ("h100-sxm", "training.dtype=fp8 model.ffn=14344", "divide by 16"),
    ("h100-sxm", "training.dtype=fp8 training.fp8_attention=true", "only through Megatron Bridge"),
    ("h100-sxm", "training.fused_loss=true", "fused loss"),
    ("h100-sxm", "training.optimizer=muon training.optimizer_dtype=bf16 zero=1", "Muon's moments"),
    ("h100-sxm", "training.cuda_graphs=layer recompute_layers=4", "without CUDA graphs"),
    ("h100-sxm", "offload_modules=attn_proj", "together with core_attn"),
    ("h100-sxm", "offload_modules=core_attn offload_layers=2", "not both"),
])
def test_what_no_auto_spans_is_named(device, settings, words):
    assert words in ranksweep_json("estimate", *job("llama-3-8b", f"8 x {device}", settings))["needs_beyond_stack"]


@pytest.mark.parametrize("model, device, settings, expected", [
    ("llama-3-8b", "h100-sxm", "zero=1", []),
    ("llama-3-8b", "h100-sxm", "cp=2", ["export CUDA_DEVICE_MAX_CONNECTIONS=1"]),
    ("llama-3-8b", "b200", "tp=2", []),
    ("llama-3-8b", "h100-sxm", "tp=2 zero=3", ["unset CUDA_DEVICE_MAX_CONNECTIONS"]),
    ("llama-3-8b", "a100-sxm-80gb", "tp=2 sequence_parallel=true tp_overlap=true",
     ["export CUDA_DEVICE_MAX_CONNECTIONS=1", "export UB_SKIPMC=1"]),
    ("mixtral-8x7b", "h100-sxm", "ep=8 ep_overlap=true", ["export CUDA_DEVICE_MAX_CONNECTIONS=32"]),
    ("mixtral-8x7b", "h100-sxm", "offload_modules=moe_act", ["export NVTE_CPU_OFFLOAD_V1=1"]),
])
def test_the_environment_comes_with_the_arguments(model, device, settings, expected):
    assert re.findall(r"(?m)^# ((?:export|unset) .*)", emitted(model, f"8 x {device}", settings)) == expected


def test_flags_that_others_need_come_with_them():
    fsdp = "zero=3 training.stack=pytorch-fsdp"
    assert "--use-torch-fsdp2\n--no-gradient-accumulation-fusion\n" in emitted("llama-3-8b", "8 x h100-sxm", fsdp)
    assert "--use-torch-fsdp2" not in emitted("gpt3-1.3b", "8 x h100-sxm", fsdp), "it refuses tied embeddings"
    for seq_len in 8192, 32768:
        assert ("--no-create-attention-mask" in emitted("llama-3-8b", "8 x h200", "", seq_len)) == (seq_len > 8192)
    assert "--no-rope-fusion" in emitted("deepseek-v3.2", "8 x h200", "")
    assert "--moe-grouped-gemm" not in emitted("mixtral-8x7b", "8 x v100-sxm-32gb", "training.dtype=fp16")
    hybrid = emitted("nemotron-3-nano-30b-a3b", "8 x h200", "pp=2 vpp=2")
    assert re.search(r"--hybrid-layer-pattern '([ME*]{13}\|){3}[ME*]{13}'\n--spec ", hybrid)
    assert "virtual" not in hybrid and "--pipeline-model-parallel-layout" not in hybrid


def test_a_group_of_microbatches_runs_as_its_trace_does(tmp_path):
    def point(group):
        return job("llama-3-8b", "4 x h200", f"pp=4 vpp=2 microbatch_group={group} training.global_batch=30")

    assert "pp must divide" in ranksweep("estimate", *point(0), status=2).stderr
    assert "at least pp" in ranksweep("estimate", *point(3), status=2).stderr
    memory = []
    for group in 5, 10:
        ranksweep("trace", *point(group), "-o", tmp_path / f"{group}.h5")
        row, = csv.DictReader(io.StringIO(report("best", tmp_path / f"{group}.h5", "--format", "csv").stdout))
        assert float(row["traced_step_time_s"]) == pytest.approx(float(row["step_time_s"]), rel=0.02)
        memory.append(float(row["memory_activations_gib"]))
    # The first stage holds 2 x 3 + group + 1 chunks.
    assert memory[1] / memory[0] == pytest.approx(17 / 12, rel=0.01)


def test_torchtitan_gets_a_mesh_of_all_the_gpus():
    text = emitted("llama-3-70b", "64 x h100-sxm", "tp=4 pp=2 vpp=2 zero=3 zero_group=4 dp_overlap=true "
                   "sequence_parallel=true micro_batch=2 recompute=full", target="torchtitan")
    words = shlex.split(text, comments=True)

    def value(name):
        return words[words.index(name) + 1]

    degrees = "data_parallel_replicate", "data_parallel_shard", "tensor_parallel", "pipeline_parallel"
    assert [value(f"--parallelism.{name}_degree") for name in degrees] == ["2", "4", "4", "2"]
    assert (value("--model.name"), value("--model.flavor")) == ("llama3", "70B")
    assert value("--training.local_batch_size") == "8" and value("--activation_checkpoint.mode") == "full"
    assert value("--parallelism.pipeline_parallel_schedule") == "Interleaved1F1B"
    assert value("--parallelism.pipeline_parallel_layers_per_stage") == "20" and "Stock" not in text
    other = job("llama-3-8b", "8 x h100-sxm", "training.stack=megatron-core")
    assert "training.stack=torchtitan" in ranksweep("estimate", *other, "--emit", "torchtitan", status=2).stderr
