"""`ranksweep submit` and the scripts in slurm/, on a real two-node Slurm that tools/local-slurm starts."""
import itertools
import json
import re
import shutil
import subprocess
import tempfile
import threading
import time
from pathlib import Path

import pytest
from harness import BUILD, ENVIRONMENT, RANKSWEEP, ROOT, call, ranksweep, ranksweep_json
from sweeps import BENCH, MEDIUM, SMALL, assert_same, bytes_in, parts_of, wait_until

LOCAL_SLURM = ROOT / "tools" / "local-slurm"
TRACES = ["--model", "{layers: 8, hidden: 1024, heads: 16, vocab: 32000}", "--cluster", "16 x h100-sxm", "--seq-len",
          2048, "--global-batch", 256, "--set", "layout.tp=2,4", "--set", "layout.pp=1,2", "--set", "trace.jitter=2%"]
AWKWARD = "it's a \"sweep\" $(touch x) 100% #1"


class Cluster:
    def __init__(self, folder):
        self.folder = folder
        self.environment = {name: value for name, value in ENVIRONMENT.items() if name != "OMPI_MCA_btl"}
        self.environment["PATH"] = f"{BUILD / 'bin'}:{ENVIRONMENT['PATH']}"

    def __call__(self, *command, **options):
        return call(LOCAL_SLURM, "exec", self.folder, *command, env=self.environment, **options)

    def sbatch(self, *arguments, **options):
        return self("sbatch", "--parsable", *arguments, **options).stdout.strip()

    def submit(self, *arguments, **options):
        return self(RANKSWEEP, "submit", *arguments, **options).stdout.strip()

    def facts(self, job):
        return dict(re.findall(r"(\w+)=(\S*)", self("scontrol", "show", "job", job).stdout))

    def wait(self, job, *states):
        """Returns the job's facts once it has ended, or is in one of `states`."""
        ends = ("COMPLETED", "FAILED", "CANCELLED", "TIMEOUT", *states)
        return wait_until(lambda: (facts := self.facts(job))["JobState"] in ends and facts, pause=0.4)

    def finish(self, job):
        facts = self.wait(job)
        assert facts["JobState"] == "COMPLETED", facts


@pytest.fixture(scope="module")
def slurm():
    # Its sockets need a short path.
    folder = tempfile.mkdtemp(prefix="slurm-", dir="/tmp")
    can_isolate = subprocess.run(["unshare", "--net", "true"], capture_output=True).returncode == 0
    if not can_isolate or not shutil.which("slurmctld", path=f"{ENVIRONMENT['PATH']}:/usr/sbin"):
        Path(folder).rmdir()
        pytest.skip("the Slurm tests need Slurm, munge, root and a network namespace for a private cluster")
    call(LOCAL_SLURM, "start", folder)
    yield Cluster(folder)
    call(LOCAL_SLURM, "stop", folder)


@pytest.fixture(scope="module")
def references(tmp_path_factory):
    folder = tmp_path_factory.mktemp("references")
    ranksweep("run", *MEDIUM, "-o", folder / "run.h5")
    ranksweep("trace", *TRACES, "-o", folder / "trace.h5")
    return folder


def log_of(output):
    return "".join(file.read_text() for file in sorted(Path(f"{output}.job").glob("slurm-*.out")))


def test_the_shipped_scripts_work_unedited(slurm, references, tmp_path):
    scripts = ROOT / "slurm"
    (tmp_path / "trace.yaml").write_text("trace: {steps: 1}\n")
    sweep = slurm.sbatch(scripts / "sweep.sbatch", *BENCH, "a sweep.h5", *MEDIUM[1:], cwd=tmp_path)
    trace = slurm.sbatch(scripts / "trace.sbatch", "trace.yaml", "trace.h5", *TRACES, cwd=tmp_path)
    array = slurm.sbatch(scripts / "array.sbatch", "run", *BENCH, "array.h5", *MEDIUM[1:], cwd=tmp_path)
    merge = slurm.sbatch(f"--dependency=afterok:{array}", scripts / "merge.sbatch", "array.h5", cwd=tmp_path)
    for job in (sweep, trace, merge):
        slurm.finish(job)
    assert "on 4 ranks" in (tmp_path / f"slurm-{sweep}.out").read_text()
    assert_same(tmp_path / "a sweep.h5", references / "run.h5")
    assert_same(tmp_path / "trace.h5", references / "trace.h5")
    assert_same(tmp_path / "array.h5", references / "run.h5")
    assert "<html" in (tmp_path / "array.html").read_text()


