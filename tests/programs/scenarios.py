"""Makes trace files of jobs that share a fabric, and reads their scenarios with h5py alone."""
import json
from types import SimpleNamespace

import h5py

from harness import ranksweep
from traces import SMALL, read_table

JOB = {"gpus": 32, "model": SMALL["model"], "training": {"seq_len": 1024, "global_batch": 32}, "layout": {"zero": 1}}
TWO_JOBS = {"cluster": "64 x h100-sxm", "fabric": {"nodes_per_leaf": 2, "oversubscription": 4, "placement": "spread"},
            "jobs": [{**JOB, "name": "a"}, {**JOB, "name": "b", "start": "1 ms"}]}


def shared_file(folder, name="jobs", **sections):
    """TWO_JOBS with these sections in place of its own."""
    spec, path = folder / f"{name}.yaml", folder / f"{name}.h5"
    spec.write_text(json.dumps({**TWO_JOBS, **sections}))
    ranksweep("trace", spec, "-o", path)
    return path


def read_scenario(path, number=0):
    with h5py.File(path) as file:
        return SimpleNamespace(**{name: read_table(table) for name, table in file[f"scenarios/{number}"].items()})
