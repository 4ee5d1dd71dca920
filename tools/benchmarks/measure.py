"""What the benchmarks share. Each file bench_*.py has a list BENCHMARKS, which main.py finds.

This process must stay small, because a child's peak memory starts at its parent's: work that needs NumPy or h5py goes
in a script of its own, through `run_script`.
"""
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
SWEEPS = HERE.parents[1] / "sweeps"
BUILD = Path(os.environ.get("RANKSWEEP_BUILD", HERE.parents[1] / "build"))
RANKSWEEP = BUILD / "bin" / "ranksweep"
REPORT = BUILD / "bin" / "ranksweep-report"
PROGRAMS = (RANKSWEEP, REPORT)
ENVIRONMENT = {**os.environ, "OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}


@dataclass(frozen=True)
class Usage:
    cpu_s: float  # user and system time of the process and all that it started
    wall_s: float
    peak_mib: float  # of the largest of those processes
    stdout: str
    file_bytes: int = 0  # of the `output` given to `Session.median`
    # From `Session.median` with --baseline: every pair of runs, this build's first.
    pairs: tuple[tuple["Usage", "Usage"], ...] = ()


@dataclass(frozen=True)
class Session:
    folder: Path  # empty at the start of each benchmark
    repeats: int
    smoke: bool  # use tiny sizes: the figures then only show that the benchmark runs
    peers: dict[str, Path]  # checkouts, by the names in main.py
    baseline: Path | None  # another build folder, to compare with

    def median(self, *command: object, output: Path | None = None) -> Usage:
        """The run of median CPU time. `output` is removed before each, and is this build's at the end."""
        def once(build: Path) -> Usage:
            if output:
                output.unlink(missing_ok=True)
            usage = run(*(program_of(build, word) if word in PROGRAMS else word for word in command))
            return replace(usage, file_bytes=output.stat().st_size) if output else usage

        if not self.baseline:
            return median_run([once(BUILD) for _ in range(self.repeats)])
        # The builds take turns, so that a drift in the machine's speed falls on both.
        turns = [(once(self.baseline), once(BUILD)) for _ in range(self.repeats)]
        pairs = tuple((ours, theirs) for theirs, ours in turns)
        return replace(median_run([ours for ours, _ in pairs]), pairs=pairs)


@dataclass(frozen=True)
class Benchmark:
    name: str
    summary: str
    run: Callable[[Session], None]
    heavy: bool = False  # it needs minutes, much disk or a quiet machine, and runs only when it is named


def program_of(build: Path, program: object) -> Path:
    return build / "bin" / Path(str(program)).name


def median_run(runs: list[Usage]) -> Usage:
    return sorted(runs, key=lambda usage: usage.cpu_s)[len(runs) // 2]


def run(*command: object) -> Usage:
    words = [str(word) for word in command]
    with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
        start = time.perf_counter()
        child = subprocess.Popen(words, stdout=stdout, stderr=stderr, env=ENVIRONMENT)
        _, status, usage = os.wait4(child.pid, 0)
        wall_s = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        stdout.seek(0)
        stderr.seek(0)
        if child.returncode != 0:
            sys.exit(f"{' '.join(words)} exited with {child.returncode}:\n{stderr.read()}")
        return Usage(usage.ru_utime + usage.ru_stime, wall_s, usage.ru_maxrss / 1024, stdout.read())


def run_script(name: str, *arguments: object) -> Any:
    """Runs a script of this folder, and returns the JSON that it prints."""
    return json.loads(run(sys.executable, "-B", HERE / name, *arguments).stdout)


def h5py_rows_per_cpu_s(session: Session, file: Path, *tables: str) -> float:
    """The yardstick: how fast h5py merely stores these tables of `file`, with shuffle and gzip level 1."""
    return float(run_script("h5py_yardstick.py", file, session.folder / "yardstick.h5", *tables))


def figure(label: str, value: float, unit: str = "") -> None:
    digits = f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    print(f"  {label:<58}{digits:>15} {unit}".rstrip(), flush=True)


def baseline_figures(usage: Usage, subject: str = "") -> None:
    """With --baseline, this build's costs over the baseline's: the median over the pairs, where below 1 is better."""
    if not usage.pairs:
        return
    lead = f"{subject}: " if subject else ""
    figure(f"{lead}the baseline's CPU time", median_run([theirs for _, theirs in usage.pairs]).cpu_s, "s")
    costs = {"CPU time": "cpu_s", "wall time": "wall_s", "peak memory": "peak_mib", "file size": "file_bytes"}
    for label, cost in costs.items():
        if getattr(usage, cost):
            ratios = [getattr(ours, cost) / getattr(theirs, cost) for ours, theirs in usage.pairs]
            spread = f"times ({min(ratios):.2f} to {max(ratios):.2f})"
            figure(f"{lead}{label} over the baseline's", statistics.median(ratios), spread)


def usage_figures(usage: Usage, count: int, item: str, file: Path) -> None:
    """The figures that every job reports, for `count` of `item` ("point", "event")."""
    figure(f"{item}s", count)
    figure("CPU time, whole process", usage.cpu_s, "s")
    figure("wall time", usage.wall_s, "s")
    figure(f"{item}s per CPU second", count / usage.cpu_s)
    figure("peak memory of a process", usage.peak_mib, "MiB")
    figure("file size", file.stat().st_size / 1e6, "MB")
    figure(f"bytes per {item}", file.stat().st_size / count)
    baseline_figures(usage)
