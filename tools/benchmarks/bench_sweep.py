"""The speed, memory and scaling of `ranksweep run`."""
import json
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

from measure import (BUILD, RANKSWEEP, SWEEPS, Benchmark, Session, Usage, baseline_figures, figure, h5py_rows_per_cpu_s,
                     run, run_script, usage_figures)

KEEP_BEST = ["--set", "keep={best: 10}"]
POINTS_PER_SEQ_LEN = 1_936_800
# Most of its points search for a split, or run their schedule task by task.
SEARCH_SPEC = {
    "model": ["llama-3-70b", "qwen3-30b-a3b"],
    "cluster": ["128 x h100-sxm", "64 x a100-sxm-80gb + 64 x h100-sxm"],
    "training": {"seq_len": 8192, "global_batch": 256},
    "layout": {"tp": [1, 2, 4, 8], "pp": [1, 2, 4, 8, 16], "cp": [1, 2], "ep": [1, 8], "vpp": "auto",
               "micro_batch": [1, 2, 4], "split": ["even", "balanced"], "sequence_parallel": True,
               "tp_overlap": [False, True], "dp_overlap": [False, True], "recompute": ["none", "selective", "full"],
               "zero": [0, 1]},
}


def sweep_command(session: Session, points: float = 0) -> list[object]:
    """`ranksweep run` on bench-sweep.yaml, with more sequence lengths when it should have at least `points`."""
    command: list[object] = [RANKSWEEP, "run", SWEEPS / "bench-sweep.yaml"]
    if session.smoke:
        return [*command, "--set", "model.layers=24", "--set", "model.hidden=4096"]
    if points:
        last = 2048 + 16 * int(points // POINTS_PER_SEQ_LEN)
        command += ["--set", f"training.seq_len={{from: 2048, to: {last}, step: 16}}"]
    return command


def dry_run(command: list[object]) -> dict[str, int]:
    return dict(json.loads(run(*command, "--dry-run", "--format", "json").stdout))


def measure_once(command: list[object], output: Path) -> tuple[Usage, int]:
    usage, points = run(*command, "-o", output), dry_run(command)["legal_points"]
    usage_figures(usage, points, "point", output)
    output.unlink()
    return usage, points


def against_peers(session: Session) -> None:
    command = sweep_command(session)
    points = dry_run(command)["legal_points"]
    every, best, searched = (session.folder / f"{name}.h5" for name in ("all", "best", "searched"))
    spec = session.folder / "search.yaml"
    spec.write_text(json.dumps(SEARCH_SPEC))
    search: list[object] = [RANKSWEEP, "run", spec, *(["--set", "layout.pp=2"] if session.smoke else [])]
    cases = [
        ("keep: all", every, points, session.median(*command, "-o", every, output=every)),
        ("keep: best", best, points, session.median(*command, *KEEP_BEST, "-o", best, output=best)),
        ("balanced splits, deep interleaving and mixed pools", searched, dry_run(search)["legal_points"],
         session.median(*search, "-o", searched, output=searched)),
    ]
    rivals = {"h5py storing every point": h5py_rows_per_cpu_s(session, every, "results")}
    if "calculon" in session.peers:
        seconds = 0.2 if session.smoke else 5
        rivals["Calculon"] = run_script("calculon_rate.py", session.peers["calculon"], every, seconds)
    for name, rate in rivals.items():
        figure(f"{name}: points per CPU second", rate)
    for title, output, count, usage in cases:
        print(f" {title}")
        usage_figures(usage, count, "point", output)
        for name, rate in rivals.items():
            figure(f"against {name}", count / usage.cpu_s / rate, "times")


def limits_of_scale(session: Session) -> None:
    request_s = float(run("mpirun", "--oversubscribe", "-n", 2, "--mca", "btl", "tcp,self", "--mca",
                          "btl_tcp_if_include", "lo", BUILD / "tests" / "request_cost",
                          100 if session.smoke else 10_000).stdout)
    figure("rank 0's CPU time for a request, over TCP", request_s * 1e6, "us")
    command, output = sweep_command(session, 1e7), session.folder / "out.h5"
    points = dry_run(command)["legal_points"]
    compute = run(*command, "-o", output, "--threads", 1, "--no-merge")
    merge = run(RANKSWEEP, "merge", output)
    figure("computing a point, CPU time", compute.cpu_s / points * 1e9, "ns")
    figure("merging a point, CPU time", merge.cpu_s / points * 1e9, "ns")
    figure("merging a point, wall time", merge.wall_s / points * 1e9, "ns")
    figure("merge", output.stat().st_size / merge.wall_s / 1e9, "GB/s")
    vast = sweep_command(session, 1e9)
    one, two = (run("mpirun", "--oversubscribe", "-n", ranks, *vast, "--dry-run") for ranks in (1, 2))
    figure("counting a point, CPU time", one.cpu_s / dry_run(vast)["legal_points"] * 1e9, "ns")
    figure("counting, speed-up on two ranks", one.wall_s / two.wall_s, "times")
    # A task leaves its shards whole, so this merge only moves and names them.
    count, sharded = 4 if session.smoke else 500, session.folder / "sharded.h5"
    run(RANKSWEEP, "run", SWEEPS / "quickstart.yaml", "-o", sharded, "--shards", count, "--task", "0/1")
    figure("naming a shard, wall time", run(RANKSWEEP, "merge", sharded).wall_s / count * 1e6, "us")


def two_ranks(session: Session) -> None:
    output = session.folder / "out.h5"
    for label, points, options in [("keep: all", 5e7, ["--set", "keep=all"]), ("keep: best", 2e8, KEEP_BEST)]:
        command = [*sweep_command(session, points), *options, "-o", output]
        one, two = (session.median("mpirun", "--oversubscribe", "-n", ranks, *command, output=output)
                    for ranks in (1, 2))
        figure(f"{label}, wall time on one rank", one.wall_s, "s")
        figure(f"{label}, wall time on two ranks", two.wall_s, "s")
        figure(f"{label}, speed-up", one.wall_s / two.wall_s, "times")
        baseline_figures(two, f"{label}, two ranks")


def shards(session: Session) -> None:
    """Two processes that share nothing show what the machine's second core, and its disk, give at best."""
    def wall_s(*commands: list[object]) -> float:
        folder = Path(tempfile.mkdtemp(dir=session.folder))
        with ThreadPoolExecutor() as pool:
            runs = [pool.submit(run, *command, "-o", folder / f"{index}.h5") for index, command in enumerate(commands)]
        shutil.rmtree(folder)
        return max(each.result().wall_s for each in runs)

    launcher = ["mpirun", "--oversubscribe", "--bind-to", "core:overload-allowed", "-n"]
    whole, half = ([*sweep_command(session, points), "--shards", 2, "--threads", 1] for points in (5e7, 2.5e7))
    rounds = [(wall_s([*launcher, 1, *whole]), wall_s([*launcher, 2, *whole]), wall_s(half, half))
              for _ in range(1 if session.smoke else 5)]
    figure("wall time on one rank", median(one for one, _, _ in rounds), "s")
    figure("speed-up on two ranks", median(one / two for one, two, _ in rounds), "times")
    figure("speed-up of two unrelated processes", median(one / apart for one, _, apart in rounds), "times")


def growth(session: Session) -> None:
    (small, few), (large, many) = (
        measure_once(sweep_command(session, points), session.folder / "out.h5") for points in (1e7, 1e8)
    )
    figure("CPU time a point, larger over smaller", large.cpu_s / many / (small.cpu_s / few), "times")
    figure("peak memory, larger over smaller", large.peak_mib / small.peak_mib, "times")


def billion(session: Session) -> None:
    command, output = sweep_command(session, 1e9), session.folder / "out.h5"
    print(" keep: best")
    measure_once([*command, *KEEP_BEST], output)
    needed, free = 2 * dry_run(command)["estimated_bytes"], shutil.disk_usage(session.folder).free
    share = min(1, 0.8 * free / needed)
    shortage = f", cut to what the disk holds: all would need {needed / 1e9:.0f} GB; see --folder"
    print(f" keep: all{shortage if share < 1 else ''}")
    measure_once(sweep_command(session, share * 1e9), output)


BENCHMARKS = [
    Benchmark("sweep", "closed forms, their best, and searched splits, against h5py and Calculon", against_peers),
    Benchmark("limits", "the cost of each step of a run, and of a request to rank 0", limits_of_scale),
    Benchmark("two-ranks", "wall time on two ranks against one", two_ranks, heavy=True),
    Benchmark("shards", "the same with keep: all and --shards", shards, heavy=True),
    Benchmark("growth", "time and memory from 10^7 to 10^8 points", growth, heavy=True),
    Benchmark("billion-points", "a sweep of 10^9 points", billion, heavy=True),
]
