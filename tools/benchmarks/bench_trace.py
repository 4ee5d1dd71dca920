"""The speed, size and memory of `ranksweep trace`, and the speed of its exports."""
import json
import shutil

from measure import (RANKSWEEP, REPORT, SWEEPS, Benchmark, Session, baseline_figures, figure, h5py_rows_per_cpu_s, run,
                     run_script, usage_figures)


def trace_command(session: Session) -> list[object]:
    small = ["--cluster", "64 x h100-sxm", "--global-batch", 8] if session.smoke else []
    return [RANKSWEEP, "trace", SWEEPS / "bench-trace.yaml", *small]


def trace_size(command: list[object]) -> dict[str, int]:
    return dict(json.loads(run(*command, "--dry-run", "--format", "json").stdout))


def trace_once(session: Session, command: list[object]) -> None:
    output, size = session.folder / "out.h5", trace_size(command)
    needed, free = 2 * size["estimated_bytes"], shutil.disk_usage(session.folder).free
    if needed > free:
        print(f"  skipped: it needs {needed / 1e9:.0f} GB of disk, and {free / 1e9:.0f} GB is free; see --folder")
        return
    figure("traces", size["traces"])
    usage_figures(run(*command, "-o", output), size["events"], "event", output)
    output.unlink()


def against_stage(session: Session) -> None:
    command, output = trace_command(session), session.folder / "out.h5"
    events, usage = trace_size(command)["events"], session.median(*command, "-o", output, output=output)
    usage_figures(usage, events, "event", output)
    rivals = {"h5py storing the events": h5py_rows_per_cpu_s(session, output, "traces/0/compute", "traces/0/messages")}
    if "stage" in session.peers:
        layers = 8 if session.smoke else 32
        rivals["STAGE's fast mode"] = run_script("stage_rate.py", session.peers["stage"], session.folder, layers)
    for name, rate in rivals.items():
        figure(f"{name}: events per CPU second", rate)
        figure(f"against {name}", events / usage.cpu_s / rate, "times")


def exports(session: Session) -> None:
    source = session.folder / "in.h5"
    steps = ["--global-batch", 4] if session.smoke else ["--set", "trace.steps=8"]
    command: list[object] = [RANKSWEEP, "trace", SWEEPS / "reference-job.yaml", "--set", "trace.jitter=2%", *steps]
    events = trace_size(command)["events"]
    run(*command, "-o", source)
    usage = session.median(REPORT, "summary", source)
    figure("summary: events per CPU second", events / usage.cpu_s)
    baseline_figures(usage, "summary")
    for name in ["csv", "chakra", "kineto", "perfetto", "goal"]:
        target = session.folder / name
        usage = session.median(REPORT, "export", source, "--to", name, "-o", target, "--force", "--format", "json")
        figure(f"{name}: events per CPU second", events / usage.cpu_s)
        figure(f"{name}: bytes per event", json.loads(usage.stdout)[0]["bytes"] / events)
        baseline_figures(usage, name)


def many_ranks(session: Session) -> None:
    gpus, batch = (128, 4) if session.smoke else (16384, 2048)
    trace_once(session, [RANKSWEEP, "trace", "--model", "llama-3.1-405b", "--cluster", f"{gpus} x h100-sxm",
                         "--seq-len", 8192, "--global-batch", batch, "--set", "trace.jitter=2%",
                         "--set", "layout={tp: 8, pp: 16, ends_as_layers: true}"])


def billion_events(session: Session) -> None:
    command = trace_command(session)
    count = 2 if session.smoke else -(-10**9 // trace_size(command)["events"])
    for label, setting in [("a corpus", f"trace.seed={{from: 1, to: {count}, step: 1}}"),
                           ("one trace", f"trace.steps={count}")]:
        print(f" {label}")
        trace_once(session, [*command, "--set", setting])


def fabric_command(session: Session, gpus: int, placement: str) -> list[object]:
    """Llama-3 70B with 16 microbatches through 20 chunks, on a 2:1 Clos under ECMP."""
    batch = gpus // 2
    return [RANKSWEEP, "trace", "--model", "llama-3-70b", "--seq-len", 8192, "--global-batch", batch,
            "--cluster", f"{64 if session.smoke else 8192} x h100-sxm", "--set", "trace={jitter: 2%, ranks: 0-3}",
            "--set", "layout={tp: 8, pp: 4, vpp: 5, sequence_parallel: true, zero: 1, dp_overlap: true}",
            "--set", f"fabric={{nodes_per_leaf: 4, oversubscription: 2, routing: ecmp, placement: {placement}}}"]


def one_job_on_a_fabric(session: Session) -> None:
    for placement in ["packed", "random"]:
        print(f" {placement}")
        trace_once(session, fabric_command(session, 64 if session.smoke else 8192, placement))


def jobs_on_a_fabric(session: Session) -> None:
    count, gpus, steps = (2, 32, 1) if session.smoke else (16, 512, 10)
    jobs = json.dumps([{"gpus": gpus, "start": f"{50 * job} ms"} for job in range(count)])
    for placement in ["packed", "spread", "random"]:
        print(f" {placement}")
        trace_once(session, [*fabric_command(session, gpus, placement), "--set", f"jobs={jobs}",
                             "--set", f"trace.steps={steps}"])


BENCHMARKS = [
    Benchmark("trace", "GPT-3 175B on 1,024 ranks, against h5py and STAGE", against_stage),
    Benchmark("exports", "the summary and each export of 1.2 million events", exports),
    Benchmark("many-ranks", "one step of Llama-3 405B on 16,384 ranks", many_ranks),
    Benchmark("fabric", "one step of Llama-3 70B on 8,192 GPUs under ECMP", one_job_on_a_fabric),
    Benchmark("shared-fabric", "16 such jobs of 512 GPUs, for 10 steps", jobs_on_a_fabric, heavy=True),
    Benchmark("billion-events", "10^9 events, as a corpus and as one trace", billion_events, heavy=True),
]
