"""The commands, as functions.

A spec is a path, YAML text or a dict. Any flag of the command is a keyword: `seq_len=4096` is `--seq-len 4096`,
`up_to=True` is `--up-to`, and `set={"layout.tp": [2, 4]}` is `--set`.
"""
import os
import tempfile
from collections.abc import Sequence
from typing import Any

import pandas as pd

from ranksweep import _core
from ranksweep._arguments import Path, Spec, command_json, command_output, spec_text
from ranksweep._messages import InputError
from ranksweep.results import read


def estimate(spec: Spec = None, **options: object) -> dict[str, Any]:
    """One point's time, memory and bottleneck, with the keys of `ranksweep estimate --format json`.

    >>> point = estimate({"model": "llama-3-8b", "cluster": "8 x h100-sxm", "layout": {"tp": 2, "zero": 1},
    ...                   "training": {"seq_len": 4096, "global_batch": 64}})
    >>> point["dp"], point["step_time_low_s"] < point["step_time_s"] < point["step_time_high_s"]
    (4, True)
    """
    if not options and (text := spec_text(spec)) is not None:
        return _core.estimate(text)
    return dict(command_json("estimate", spec, options))


def plan(spec: Spec = None, top: int | None = None, **options: object) -> pd.DataFrame:
    """The best layouts that fit, the best first: five, unless `top` says otherwise.

    >>> layouts = plan(model="llama-3-8b", cluster="8 x h100-sxm", seq_len=4096, global_batch=64, top=2)
    >>> (layouts.tp * layouts.cp * layouts.pp * layouts.dp).tolist()
    [8, 8]
    """
    return pd.DataFrame(command_json("plan", spec, {"top": top, **options}))


def launch_arguments(spec: Spec = None, target: str = "megatron", *, search: bool = False, **options: object) -> str:
    """The arguments that launch the spec's one point, or with `search` its best layout.

    >>> text = launch_arguments(model="llama-3-8b", cluster="8 x h100-sxm", seq_len=4096, global_batch=64, search=True)
    >>> "--global-batch-size 64" in text
    True
    """
    return command_output("plan" if search else "estimate", spec, {"emit": target, **options})


def run(spec: Spec, output: Path, **options: object) -> pd.DataFrame:
    """Writes a sweep's file, and returns its fastest points. After Ctrl-C, the same call resumes.

    >>> job = {"model": "llama-3-8b", "cluster": "8 x h100-sxm", "training": {"seq_len": 4096, "global_batch": 64}}
    >>> sorted(run({**job, "layout": {"tp": [4, 8]}}, "two.h5").tp)
    [4, 8]
    """
    if "dry_run" in options:
        raise InputError("dry_run is for the command line; call count_points")
    return pd.DataFrame(command_json("run", spec, {"output": output, **options}))


def count_points(spec: Spec = None, **options: object) -> dict[str, Any]:
    """What a sweep would hold, as `ranksweep run --dry-run` counts it. Nothing is evaluated.

    >>> count_points(model="llama-3-8b", cluster="8 x h100-sxm", seq_len=4096, global_batch=64,
    ...              set={"layout.tp": [2, 3, 4]})["legal_points"]
    2
    """
    return dict(command_json("run", spec, {"dry_run": True, **options}))


def sweep(spec: Spec = None, *, columns: Sequence[str] | None = None, where: str = "",
          **options: object) -> pd.DataFrame:
    """Every legal point, or the best where the spec has `keep`. `columns` and `where` are as in `read`.

    The points pass through a temporary file. To keep them, or for more than memory holds, use `run`.

    >>> points = sweep(model="llama-3-8b", cluster="8 x h100-sxm", seq_len=4096, global_batch=64,
    ...                set={"layout.tp": [1, 2, 4]})
    >>> points.dp.tolist()
    [8, 4, 2]
    """
    with tempfile.TemporaryDirectory(prefix="ranksweep-") as folder:
        path = options.pop("output", None) or os.path.join(folder, "sweep.h5")
        run(spec, str(path), **options)
        return read(str(path), columns, where)


def best(path: Path, top: int | None = None, **options: object) -> pd.DataFrame:
    """A file's best points, or with `pareto=True` its Pareto front, as `ranksweep-report best` finds them.

    >>> _ = run(None, "all.h5", model="llama-3-8b", cluster="8 x h100-sxm", seq_len=4096, global_batch=64,
    ...         set={"layout.tp": [2, 4, 8]})
    >>> best("all.h5", top=1, by="peak_memory_gib").tp.tolist()
    [8]
    """
    return pd.DataFrame(command_json("best", None, {"top": top, **options}, path))


def validate(runs: Path, **options: object) -> dict[str, Any]:
    """Predicts a table of measured runs. The errors are under "summary", and each run is under "runs".

    >>> validate("runs.csv")["summary"]["runs"] > 0
    True
    """
    return dict(command_json("validate", None, options, runs))


def calibrate(inputs: Path | Sequence[Path], output: Path, **options: object) -> dict[str, Any]:
    """Fits a profile to tables of runs or to timings, and writes it. Pass it on as `profile=output`.

    >>> fit = calibrate("runs.csv", "ours.yaml", no_cross_validation=True)
    >>> validate("runs.csv", profile="ours.yaml")["summary"]["mean_abs_error"] < 0.1
    True
    """
    paths = [inputs] if isinstance(inputs, (str, os.PathLike)) else inputs
    return dict(command_json("calibrate", None, {"output": output, **options}, *paths))


def diagnose(log: Path, spec: Spec = None, **options: object) -> dict[str, Any]:
    """Sets a real run's log beside the model. What to try is under "changes", the best first.

    >>> pd.DataFrame({"step_time_s": [9.0] * 20}).to_csv("steps.csv", index=False)
    >>> found = diagnose("steps.csv", model="llama-3-8b", cluster="8 x h100-sxm", seq_len=4096, global_batch=64,
    ...                  set={"layout.tp": 8})
    >>> found["measured_step_time_s"], found["changes"][0]["step_time_s"] < 9
    (9.0, True)
    """
    return dict(command_json("diagnose", spec, options, log))


def devices() -> pd.DataFrame:
    """The built-in devices, by name.

    >>> float(devices().memory_gib["h100-sxm"])
    80.0
    """
    return pd.DataFrame(command_json("devices", None, {})).set_index("name")


def models() -> pd.DataFrame:
    """The built-in models, by name.

    >>> int(models().layers["llama-3-70b"])
    80
    """
    return pd.DataFrame(command_json("models", None, {})).set_index("name")
