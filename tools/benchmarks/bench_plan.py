"""The time that `ranksweep plan` takes."""
import json

from measure import RANKSWEEP, Benchmark, Session, baseline_figures, figure, run

JOBS = [
    ("llama-3-70b", "512 x h100-sxm", 8192, 512),
    ("deepseek-v3", "2048 x h100-sxm", 4096, 8192),
    ("llama-3-70b", "64 x a100-sxm-80gb + 64 x h100-sxm", 8192, 512),
    ("llama-3-70b", "32 x a100-sxm-80gb + 32 x h100-sxm + 32 x h200 + 32 x b200", 8192, 512),
]


def plans(session: Session) -> None:
    for model, cluster, seq_len, batch in JOBS[:1] if session.smoke else JOBS:
        job: list[object] = ["--model", model, "--cluster", cluster, "--seq-len", seq_len, "--global-batch", batch]
        census = run(RANKSWEEP, "run", *job, "--set", "layout=auto", "--dry-run", "--format", "json")
        usage = session.median(RANKSWEEP, "plan", *job)
        print(f" {model} on {cluster}")
        figure("legal points", json.loads(census.stdout)["legal_points"])
        figure("CPU time, whole process", usage.cpu_s, "s")
        figure("peak memory", usage.peak_mib, "MiB")
        baseline_figures(usage)


BENCHMARKS = [Benchmark("plan", "the search over every layout of four jobs", plans)]
