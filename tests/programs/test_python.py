"""The package's commands against the programs' JSON, and how they behave inside an interpreter."""
import concurrent.futures
import doctest
import json
import signal
import subprocess
import sys
import threading

import numpy as np
import pandas as pd
import pytest
import yaml
from harness import ROOT, call, ranksweep, ranksweep_json, report_json
from package import JOB, POINT, RUNS, SWEEP, WITH_PACKAGE, rs

# Minutes of work, in blocks of well under a second.
LONG_SWEEP = {**JOB, "model": "llama-3-70b", "cluster": "64 x a100-sxm-80gb + 64 x h100-sxm", "layout": "auto",
              "training": {"seq_len": {"from": 2048, "to": 32768, "step": 512}, "global_batch": 256},
              "keep": {"best": 1}}


def saved(folder, spec):
    (folder / "spec.yaml").write_text(json.dumps(spec))
    return folder / "spec.yaml"


def records(table):
    return table.astype(object).where(table.notna(), None).to_dict("records")


def test_an_estimate_is_the_commands_json_from_any_form_of_spec(tmp_path):
    path = saved(tmp_path, POINT)
    expected = ranksweep_json("estimate", path)
    of_numpy = {**POINT, "layout": {"tp": np.int64(2), "pp": np.array([2]), "zero": range(1, 2)}}
    for spec in POINT, of_numpy, path, str(path), yaml.safe_dump(POINT), json.dumps(POINT):
        assert rs.estimate(spec) == expected
    assert rs.estimate(JOB, set={"layout.tp": 2, "layout.pp": 2, "layout.zero": 1}) == expected
    assert rs.launch_arguments(POINT) == ranksweep("estimate", path, "--emit", "megatron").stdout


def test_plans_sweeps_and_the_catalogue_are_the_commands_json(tmp_path):
    assert records(rs.plan(JOB, top=3)) == ranksweep_json("plan", saved(tmp_path, JOB), "--top", 3)
    assert len(rs.plan(JOB)) == 5
    ranksweep("run", saved(tmp_path, SWEEP), "-o", tmp_path / "all.h5")
    stored = report_json("best", tmp_path / "all.h5", "--top", 0, "--include-unfit")
    stored.sort(key=lambda row: row["point"])
    assert records(rs.sweep(SWEEP)) == stored and len(stored) > 40
    assert records(rs.best(tmp_path / "all.h5", top=2)) == report_json("best", tmp_path / "all.h5", "--top", 2)
    assert records(rs.devices().reset_index()) == ranksweep_json("devices")
    assert records(rs.models().reset_index()) == ranksweep_json("models")


def test_validate_calibrate_and_diagnose_are_the_commands_json(tmp_path):
    runs, steps = tmp_path / "runs.csv", tmp_path / "steps.csv"
    runs.write_text(RUNS)
    steps.write_text("step_time_s\n" + "9.0\n" * 20)
    assert rs.validate(runs) == ranksweep_json("validate", runs)
    fit = rs.calibrate(runs, tmp_path / "fit.yaml")
    profile = (tmp_path / "fit.yaml").read_text()
    assert fit == ranksweep_json("calibrate", runs, "-o", tmp_path / "fit.yaml", "--force")
    assert yaml.safe_load(profile) == yaml.safe_load((tmp_path / "fit.yaml").read_text())
    assert rs.diagnose(steps, POINT) == ranksweep_json("diagnose", steps, saved(tmp_path, POINT))


@pytest.mark.parametrize("function, spec", [
    ("estimate", {**JOB, "layout": {"tq": 2}}),
    ("estimate", {**JOB, "layout": {"tp": 3}}),
    ("plan", {**JOB, "model": "llama-3-80b"}),
    ("plan", {**JOB, "cluster": "0 x h100-sxm"}),
])
def test_bad_input_raises_the_commands_message(tmp_path, function, spec):
    path = saved(tmp_path, spec)
    with pytest.raises(ValueError) as raised:
        getattr(rs, function)(path)
    assert ranksweep(function, path, status=2).stderr == f"ranksweep: {raised.value}\n"
    with pytest.raises(rs.InputError):
        getattr(rs, function)(spec)


@pytest.mark.parametrize("mistake, words", [
    (lambda: rs.estimate("absent.yaml"), "absent.yaml"),
    (lambda: rs.estimate("a\0b"), "null character"),
    (lambda: rs.estimate(7), "not int"),
    (lambda: rs.estimate({**JOB, "model": object()}), "cannot hold"),
    (lambda: rs.estimate({**JOB, "model": "\udc80"}), "model"),
    (lambda: rs.estimate({**JOB, "layout": {"tp": float("nan")}}), "tp"),
    (lambda: rs.estimate(POINT, sequence=2), "--sequence"),
    (lambda: rs.estimate(POINT, format="csv"), "for the command line"),
    (lambda: rs.estimate(POINT, help=True), "help"),
    (lambda: rs.plan(JOB, top=-1), "--top"),
    (lambda: rs.run(POINT, "absent/out.h5"), "absent"),
    (lambda: rs.read(__file__), "test_python.py"),
])
def test_mistakes_of_pythons_own_are_named(mistake, words):
    with pytest.raises(rs.InputError, match=words):
        mistake()


