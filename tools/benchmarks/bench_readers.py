"""How fast ranksweep-report reads measurements, and how much memory its statistics of a trace take."""
import json
import math
import sys

from measure import RANKSWEEP, REPORT, SWEEPS, Benchmark, Session, baseline_figures, figure, run, run_script


def against_pandas(session: Session) -> None:
    rows = 10_000 if session.smoke else 10_000_000
    files = {"JSON Lines": session.folder / "events.jsonl", "CSV": session.folder / "latencies.csv"}
    run_script("pandas_yardstick.py", "write", rows, *files.values())
    figure("rows", rows)
    for label, file in files.items():
        ours = session.median(REPORT, "stats", file, "--format", "json")
        theirs = run_script("pandas_yardstick.py", "read", file)
        pandas_cpu_s = theirs.pop("cpu_s")
        dataset = json.loads(ours.stdout)["datasets"][0]
        for key, value in theirs.items():
            if not math.isclose(dataset[key], value, rel_tol=1e-12):
                sys.exit(f"{label}: {key} is {dataset[key]}, but pandas gives {value}")
        figure(f"{label}: CPU time, whole process", ours.cpu_s, "s")
        figure(f"{label}: peak memory", ours.peak_mib, "MiB")
        figure(f"{label}: pandas' CPU time, without its start-up", pandas_cpu_s, "s")
        figure(f"{label}: times as fast as pandas", pandas_cpu_s / ours.cpu_s, "x")
        baseline_figures(ours, label)


def statistics_by_rank(session: Session) -> None:
    file = session.folder / "trace.h5"
    trace: list[object] = [RANKSWEEP, "trace", SWEEPS / "bench-trace.yaml", "-o", file, "--force"]
    if session.smoke:
        trace += ["--cluster", "64 x h100-sxm", "--global-batch", 8]
    run(*trace)
    one_step = json.loads(run(REPORT, "best", file, "--include-unfit", "--format", "json").stdout)[0]["compute_events"]
    steps = 1 if session.smoke else math.ceil(1e8 / one_step)
    run(*trace, "--set", f"trace.steps={steps}")
    figure("compute events", one_step * steps)
    for command in ("stats", "fairness", "significance"):
        usage = run(REPORT, command, file, "--group-by", "rank", "--format", "json")
        figure(f"{command} by rank: CPU time", usage.cpu_s, "s")
        figure(f"{command} by rank: peak memory", usage.peak_mib, "MiB")


BENCHMARKS = [
    Benchmark("readers", "stats of 10 million rows of JSON Lines and CSV, against pandas", against_pandas),
    Benchmark("trace-stats", "statistics by rank of 10^8 events", statistics_by_rank, heavy=True),
]
