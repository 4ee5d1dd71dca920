"""Small inputs for the HTML report, and the report made of them."""
import csv
import json
import subprocess

import pytest
from browser import HOSTILE
from harness import REPORT, ranksweep

SWEEP = f"""
model: [llama-3-8b, {{name: "{HOSTILE}", layers: 16, hidden: 4096, heads: 32}}]
cluster: {{pools: [{{device: [a100-sxm-80gb, h100-sxm], gpus: [16, 64], price: 2}}]}}
training: {{seq_len: 4096, global_batch: 256}}
layout: {{tp: [1, 2, 4, 8], pp: [1, 2, 4], micro_batch: [1, 4], recompute: [none, full], zero: [0, 1]}}
"""
TRACE = ["--model", "llama-3.2-1b", "--cluster", "8 x h100-sxm", "--seq-len", 2048, "--global-batch", 8,
         "--set", "layout.tp=2", "--set", "layout.pp=2", "--set", "trace.stragglers=[{rank: 5, slowdown: 1.4}]"]


def html(folder, *arguments):
    page = folder / "report.html"
    command = [str(word) for word in [REPORT, "html", *arguments, "-o", page, "--force"]]
    done = subprocess.run(command, capture_output=True, text=True)
    if "no chart library" in done.stderr:
        assert done.returncode == 1 and "libjs-chart.js" in done.stderr
        pytest.skip("the report was built without Chart.js")
    assert done.returncode == 0, done.stderr
    return page


def analyzer(folder):
    path = folder / "analyzer.html"
    done = subprocess.run([REPORT, "analyzer", "-o", path], capture_output=True, text=True)
    if "no WebAssembly toolchain" in done.stderr:
        assert done.returncode == 1 and "wasi-libc" in done.stderr and not path.exists()
        pytest.skip("the analyzer was built without the WebAssembly toolchain")
    assert done.returncode == 0, done.stderr
    return path


def write_sweep(folder, *options):
    (folder / "sweep.yaml").write_text(SWEEP)
    ranksweep("run", folder / "sweep.yaml", "-o", folder / "sweep.h5", *options)
    return folder / "sweep.h5"


def write_series(path, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([("tenant", "latency_ms"), *rows])
    return path


def write_benchmark(path, device, step_time, batch=64):
    """A training benchmark whose first step is slow, and whose others take `step_time` on average."""
    path.write_text(json.dumps({
        "gpu_info": {"device_name": device, "device_count": 8},
        "training_config": {"global_batch_size": batch, "sequence_length": 2048, "num_gpus": 8},
        "step_times": [30, step_time - 0.1, step_time, step_time + 0.1],
        "memory_metrics": {"peak_memory_allocated_gb": 40, "avg_memory_allocated_gb": 30},
    }))
    return path
