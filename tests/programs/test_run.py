"""`ranksweep run`: what it stores, what it prints and what it refuses."""
import os
import pty
import shutil
import signal
import subprocess
import sys
import time

import h5py
import numpy as np
import pytest
from harness import ENVIRONMENT, RANKSWEEP, ROOT, call, ranksweep, ranksweep_json
from sweeps import BENCH, MEDIUM, SMALL, assert_same, contents, logs_of, parts_of, signal_family, wait_until

TOO_BIG = ["--model", "llama-3-70b", "--cluster", "2 x h100-sxm", "--seq-len", 4096, "--global-batch", 8,
           "--set", "layout.tp=1,2"]


@pytest.fixture(scope="module")
def medium(tmp_path_factory):
    path = tmp_path_factory.mktemp("run") / "medium.h5"
    ranksweep("run", *MEDIUM, "-o", path)
    return path


def test_the_benchmark_sweep_is_the_same_on_one_two_and_three_ranks(tmp_path):
    first = tmp_path / "1.h5"
    for ranks in (1, 2, 3):
        done = ranksweep("run", *BENCH, "-o", tmp_path / f"{ranks}.h5", ranks=ranks)
        assert f"on {ranks} rank" in done.stderr
        assert done.stdout.count("3,873,600 legal points") == 1
        assert_same(tmp_path / f"{ranks}.h5", first)
    with h5py.File(first) as file:
        assert {len(column) for column in file["results"].values()} == {3_873_600}
        np.testing.assert_array_equal(file["results/point"], np.arange(3_873_600))
    shutil.rmtree(tmp_path)


def test_the_file_describes_itself_to_stock_tools(medium):
    with h5py.File(medium) as file:
        assert [file.attrs[name] for name in ("format", "format_version", "kind")] == ["ranksweep", 1, "sweep"]
        assert file.attrs["program_revision"] in ranksweep("--version").stdout
        results = file["results"]
        assert file.attrs["legal_points"] == len(results["tp"])
        assert results["fits"].dtype == bool
        assert results["step_time_s"].attrs["unit"] == "s"
        assert h5py.check_enum_dtype(results["bottleneck"].dtype)["pipeline_bubble"] == 4
        assert "512 x h100-sxm" in file[results["cluster"].attrs["names"]].asstr()[:]
        assert "mi300x" in file["inputs/figures"].asstr()[0]
    assert "selective" in call("h5dump", "-d", "/results/recompute", "-c", 40, "-s", 0, medium).stdout


def test_stored_rows_are_what_estimate_gives(medium):
    columns = contents(medium)
    keys = ["tp", "pp", "vpp", "micro_batch", "zero"]
    for row in np.random.default_rng(1).integers(len(columns["results/tp"]), size=4):
        stored = {name.removeprefix("results/"): each[row] for name, each in columns.items() if name[:8] == "results/"}
        cluster = columns["names/results/device"][stored["device"]].decode()
        settings = [f"layout.{key}={stored[key]}" for key in keys] + [
            f"layout.sequence_parallel={str(stored['sequence_parallel']).lower()}",
            f"layout.recompute={['none', 'selective', 'full'][stored['recompute']]}",
            f"cluster={{pools: [{{device: {cluster}, gpus: {stored['gpus']}, gpus_per_node: 8, network: 200 Gb/s}}]}}",
            *(f"model.{key}={stored[key]}" for key in ("layers", "hidden", "heads")),
            *(f"training.{key}={stored[key]}" for key in ("seq_len", "global_batch")),
        ]
        estimate = ranksweep_json("estimate", *BENCH, *(word for each in settings for word in ("--set", each)))
        for name in ("step_time_s", "mfu", "peak_memory_gib", "time_pipeline_bubble_s", "network_utilization", "fits"):
            assert stored[name] == pytest.approx(estimate[name], rel=1e-12)


def test_the_stored_spec_makes_the_same_file(medium, tmp_path):
    (tmp_path / "spec.yaml").write_bytes(contents(medium)["inputs/spec"][0])
    ranksweep("run", tmp_path / "spec.yaml", "-o", tmp_path / "again.h5", "--threads", 3)
    assert_same(tmp_path / "again.h5", medium)


@pytest.mark.parametrize("count", [3, 500])
def test_keep_best_is_the_top_of_keep_all(medium, tmp_path, count):
    ranksweep("run", *MEDIUM, "--set", f"keep={{best: {count}}}", "-o", tmp_path / "best.h5", ranks=2)
    every, best = contents(medium), contents(tmp_path / "best.h5")
    setting = every["results/setting"]
    order = np.lexsort((every["results/point"], -every["results/tokens_per_s"], setting))
    order = order[every["results/fits"][order]]
    top = np.concatenate([order[setting[order] == number][:count] for number in np.unique(setting)])
    for name in (name for name in every if name.startswith("results/")):
        np.testing.assert_array_equal(best[name], every[name][top], err_msg=name)


def test_the_closing_summary_has_the_best_points(medium, tmp_path):
    printed = ranksweep_json("run", *MEDIUM, "-o", tmp_path / "out.h5")
    with h5py.File(medium) as file:
        speed = file["results/tokens_per_s"][:] * file["results/fits"][:]
    assert [row["point"] for row in printed] == np.argsort(-speed, kind="stable")[:5].tolist()


