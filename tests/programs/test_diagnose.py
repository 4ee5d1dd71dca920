"""`diagnose` on logs with a planted fault. Their steps are the model's for the job with that fault."""
import datetime
import random
import shlex

import pytest

from harness import SHARED, needs_shared, ranksweep, ranksweep_json

SOUND = {"num_layers": 32, "hidden_size": 4096, "ffn_hidden_size": 14336, "num_attention_heads": 32, "swiglu": True,
         "vocab_size": 32000, "seq_length": 4096, "micro_batch_size": 1, "global_batch_size": 64, "bf16": True,
         "hidden_dropout": 0.0, "position_embedding_type": "rope", "use_distributed_optimizer": True,
         "overlap_grad_reduce": True, "recompute_granularity": None, "save_interval": 20, "world_size": 32}


@pytest.fixture
def diagnosed(tmp_path):
    def diagnose(true_cluster="32 x h100-sxm", stall=0, **changes):
        log = tmp_path / "train.log"
        text = "".join(f"  {name} {'.' * 20} {value}\n" for name, value in {**SOUND, **changes}.items())
        log.write_text(text)
        point = ranksweep_json("estimate", "--megatron-args", log, "--cluster", true_cluster)
        draw, clock = random.Random(1), datetime.datetime(2026, 5, 1)
        for step in range(1, 91):
            seconds = point["step_time_s"] * (10 if step == 1 else draw.gauss(1, 0.005))
            clock += datetime.timedelta(seconds=seconds + (stall if step % 20 == 1 and step > 1 else 0))
            text += f" [{clock:%F %T}] iteration {step}/ 900 | elapsed time per iteration (ms): {seconds * 1e3:.1f} |\n"
        log.write_text(text + "[Rank 0] (after 1 iterations) memory (MB) | max allocated: 51200 | max reserved: 0\n")
        return ranksweep_json("diagnose", log, "--cluster", "h100-sxm")
    return diagnose


def kinds(entries):
    return [entry["kind"] for entry in entries]


def test_a_sound_run_gets_no_blame(diagnosed):
    result = diagnosed()
    assert result["measured_step_time_s"] == pytest.approx(result["predicted_step_time_s"], rel=0.005)
    assert (result["verdict"], kinds(result["findings"]), result["causes"]) == ("within", ["warm-up"], [])
    assert result["measured_peak_memory_gib"] == 50
    times = [change["step_time_s"] for change in result["changes"]]
    assert times == sorted(times) and times[-1] < result["predicted_step_time_s"]


def test_no_overlap(diagnosed):
    first, second, *_ = diagnosed(overlap_grad_reduce=False)["changes"]
    assert "--overlap-grad-reduce" in first["flags"]
    change = first if first["change"] == "dp_overlap" else second
    assert change["step_time_s"] == pytest.approx(diagnosed()["predicted_step_time_s"])


def test_needless_recompute(diagnosed):
    best = diagnosed(recompute_granularity="full")["changes"][0]
    assert "recompute none" in best["change"] and "remove --recompute-granularity" in best["flags"]


def test_a_slow_network(diagnosed):
    result = diagnosed("{device: h100-sxm, gpus: 32, network: 25 Gb/s}")
    cause = result["causes"][0]
    assert result["verdict"] == "slower" and cause["kind"] == "network"
    assert cause["size"] == pytest.approx(25, rel=0.03) and cause["text"].endswith("not 400")


def test_a_stall_at_each_checkpoint(diagnosed):
    result = diagnosed(stall=30)
    _, stalls = result["findings"]
    assert "4 stalls at checkpoints" in stalls["text"] and stalls["seconds"] == pytest.approx(120, abs=4)
    assert result["verdict"] == "within"


def test_pasted_flags_give_the_step_that_was_promised(diagnosed, tmp_path):
    changes = diagnosed(overlap_grad_reduce=False, tensor_model_parallel_size=4)["changes"]
    base = ranksweep("estimate", "--megatron-args", tmp_path / "train.log", "--cluster", "h100-sxm", "--emit",
                     "megatron").stdout.splitlines()
    assert len(changes) > 3
    for change in changes:
        removed = change["flags"].partition("# remove ")[2].partition(";")[0].split()
        lines = [line for line in base if line.split()[0] not in removed]
        (tmp_path / "job.args").write_text("\n".join([*lines, shlex.join(shlex.split(change["flags"], comments=True))]))
        after = ranksweep_json("estimate", "--megatron-args", tmp_path / "job.args")
        assert after["step_time_s"] == pytest.approx(change["step_time_s"]), change


def test_it_asks_for_what_the_log_lacks(diagnosed, tmp_path):
    diagnosed()
    assert "--cluster" in ranksweep("diagnose", tmp_path / "train.log", status=2).stderr
    assert "the log has gpus 32" in ranksweep("diagnose", tmp_path / "train.log", "--cluster", "64 x h200").stderr
    (tmp_path / "bare.log").write_text("Step Time : 6.00s GPU utilization: 400.0MODEL_TFLOP/s/GPU\n")
    assert "--megatron-args" in ranksweep("diagnose", tmp_path / "bare.log", "--cluster", "8 x h200", status=2).stderr


def test_torchtitans_head_gives_its_job(tmp_path):
    (tmp_path / "titan.log").write_text(
        "INFO - Building 2-D device mesh with ['dp_shard', 'tp'], [4, 2]\n"
        "INFO - CUDA capacity: NVIDIA H200 with 139.81GiB memory\n"
        "INFO - Applied full activation checkpointing to the model\n"
        "INFO - Trainer is initialized with local batch size 2, global batch size 8, sequence length 8192\n"
        "INFO - step: 10  loss: 7.0  memory: 30.00GiB(21.00%)  tps: 4,096  mfu: 24.00%\n")
    result = ranksweep_json("diagnose", tmp_path / "titan.log", "--model", "llama-3-8b")
    assert (result["cluster"], result["measured_step_time_s"]) == ("8 x h200", 2)
    assert result["layout"].startswith("tp 2, pp 1, dp 4, micro_batch 2")
    assert "--activation_checkpoint.mode" in result["changes"][0]["flags"]


@needs_shared
def test_a_real_log_of_2021():
    log = SHARED / "samples" / "megatron" / "megatron_2021_v100_18b.log"
    result = ranksweep_json("diagnose", log, "--cluster", "v100-sxm-32gb")
    assert result["measured_step_time_s"] == pytest.approx(1.38, abs=0.005)
    assert result["layout"] == "tp 4, pp 4, dp 1, recompute full" and kinds(result["findings"]) == ["warm-up", "stalls"]
    assert result["predicted_step_time_s"] == pytest.approx(1.38, rel=0.25) and result["changes"]
