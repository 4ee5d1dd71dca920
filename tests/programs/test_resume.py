"""Runs that are stopped, killed, damaged or short of disk end with the file of an undisturbed run."""
import random
import re
import shutil
import signal
import subprocess
import time

import pytest
from harness import RANKSWEEP, ROOT, call, ranksweep, ranksweep_json
from sweeps import (BENCH, MEDIUM, SMALL, assert_same, bytes_in, family_of, logs_of, parts_of, signal_family, started,
                    wait_until)


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    path = tmp_path_factory.mktemp("resume") / "reference.h5"
    ranksweep("run", *MEDIUM, "-o", path)
    return path


@pytest.fixture
def output(tmp_path):
    yield tmp_path / "out.h5"
    shutil.rmtree(tmp_path)


def status(output):
    return ranksweep_json("status", output)


def test_fifty_kills_at_random_moments_lose_nothing(reference, output):
    chance = random.Random(1)
    size = reference.stat().st_size
    kills = {"starting": 0, "computing": 0, "merging": 0}
    while sum(kills.values()) < 50 or min(kills.values()) < 5:
        # Moments are set by progress, so that they spread alike on any machine.
        moment = chance.choice([*kills, "computing"])
        saved = bytes_in(output, "blocks-*")
        goal = chance.uniform(saved if moment == "computing" else 0, size)
        scratch_before = set(parts_of(output).glob("scratch-*"))
        reached = {
            "starting": parts_of(output).exists,
            "computing": lambda: bytes_in(output, "blocks-*") > goal,
            "merging": lambda: not any(map(lambda file: file.exists(), scratch_before))
            and bytes_in(output, "scratch-*") > goal,
        }[moment]
        with started("run", *MEDIUM, "-o", output, ranks=chance.choice([None, None, 2, 3])) as run:
            wait_until(lambda: run.poll() is not None or reached(), pause=0.0005)
            time.sleep(chance.uniform(0, 0.002))
            if run.poll() is None:
                signal_family(run.pid, signal.SIGKILL)
            errors = run.communicate()[1]
        if not output.exists():
            assert run.returncode != 0 and "ranksweep: " not in errors, errors
            kills[moment] += 1
        if output.exists() or chance.random() < 0.3:
            if parts_of(output).exists() or not output.exists():
                ranksweep("run", *MEDIUM, "-o", output, "--force", "--threads", chance.randint(1, 3))
            assert_same(output, reference)
            output.unlink()
    ranksweep("run", *MEDIUM, "-o", output)
    assert_same(output, reference)


def test_a_killed_corpus_of_traces_resumes_on_other_ranks(output, tmp_path):
    corpus = ["trace", ROOT / "sweeps" / "reference-job.yaml", "--set", "trace.jitter=2%", "--set", "trace.seed=1,2,3"]
    ranksweep(*corpus, "-o", tmp_path / "calm.h5")
    ranksweep(*corpus, "-o", output, "--task", "2/3")
    saved = bytes_in(output, "blocks-*")
    with started(*corpus, "-o", output, "--no-merge", "--threads", 1) as run:
        wait_until(lambda: bytes_in(output, "blocks-*") > saved)
        run.kill()
    assert "Resuming" in ranksweep(*corpus, "-o", output, ranks=3).stderr
    assert_same(output, tmp_path / "calm.h5")


def test_a_death_after_the_rename_leaves_only_tidying(reference, output):
    ranksweep("run", *MEDIUM, "-o", output, "--no-merge")
    shutil.copy(reference, output)
    facts = output.stat()
    (parts_of(output) / "published").write_text(f"{facts.st_ino} {facts.st_size} {int(facts.st_mtime)}\n")
    logs_of(output)[0].unlink()
    assert status(output)["state"] == "done"
    assert "already whole" in ranksweep("run", *MEDIUM, "-o", output).stderr
    assert_same(output, reference)


@pytest.mark.parametrize("number, ranks", [(signal.SIGUSR1, 2), (signal.SIGTERM, None), (signal.SIGINT, None)])
def test_a_signal_saves_progress_and_exits_75(output, number, ranks):
    with started("run", *BENCH, "-o", output, ranks=ranks) as run:
        wait_until(lambda: bytes_in(output, "blocks-*") > 0)
        # Under mpirun only the last rank gets it, and must stop the others.
        signal_family(family_of(run.pid)[-1], number)
        assert run.communicate()[1].count("progress is saved") == 1
    assert run.returncode == 75 and not output.exists()
    stopped = status(output)
    assert stopped["state"] == "stopped" and 0 < stopped["blocks_done"] < stopped["blocks"]
    assert stopped["eta_s"] == pytest.approx((3_873_600 - stopped["items_done"]) / stopped["items_per_s"], rel=0.1)
    assert "once resumed" in ranksweep("status", output).stdout


def test_tasks_and_a_separate_merge_redo_nothing(reference, output):
    assert "neither" in ranksweep("status", output, status=2).stderr
    assert "no unfinished work" in ranksweep("merge", output, status=2).stderr
    for task in ("0/3", "2/3"):
        ranksweep("run", *MEDIUM, "-o", output, "--task", task)
    partial = status(output)
    missing = partial["blocks"] - partial["blocks_done"]
    assert f"{missing} of {partial['blocks']} blocks missing" in ranksweep("merge", output, status=1).stderr
    assert f"{missing} to go" in ranksweep("run", *MEDIUM, "-o", output, "--no-merge", ranks=2).stderr
    ready = status(output)
    assert (ready["state"], ready["bytes"]) == ("ready", bytes_in(output, "blocks-*"))
    ranksweep("merge", f"{parts_of(output)}/")
    assert status(output)["state"] == "done"
    assert_same(output, reference)