def test_a_dry_run_counts_and_writes_nothing(medium, tmp_path):
    counts = ranksweep_json("run", *BENCH, "--dry-run", "-o", tmp_path / "out.h5")
    assert counts["legal_points"] == 3_873_600
    # 40 models, 18 clusters and 4 trainings; 3 tp, 5 pp, 4 vpp, 3 microbatch sizes, 2 SP, 3 recompute and 2 ZeRO.
    assert counts["legal_points"] + counts["illegal_points"] + counts["duplicate_points"] == 40 * 18 * 4 * 2160
    assert counts["illegal_vpp_needs_pipeline"] > 0
    assert not list(tmp_path.iterdir())
    assert "vpp_needs_pipeline" in ranksweep("run", *BENCH, "--dry-run").stdout
    estimated = ranksweep_json("run", *MEDIUM, "--dry-run")["estimated_bytes"]
    assert estimated == pytest.approx(medium.stat().st_size, rel=0.25)


def test_a_sweep_without_a_legal_point_names_the_rule(tmp_path):
    done = ranksweep("run", *SMALL, "--set", "layout.tp=3", "-o", tmp_path / "out.h5", status=2, ranks=2)
    assert done.stderr.count("ranksweep: ") == 1 and "must" in done.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("keep, rows", [("all", 2), ("{best: 3}", 0)])
def test_a_sweep_in_which_nothing_fits_says_so(tmp_path, keep, rows):
    done = ranksweep("run", *TOO_BIG, "--set", f"keep={keep}", "-o", tmp_path / "out.h5")
    assert "no point fits in memory" in done.stderr and "nearest to fitting" in done.stdout
    assert contents(tmp_path / "out.h5")["results/fits"].tolist() == [False] * rows


def test_an_existing_file_needs_force(tmp_path):
    output = tmp_path / "out.h5"
    output.write_text("mine")
    assert "--force" in ranksweep("run", *SMALL, "-o", output, status=2).stderr
    ranksweep("run", *SMALL, "-o", output, "--force", "--no-merge")
    assert "--force" in ranksweep("merge", output, status=2).stderr
    assert "--force" in ranksweep("run", *SMALL, "-o", output, status=2).stderr
    assert output.read_text() == "mine"
    assert "0 to go" in ranksweep("run", *SMALL, "-o", output, "--force").stderr
    assert h5py.is_hdf5(output)


@pytest.mark.parametrize("options, words", [
    ([], "-o results.h5"),
    (["-o", "absent/out.h5"], "cannot write in absent"),
    (["-o", ".", "--force"], "name a file"),
    (["-o", "out.h5", "--threads", 0], "at least 1"),
    (["-o", "out.h5", "--task", "4/4"], "0/4"),
    (["-o", "out.h5", "--task", "1"], "0/4"),
])
def test_bad_options_are_refused(tmp_path, options, words):
    assert words in ranksweep("run", *SMALL, *options, status=2, cwd=tmp_path).stderr
    assert not list(tmp_path.iterdir())


def test_a_dry_run_counts_the_same_on_any_ranks_and_threads(tmp_path):
    alone = ranksweep("run", *MEDIUM, "--dry-run", "--threads", 1).stdout
    assert ranksweep("run", *MEDIUM, "--dry-run", ranks=3).stdout == alone
    assert ranksweep("run", *MEDIUM, "--dry-run", "--threads", 9999).stdout == alone
    assert "give 1 to 4096" in ranksweep("run", *MEDIUM, "-o", tmp_path / "out.h5", "--threads", 9999, status=2).stderr


def test_one_ranks_failure_ends_all_with_one_message(tmp_path):
    command = [RANKSWEEP, "run", *BENCH, "-o", tmp_path / "out.h5"]
    # The shared-memory transport would meet the file-size limit first.
    limited = call("mpirun", "--mca", "btl", "tcp,self", "--mca", "btl_tcp_if_include", "lo", "-n", 2, *command, ":",
                   "-n", 1, "prlimit", "--fsize=1000000", *command, status=1)
    assert limited.stderr.count("ranksweep: ") == 1
    assert "rank 2" in limited.stderr and "File too large" in limited.stderr
    shutil.rmtree(parts_of(tmp_path / "out.h5"))
    differing = call("mpirun", "-n", 1, *command, ":", "-n", 1, *command, "--set", "layout.tp=2", status=2)
    assert "differs from rank 0's" in differing.stderr


def test_a_terminal_gets_a_bar_with_the_time_left(tmp_path):
    reading, terminal = pty.openpty()
    output = tmp_path / "out.h5"
    with subprocess.Popen([RANKSWEEP, "run", *BENCH, "-o", output, "--threads", "1"], stderr=terminal,
                          stdout=subprocess.DEVNULL, env=ENVIRONMENT) as process:
        os.close(terminal)
        wait_until(lambda: logs_of(output))
        signal_family(process.pid, signal.SIGSTOP)
        time.sleep(0.25)
        signal_family(process.pid, signal.SIGCONT)
        shown = b""
        while b"ETA" not in shown and b"Wrote" not in shown:
            shown += os.read(reading, 65536)
        process.terminate()
    assert "\r\033[KComputing |" in shown.decode() and b"points/s, ETA" in shown


def test_the_benchmark_command_runs(tmp_path):
    done = call(ROOT / "tools" / "bench", "--smoke", "--folder", tmp_path, "sweep", "limits",
                env={**ENVIRONMENT, "RANKSWEEP_PYTHON": sys.executable})
    assert "against h5py" in done.stdout and "for a request" in done.stdout
    assert not list(tmp_path.iterdir())
