"""Specs and helpers for the tests of running, resuming and Slurm."""
import contextlib
import os
import signal
import subprocess
import time
from pathlib import Path

import h5py
import numpy as np
from harness import ENVIRONMENT, RANKSWEEP, ROOT

BENCH = [ROOT / "sweeps" / "bench-sweep.yaml"]
# A tenth of it, in a dozen blocks, and a part that is less than one block.
MEDIUM = [*BENCH, "--set", "model.hidden=[4096, 8192]", "--set", "model.layers=32"]
SMALL = [*MEDIUM, "--set", "model.heads=32", "--set", "cluster=64 x h100-sxm"]


def contents(path):
    """Every dataset of a file, as stock h5py reads it."""
    found = {}
    with h5py.File(path) as file:
        file.visititems(lambda name, item: found.update({name: item[()]}) if isinstance(item, h5py.Dataset) else None)
    return found


def assert_same(path, reference):
    """The same values. Files of the same bytes, which is the rule, need no inflating."""
    assert not parts_of(path).exists()
    if Path(path).read_bytes() == Path(reference).read_bytes():
        return
    found, expected = contents(path), contents(reference)
    assert found.keys() == expected.keys()
    for name, values in expected.items():
        np.testing.assert_array_equal(found[name], values, err_msg=name)


def parts_of(output):
    return Path(f"{output}.parts")


def logs_of(output):
    return sorted(parts_of(output).glob("blocks-*.log"))


def bytes_in(output, pattern):
    """The size of the parts' files of that pattern, while a run makes and removes them."""
    try:
        return sum(file.stat().st_size for file in parts_of(output).glob(pattern))
    except FileNotFoundError:
        return 0


def wait_until(condition, seconds=120, pause=0.001):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the wait timed out"
        time.sleep(pause)
    return result


def family_of(pid):
    """A process and all that descend from it."""
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        children = [child for task in Path(f"/proc/{pid}/task").iterdir()
                    for child in (task / "children").read_text().split()]
        return [pid, *(member for child in children for member in family_of(int(child)))]
    return [pid]


def signal_family(pid, number):
    for member in reversed(family_of(pid)):
        with contextlib.suppress(ProcessLookupError):
            os.kill(member, number)


@contextlib.contextmanager
def started(*arguments, ranks=None):
    """A running `ranksweep`, which is killed if it is still there at the end."""
    launcher = ["mpirun", "-n", ranks, "--bind-to", "none"] if ranks else []
    with subprocess.Popen([str(word) for word in (*launcher, RANKSWEEP, *arguments)], env=ENVIRONMENT, text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                signal_family(process.pid, signal.SIGKILL)