@pytest.mark.parametrize("command, launcher", [("run", "auto"), ("trace", "mpirun")])
def test_submit_runs_on_two_nodes_with_any_path(slurm, references, tmp_path, command, launcher):
    output = tmp_path / f"{AWKWARD}.h5"
    job = slurm.submit(command, *(MEDIUM if command == "run" else TRACES), "-o", output.name, "--nodes", 2, "--tasks",
                       2, "--threads", 2, "--time", "10:00", "--partition", "local", "--launcher", launcher,
                       "--sbatch", f"--comment={AWKWARD}", cwd=tmp_path)
    slurm.finish(job)
    assert f"Comment={AWKWARD}" in slurm("scontrol", "show", "job", job).stdout
    assert "on 2 ranks of 2 threads" in log_of(output)
    assert_same(output, references / f"{command}.h5")
    assert sorted(file.name for file in tmp_path.iterdir()) == [output.name, f"{output.name}.job"]


@pytest.mark.parametrize("spread", [("--nodes", 2, "--tasks", 2), ("--array", 2)])
def test_submit_writes_shards(slurm, references, tmp_path, spread):
    output = tmp_path / "out.h5"
    jobs = json.loads(slurm.submit("run", *MEDIUM, "-o", output, "--shards", 3, *spread, "--format", "json"))
    slurm.finish(jobs.get("merge_job_id") or jobs["job_id"])
    assert len(list(tmp_path.rglob("*.h5"))) == 1 + 3
    ranksweep("merge", output, "-o", tmp_path / "whole.h5")
    assert_same(tmp_path / "whole.h5", references / "run.h5")


def test_an_array_runs_the_frozen_spec_and_mends_a_part(slurm, references, tmp_path):
    spec, output = Path(shutil.copy(*BENCH, tmp_path)), tmp_path / "out.h5"
    ranksweep("run", *MEDIUM, "-o", output, "--task", "0/3")
    with next(parts_of(output).glob("blocks-*")).open("r+b") as log:
        log.seek(5000)
        log.write(b"damage")
    jobs = json.loads(slurm.submit("run", spec, *MEDIUM[1:], "-o", output, "--array", 3, "--format", "json"))
    spec.write_text("no longer a spec")
    slurm.finish(jobs["merge_job_id"])
    assert all(f"task {task}/3" in log_of(output) for task in range(3)) and " 1 to go" in log_of(output)
    assert_same(output, references / "run.h5")


def test_a_signalled_job_requeues_itself_a_bounded_number_of_times(slurm, tmp_path):
    output = tmp_path / "out.h5"
    larger = [*BENCH, "--set", "training.seq_len=[1024, 2048, 4096, 8192]"]
    job = slurm.submit("run", *larger, "-o", output, "--nodes", 2, "--tasks", 2, "--max-requeues", 2)

    def interrupt(*whom):
        saved = bytes_in(output, "blocks-*")
        wait_until(lambda: bytes_in(output, "blocks-*") > saved)
        slurm("scancel", "--signal=USR1", *whom, job)
        return slurm.wait(job, "PENDING")

    # As before a time limit, the batch shell gets the first signal. The ranks get the second.
    for restarts, whom in [("1", ["--batch"]), ("2", [])]:
        assert interrupt(*whom)["Restarts"] == restarts
        # Slurm holds a requeued job for two minutes, and cannot start it in the second in which it ended.
        time.sleep(1.5)
        slurm("scontrol", "update", f"job={job}", "StartTime=now")
    slurm.finish(job)
    assert log_of(output).count("progress is saved") == 2 and log_of(output).count("Resuming") == 2
    ranksweep("run", *larger, "-o", tmp_path / "calm.h5")
    assert_same(output, tmp_path / "calm.h5")

    job = slurm.submit("run", *larger, "-o", output, "--force", "--max-requeues", 0)
    assert interrupt("--batch")["ExitCode"] == "75:0"
    assert "limit of 0 requeues" in log_of(output)
    shutil.rmtree(tmp_path)


def test_srun_without_pmix_gets_advice(slurm, tmp_path):
    done = slurm("srun", "-n", 2, RANKSWEEP, "run", *SMALL, "-o", tmp_path / "out.h5", status=2)
    assert done.stderr.count("srun --mpi=pmix") == 1


def test_ranks_that_each_start_a_world_of_their_own_are_refused(tmp_path):
    """As when srun speaks a PMI that this MPI lacks."""
    for rank, lines in (0, 1), (1, 0):
        done = ranksweep("run", *SMALL, "-o", tmp_path / "out.h5", status=2,
                         env={**ENVIRONMENT, "PMI_RANK": str(rank), "PMI_SIZE": "2"})
        assert done.stderr.count("2 tasks that MPI cannot join") == lines
    assert not list(tmp_path.iterdir())


def test_a_plugin_is_tried_unless_it_is_named(slurm, tmp_path):
    assert slurm("srun", "--mpi=pmix", "-n", 2, RANKSWEEP, "ranks").stdout == "2\n"
    dry_run = "submit", "run", *SMALL, "-o", tmp_path / "out.h5", "--dry-run"
    assert "--mpi=pmix" not in ranksweep(*dry_run).stdout
    assert "srun --mpi=pmix_v4 " in ranksweep(*dry_run, "--mpi", "pmix_v4").stdout


