"""per-core on benchmark files and logs."""
import json

import pytest
from harness import needs_shared, report, report_json
from measurements import SAMPLES, by_name, write


def benchmark(path, device, step_time=1.0, **gpu_info):
    return write(path, json.dumps({
        "gpu_info": {"device_name": device, "pytorch_version": "2.7.0", **gpu_info},
        "training_config": {"global_batch_size": 8, "sequence_length": 1000, "num_gpus": 4},
        "raw_step_times": [9, step_time, step_time],
        "memory_metrics": {"avg_memory_allocated_gb": 2**30 / 1e9, "peak_memory_allocated_gb": 2**31 / 1e9}}))


@pytest.fixture
def pair(tmp_path):
    return [benchmark(tmp_path / "green.json", "NVIDIA H100 80GB HBM3", 1.245),
            benchmark(tmp_path / "red.json", "AMD Instinct MI250X", 1.567)]


def test_an_h100_against_an_mi250x(pair):
    assert "green makes 1.26× the steps/s of red, and 1.05× per core" in report("per-core", *pair).stdout
    assert "1.26× the steps/s of red, and 2.10× per core" in report("per-core", *pair, "--cores", "mi250x=28160").stdout
    assert "red makes 0.79×" in report("per-core", *pair, "--reference", "h100").stdout


def test_every_figure_of_a_run(pair):
    green, red = report_json("per-core", *pair, "--price", "h100=30,000", "--model", "8B")["runs"]
    rate = 8000 / 1.245
    expected = {"cores": 16896, "gpus": 4, "total_steps": 3, "total_time_s": 11.49, "steps_per_s": 1 / 1.245,
                "steps_per_s_per_core": 1 / 1.245 / 16896, "tokens_per_s": rate,
                "tokens_per_s_per_core": rate / 4 / 16896,
                "average_memory_gib": 1, "peak_memory_gib": 2, "share_of_peak": 6 * 8e9 * rate / 4 / 989.5e12,
                "price_per_core": 30_000 / 16896, "price_per_tokens_per_s": 4 * 30_000 / rate}
    assert {key: green[key] for key in expected} == pytest.approx(expected)
    assert red["price_per_core"] is None
    markdown = report("per-core", *pair, "--format", "markdown").stdout
    assert "## Hardware and software" in markdown and "| 2.7.0" in markdown


@pytest.mark.parametrize("device, gpu_info, cores", [
    ("NVIDIA H100 PCIe", {}, 14592), ("NVIDIA H100 NVL", {}, 16896), ("NVIDIA A100-SXM4-80GB", {}, 6912),
    ("NVIDIA A10", {}, 9216), ("NVIDIA RTX A1000", {}, None), ("NVIDIA A10G", {}, None), ("NVIDIA A30", {}, 3584),
    ("NVIDIA GeForce RTX 4090", {}, 16384), ("NVIDIA GeForce RTX 3080 Ti", {}, None),
    ("Tesla V100-SXM2-32GB", {}, 5120),
    ("AMD Instinct MI250X/MI250", {}, 14080), ("AMD Instinct MI250", {}, 13312), ("AMD Instinct MI300A", {}, 14592),
    ("AMD Instinct MI300X VF", {"gpu_cores": 16896}, 19456), ("NVIDIA GH200", {"multi_processor_count": 132}, 16896),
    ("AMD Radeon Graphics", {"multi_processor_count": 304}, 19456),
    ("NVIDIA A100-SXM4-40GB MIG 1g.5gb", {"multi_processor_count": 14}, 896),
])
def test_cores_of_devices_as_drivers_name_them(tmp_path, device, gpu_info, cores):
    found = report_json("per-core", benchmark(tmp_path / "run.json", device, **gpu_info))
    assert (found["runs"][0]["cores"], found["runs"][0]["steps_per_s"]) == (cores, 1)
    assert any("--cores run=N" in warning for warning in found["warnings"]) == (cores is None)


@pytest.mark.parametrize("options, words", [
    (["--cores", "mi300x=1"], "no run or device is named 'mi300x'"), (["--cores", "red=0"], "above zero"),
    (["--warmup", 3], "leaves none"), (["--model", "lama-3-8b"], "llama-3-8b"), (["--dtype", "fp2"], "fp8"),
])
def test_bad_options_are_named(pair, options, words):
    assert words in report("per-core", *pair, *options, status=2).stderr


def test_a_log_and_a_table_of_devices(tmp_path):
    line = "iteration {0}/ 9 | elapsed time per iteration (ms): 2000.0 | TFLOPs: 156 | global batch size: 4 |\n"
    memory = "[Rank 0] (after 1 iterations) memory (MB) | allocated: 1024.0 | max allocated: 3072.0 | reserved: 1\n"
    log = write(tmp_path / "train.log", "using world size: 16, x\n" + line.format(1) + memory + line.format(2))
    run = report_json("per-core", log, "--device", "a100-sxm-80gb", "--seq-len", 8)["runs"][0]
    assert [run[key] for key in ("gpus", "tokens_per_s", "share_of_peak", "peak_memory_gib")] == [16, 16, 0.5, 3]
    table = write(tmp_path / "t.csv", "device,latency_ms\nA10,9\nA30,9\nA10,500\nA30,250\n")
    assert [(run["cores"], run["steps_per_s"]) for run in report_json("per-core", table)["runs"]] == [(9216, 2),
                                                                                                      (3584, 4)]


@needs_shared
def test_the_sample_benchmarks_are_recomputed():
    found = report_json("per-core", SAMPLES / "benchmarks")
    assert len(found["runs"]) == 6
    for name, run in by_name(found, "runs").items():
        stored = json.loads((SAMPLES / "benchmarks" / f"{name}.json").read_text())
        times, sizes = (stored.get("step_times") or stored["raw_step_times"])[1:], stored["training_config"]
        cores = 16896 if "H100" in run["device"] else 19456
        tokens = sizes["global_batch_size"] * sizes["sequence_length"]
        assert run["tokens_per_s_per_core"] == pytest.approx(tokens * len(times) / sum(times) / 8 / cores, rel=1e-12)
    warnings = " ".join(found["warnings"])
    for words in ("gpu_cores as 16896, which should be 19456", "tokens_per_second as 107401", "--warmup 8",
                  "do not compare"):
        assert words in warnings