def test_a_file_is_not_replaced_unasked(tmp_path):
    rs.run(POINT, tmp_path / "one.h5")
    with pytest.raises(ValueError, match="force"):
        rs.run(SWEEP, tmp_path / "one.h5")
    assert len(rs.read(tmp_path / "one.h5")) == 1
    rs.run(SWEEP, tmp_path / "one.h5", force=True)
    assert len(rs.read(tmp_path / "one.h5")) == rs.count_points(SWEEP)["legal_points"] > 1


def test_a_failed_write_is_an_os_error(tmp_path):
    code = f"""
import resource, ranksweep
resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
try:
    ranksweep.run({SWEEP}, "out.h5")
except OSError as error:
    print(error)
"""
    assert "out.h5" in call(sys.executable, "-c", code, env=WITH_PACKAGE, cwd=tmp_path).stdout


def test_warnings_are_pythons_and_blame_the_caller(tmp_path, capfd):
    (tmp_path / "run.args").write_text(rs.launch_arguments(POINT) + "\n--no-such-flag-yet 3\n")
    printed = ranksweep("estimate", "--megatron-args", tmp_path / "run.args", "--cluster", JOB["cluster"]).stderr
    with pytest.warns(rs.RanksweepWarning) as caught:
        rs.estimate(megatron_args=tmp_path / "run.args", cluster=JOB["cluster"])
    assert [f"warning: {each.message}" for each in caught] == printed.splitlines()
    assert caught[0].filename == __file__ and capfd.readouterr() == ("", "")


def test_threads_may_call_at_once(tmp_path):
    jobs = [lambda: rs.estimate(POINT), lambda: records(rs.sweep(SWEEP)), lambda: records(rs.plan(JOB))]
    expected = [job() for job in jobs]
    with concurrent.futures.ThreadPoolExecutor(6) as pool:
        assert list(pool.map(lambda job: job(), jobs * 4)) == expected * 4


def test_a_long_call_lets_threads_run_shows_progress_and_stops_on_ctrl_c(tmp_path):
    code = f"""
import os, signal, sys, threading, time, ranksweep
signal.signal(signal.SIGINT, signal.default_int_handler)
def answer():
    sys.stdin.readline()
    print("alive", flush=True)
threading.Thread(target=answer).start()
try:
    ranksweep.run({LONG_SWEEP}, "long.h5")
except KeyboardInterrupt:
    print("stopped", os.listdir(), ranksweep.estimate({POINT})["dp"], len(ranksweep.sweep({POINT})))
"""
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", code], env=WITH_PACKAGE, cwd=tmp_path, text=True, **pipes) as child:
        watchdog = threading.Timer(300, child.kill)
        watchdog.start()
        while "%" not in (line := child.stderr.readline()):
            assert line, "it showed no progress"
        print(file=child.stdin, flush=True)
        assert child.stdout.readline() == "alive\n"
        child.send_signal(signal.SIGINT)
        assert child.communicate()[0] == "stopped ['long.h5.parts'] 2 1\n"
        watchdog.cancel()


def test_it_starts_no_mpi_and_keeps_the_interpreters_signals(tmp_path):
    code = f"""
import ctypes, re, ranksweep
def handlers():
    return re.findall(r"Sig(?:Cgt|Ign):.*", open("/proc/self/status").read())
ranksweep.plan({JOB})
before = handlers()
ranksweep.sweep({SWEEP})
ranksweep.trace({POINT})
started = ctypes.c_int(1)
ctypes.CDLL(ranksweep._core.__file__).MPI_Initialized(ctypes.byref(started))
print(started.value, handlers() == before)
"""
    as_under_a_launcher = {**WITH_PACKAGE, "OMPI_COMM_WORLD_SIZE": "2", "SLURM_NTASKS": "2", "SLURM_STEP_ID": "0"}
    assert call(sys.executable, "-c", code, env=as_under_a_launcher, cwd=tmp_path).stdout == "0 True\n"


@pytest.mark.filterwarnings("ignore::ranksweep.RanksweepWarning")
def test_every_public_name_has_an_example_that_holds(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rs.run(SWEEP, "sweep.h5")
    rs.trace(POINT, "trace.h5")
    (tmp_path / "runs.csv").write_text(RUNS)
    (tmp_path / "shared").mkdir()
    noise = np.random.default_rng(0).normal(0, 0.1, 50)
    for name, mean in ("shared/gpt2_1", 12), ("shared/gpt2_2", 24), ("gpt2", 10):
        pd.DataFrame({"latency_ms": mean + noise}).to_csv(f"{name}.csv", index=False)
    shared, solo = rs.DataAnalyzer(), rs.DataAnalyzer()
    shared.load_files("shared")
    solo.load_files("gpt2.csv")
    for name in rs.__all__:
        assert ">>>" in getattr(rs, name).__doc__ or name.endswith(("Error", "Warning", "__")), name
    for module in [each for name, each in sys.modules.items() if name.partition(".")[0] == "ranksweep"]:
        assert doctest.testmod(module, extraglobs={"shared": shared, "solo": solo}).failed == 0


def test_the_notebook_runs(tmp_path, monkeypatch):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    monkeypatch.setenv("PYTHONPATH", WITH_PACKAGE["PYTHONPATH"])
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.delenv("MPLBACKEND")
    notebook = nbformat.read(ROOT / "docs" / "tour.ipynb", 4)
    nbclient.execute(notebook, cwd=str(tmp_path), timeout=600, startup_timeout=600)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 4
    assert "--tensor-model-parallel-size" in json.dumps(outputs) and "starved" in json.dumps(outputs)