@pytest.mark.parametrize("line", ["false", "false; true", "false && true", "module load absent"])
def test_a_failing_setup_stops_the_job(tmp_path, line):
    script = ranksweep("submit", "run", *SMALL, "-o", tmp_path / "out.h5", "--dry-run", "--setup", "true", "--setup",
                       line, "--setup", f"touch {tmp_path}/went-on").stdout
    assert "--setup line failed" in call("bash", input=script, status=1).stderr
    assert not list(tmp_path.iterdir())


def test_status_watches_a_job_to_its_end(slurm, tmp_path):
    slurm.submit("run", *SMALL, "-o", tmp_path / "out.h5", "--setup", "sleep 5")
    lines = slurm(RANKSWEEP, "status", tmp_path / "out.h5", "--watch").stdout.splitlines()
    assert "submitted" in lines[0] and "done" in lines[-1]
    ranksweep("run", *MEDIUM, "-o", tmp_path / "half.h5", "--task", "0/2")
    assert "nothing is running" in ranksweep("status", tmp_path / "half.h5", "--watch", status=75).stderr


def test_a_run_on_another_node_is_seen_without_its_lock(tmp_path):
    """Its heartbeat is all that a file system with local locks shows of it."""
    output, stop = tmp_path / "out.h5", threading.Event()
    ranksweep("run", *MEDIUM, "-o", output, "--task", "0/2")

    def beat():
        for count in itertools.count(1):
            with open(parts_of(output) / "alive-0", "r+") as file:
                file.write(f"node-b 0 {count}\n")
            if stop.wait(0.3):
                return

    (parts_of(output) / "alive-0").write_text("node-b 0 0\n")
    rival = threading.Thread(target=beat)
    rival.start()
    try:
        assert ranksweep_json("status", output)["state"] == "running"
        assert "on node-b" in ranksweep("run", *MEDIUM, "-o", output, status=1).stderr
        ranksweep("run", *MEDIUM, "-o", output, "--task", "1/2")
        assert "on node-b" in ranksweep("merge", output, status=1).stderr
    finally:
        stop.set()
        rival.join()
    ranksweep("merge", output)
    assert not parts_of(output).exists()


def test_a_refusal_by_sbatch_is_passed_on(slurm, tmp_path):
    done = slurm(RANKSWEEP, "submit", "run", *SMALL, "-o", tmp_path / "out.h5", "--partition", "absent", status=1)
    assert "invalid partition" in done.stderr.lower() and done.stdout == ""


def test_a_dry_run_shows_a_sound_script(tmp_path):
    script = ranksweep("submit", "run", *SMALL, "-o", f"{AWKWARD}\n.h5", "--dry-run", "--time", "1-00:00", "--account",
                       "lab", "--sbatch=--mem=4G", "--setup", "module load openmpi", cwd=tmp_path).stdout
    for line in ["--time=1-00:00", "--account=lab", "--mem=4G", "--signal=B:USR1@120"]:
        assert f"\n#SBATCH {line}\n" in script
    assert "\nmodule load openmpi\n" in script
    call("bash", "-n", input=script)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("options, words", [
    (["--set", "layout.tpp=2"], "did you mean"),
    (["--set", "layout.tp=3"], "must"),
    (["--time", "2h"], "H:MM:SS"),
    (["--sbatch", "mem=4G"], "not an sbatch option"),
    (["--account", "two\nlines"], "not one line"),
    (["--nodes", 4, "--tasks", 2], "at least 4"),
])
def test_bad_input_queues_nothing(tmp_path, options, words):
    # With no PATH there is no sbatch, so a submission would end with status 1.
    done = ranksweep("submit", "run", *SMALL, "-o", tmp_path / "out.h5", *options, status=2, env={"PATH": tmp_path})
    assert words in done.stderr and not list(tmp_path.iterdir())


@pytest.mark.parametrize("command, spec, kind", [("run", SMALL, "sweep"), ("trace", TRACES, "trace")])
def test_a_job_that_has_not_started_is_submitted(tmp_path, command, spec, kind):
    output, sbatch = tmp_path / "out.h5", tmp_path / "sbatch"

    def submit(answer, status):
        sbatch.write_text(f"#!/bin/sh\n{answer}\n")
        sbatch.chmod(0o755)
        ranksweep("submit", command, *spec, "-o", output, status=status, env={"PATH": tmp_path})

    submit("exit 1", status=1)
    assert "has queued no job" in ranksweep("status", output, status=2).stderr
    submit("echo 4711", status=0)
    assert "squeue -j 4711" in ranksweep("status", output).stdout
    found = ranksweep_json("status", output)
    assert [found[key] for key in ("state", "kind", "fraction_done", "eta_s")] == ["submitted", kind, 0, None]