def test_a_changed_job_is_refused_with_what_differs(output, tmp_path):
    ranksweep("run", *SMALL, "-o", output, "--no-merge")
    spec = ranksweep("run", *SMALL, "--set", "layout.tp=2,4", "-o", output, "--force", status=2).stderr
    assert re.search(r"the spec changed:\n +was, line \d+: .*2, 4, 8.*\n +now, line \d+: .*2, 4\]", spec), spec
    (tmp_path / "profile.yaml").write_text("devices: {h100-sxm: {attention_efficiency: 0.4321}}")
    profile = ranksweep("run", *SMALL, "--profile", tmp_path / "profile.yaml", "-o", output, status=2).stderr
    assert "profile figures changed" in profile and "attention_efficiency: 0.4321" in profile
    assert "the spec changed" not in profile
    kind = ranksweep("trace", *SMALL, "--set", "keep={best: 1}", "-o", output, status=2).stderr
    assert "it is a sweep" in kind
    assert "0 to go" in ranksweep("run", *SMALL, "-o", output).stderr


def test_a_second_run_leaves_the_first_alone(reference, output):
    with started("run", *MEDIUM, "-o", output, "--threads", 1) as first:
        wait_until(lambda: logs_of(output))
        signal_family(first.pid, signal.SIGSTOP)
        assert status(output)["state"] in ("running", "merging")
        with started("merge", output) as merge, started("run", *MEDIUM, "-o", output, "--force") as second:
            for rival in (merge, second):
                assert "another run is writing" in rival.communicate()[1] and rival.returncode == 1
        signal_family(first.pid, signal.SIGCONT)
        assert first.wait() == 0
    assert_same(output, reference)


def flip(path, offsets):
    data = bytearray(path.read_bytes())
    for offset in offsets:
        data[offset] ^= 0x10
    path.write_bytes(data)


DAMAGE = {
    "a header": lambda log, chance: flip(log, [chance.randrange(56)]),
    "a body": lambda log, chance: flip(log, [chance.randrange(56, 100_000)]),
    "many bytes": lambda log, chance: flip(log, chance.sample(range(log.stat().st_size), 8)),
    "truncated": lambda log, chance: log.write_bytes(log.read_bytes()[:chance.randrange(log.stat().st_size)]),
    "zeroed": lambda log, chance: log.write_bytes(log.read_bytes()[:5000].ljust(log.stat().st_size, b"\0")),
    "deleted": lambda log, chance: log.unlink(),
    "the plan": lambda log, chance: flip(log.with_name("plan"), [chance.randrange(1000)]),
}


@pytest.mark.parametrize("merge_first", [False, True])
@pytest.mark.parametrize("damage", DAMAGE)
def test_damaged_parts_are_computed_again(reference, output, damage, merge_first):
    ranksweep("run", *MEDIUM, "-o", output, "--no-merge")
    DAMAGE[damage](logs_of(output)[0], random.Random(damage))
    if merge_first:
        assert "damaged" in ranksweep("merge", output, status=2 if damage == "the plan" else 1).stderr
        assert not output.exists()
    errors = ranksweep("run", *MEDIUM, "-o", output).stderr
    if damage in ("a header", "a body"):
        assert " 1 to go" in errors or "computing 1 block again" in errors
    assert_same(output, reference)


@pytest.fixture
def small_disk(tmp_path):
    """Runs a shell script in a private mount namespace, in which $DISK is a tmpfs of the given size."""
    unshare = ["unshare", "--map-root-user", "--mount", "bash", "-ec"]
    (tmp_path / "disk").mkdir()
    mount = f"DISK={tmp_path}/disk; mount -t tmpfs -o size=$1 tmpfs $DISK; shift\n"
    if subprocess.run([*unshare, mount, "-", "4096"], capture_output=True).returncode != 0:
        pytest.skip("the full-disk tests need to mount a tmpfs in a private namespace")
    return lambda size, script, *words, **options: call(*unshare, mount + script, "-", int(size), *words, **options)


# The disk has room for the logs, but not for the merged file too.
FULL_DISKS = {
    "while computing": """
        "$@" -o $DISK/out.h5 --no-merge --threads 1 &
        until compgen -G "$DISK/out.h5.parts/blocks-*" >/dev/null; do kill -0 $!; done
        kill -STOP $!; cat /dev/zero >$DISK/ballast 2>/dev/null || kill -CONT $!
        wait $!""",
    "while merging": '"$@" -o $DISK/out.h5 --no-merge; $1 merge $DISK/out.h5',
    "while doing both": '"$@" -o $DISK/out.h5',
}


@pytest.mark.parametrize("moment", FULL_DISKS)
def test_a_full_disk_keeps_the_finished_blocks(reference, output, small_disk, moment):
    script = f"""{FULL_DISKS[moment]} || echo "exit $?"
        ls $DISK $DISK/out.h5.parts
        mount -o remount,size=1g $DISK
        "$@" -o $DISK/out.h5
        cp $DISK/out.h5 {output}"""
    done = small_disk(1.5 * reference.stat().st_size, script, RANKSWEEP, "run", *MEDIUM)
    assert "exit 1\n" in done.stdout and "out.h5\n" not in done.stdout and "scratch" not in done.stdout
    assert "No space left on device" in done.stderr and "blocks are kept" in done.stderr
    assert_same(output, reference)


def test_a_disk_that_is_clearly_too_small_is_refused_at_once(small_disk):
    done = small_disk(1e6, '"$@" -o $DISK/out.h5 || echo "exit $?"; ls $DISK', RANKSWEEP, "run", *MEDIUM)
    assert done.stdout == "exit 1\n" and "not enough disk space" in done.stderr
