"""The predictions against measured runs. These limits are the project's promise: never loosen one to pass."""
import csv
import io
import statistics

import pytest
import yaml

from harness import RANKSWEEP, ROOT, SHARED, call, needs_shared, ranksweep, ranksweep_json

PAPERS = ROOT / "sweeps" / "megatron-papers.csv"
MEASURED = SHARED / "measured"


def read_rows(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def write_rows(path, rows):
    with open(path, "w", newline="") as file:
        writer = csv.DictWriter(file, rows[0].keys())
        writer.writeheader()
        writer.writerows(rows)
    return path


def test_the_two_megatron_papers():
    scaling, recompute = ranksweep_json("validate", PAPERS)["sources"]
    # The second paper's eight runs are Calculon's validation, where it has 3.65% and 8.87%.
    assert recompute["runs"] == 8 and recompute["mean_abs_error"] < 0.0365 and recompute["max_abs_error"] < 0.0887
    assert scaling["runs"] == 10 and scaling["mean_abs_error"] < 0.03
    assert scaling["wrongly_out_of_memory"] == recompute["wrongly_out_of_memory"] == 0


def test_the_summary_follows_from_the_rows():
    rows = list(csv.DictReader(io.StringIO(ranksweep("validate", PAPERS, "--format", "csv").stdout)))
    errors = {}
    for row, given in zip(rows, read_rows(PAPERS), strict=True):
        error = float(row["predicted_step_time_s"]) / float(given["step_time_s"]) - 1
        assert float(row["step_time_error"]) == pytest.approx(error)
        errors.setdefault(given["source"], []).append(abs(error))
    expected = statistics.mean(statistics.mean(each) for each in errors.values())
    assert ranksweep_json("validate", PAPERS)["summary"]["mean_of_sources"] == pytest.approx(expected)


def test_a_wrong_pick_costs_what_it_was_measured_to(tmp_path):
    full, selective = [row for row in read_rows(PAPERS) if row["model"] == "22B"]
    table = write_rows(tmp_path / "runs.csv", [{**full, "step_time_s": 1.0}, {**selective, "step_time_s": 1.25}])
    assert ranksweep_json("validate", table)["summary"]["pick_loss"] == pytest.approx(0.25)


def test_a_row_that_cannot_be_modelled_is_reported_and_the_others_run(tmp_path):
    rows = read_rows(PAPERS)[:3]
    rows[0]["tp"], rows[1]["device"] = 5, "h900"
    runs = ranksweep_json("validate", write_rows(tmp_path / "runs.csv", rows))["runs"]
    assert "tp" in runs[0]["problem"] and "h900" in runs[1]["problem"]
    assert [run["predicted_step_time_s"] is None for run in runs] == [True, True, False]


@needs_shared
def test_every_measured_run():
    result = ranksweep_json("validate", MEASURED / "runs.csv")
    summary = result["summary"]
    assert summary["unmodelled"] == 0
    assert summary["mean_of_sources"] <= 0.05
    assert summary["wrongly_out_of_memory"] <= 0.02 * summary["runs"]
    assert summary["pick_loss"] <= 0.03
    simumax, = [source for source in result["sources"] if source["source"] == "simumax"]
    assert simumax["memory_mean_abs_error"] <= 0.02


@needs_shared
def test_the_promised_errors_fitted_and_left_out():
    """It also fails if a refit no longer gives the built-in profile: `tools/accuracy --write` mends that."""
    printed = call(ROOT / "tools" / "accuracy", "--program", RANKSWEEP, timeout=1100).stdout
    assert "runs-2026.csv: each source left out" in printed and "FAILS" not in printed


@needs_shared
def test_the_check_of_the_errors_can_fail(tmp_path):
    write_rows(tmp_path / "runs.csv", [{**row, "step_time_s": float(row["step_time_s"]) * 1.1}
                                       for row in read_rows(MEASURED / "runs.csv")])
    write_rows(tmp_path / "runs-2026.csv", [row for row in read_rows(MEASURED / "runs-2026.csv") if row["layers"]])
    printed = call(ROOT / "tools" / "accuracy", "--program", RANKSWEEP, "--measured", tmp_path, "--depth", "built-in",
                   status=1).stdout
    assert [line.split("  ")[0] for line in printed.splitlines() if "FAILS" in line] == ["runs.csv: fitted"]


def test_an_undated_run_is_not_taken_for_the_newest_software(tmp_path):
    run = {"model": "llama-3-8b", "device": "h100-sxm", "gpus": 8, "seq_len": 32768, "global_batch": 8, "tp": 8}
    table = write_rows(tmp_path / "runs.csv", [{**run, "software_date": date} for date in ("", "2024-03", "2026-04")])
    assert "no software_date is given for 1 run" in ranksweep("validate", table).stderr
    undated, old, new = (each["predicted_step_time_s"] for each in ranksweep_json("validate", table)["runs"])
    assert undated == old > 1.1 * new


def test_a_run_of_no_weight_is_scored_but_not_fitted(tmp_path):
    rows = [{**row, "weight": 1} for row in read_rows(PAPERS)[:4]]
    odd = {**rows[0], "id": "odd", "step_time_s": float(rows[0]["step_time_s"]) * 1.3, "weight": 0}
    constants = []
    for name, table in ("plain", rows), ("odd", [*rows, odd]):
        result = ranksweep_json("calibrate", write_rows(tmp_path / f"{name}.csv", table), "-o", tmp_path / name)
        assert result["fitted"]["summary"]["runs"] == len(table)
        constants.append(yaml.safe_load((tmp_path / name).read_text())["devices"])
    assert constants[0] == constants[1]


def test_ones_own_runs_narrow_the_range_only_where_they_bear(tmp_path):
    def estimate(model, cluster, *options):
        return ranksweep_json("estimate", "--model", model, "--cluster", cluster, "--seq-len", 4096, "--global-batch",
                              64, "--set", "layout.zero=1", *options)

    def width(*job):
        point = estimate(*job)
        return point["step_time_high_s"] / point["step_time_low_s"] - 1

    rows = [{"id": f"mine-{gpus}-{tp}", "model": "llama-3-8b", "device": "h100-sxm", "gpus": gpus, "seq_len": 4096,
             "global_batch": 64, "zero": 1, "tp": tp, "software_date": "newest",
             "step_time_s": 1.1 * estimate("llama-3-8b", f"{gpus} x h100-sxm", f"--set=layout.tp={tp}")["step_time_s"]}
            for gpus in (8, 16, 32) for tp in (1, 2)]
    own = "--profile", tmp_path / "own.yaml"
    ranksweep("calibrate", write_rows(tmp_path / "runs.csv", rows), "-o", own[1])
    near, far = ("llama-3-8b", "16 x h100-sxm"), ("mixtral-8x7b", "64 x mi300x")
    assert width(*near, *own) < 0.6 * width(*near)
    assert width(*far, *own) == pytest.approx(width(*far))
    assert estimate(*near, *own)["nearest_runs"][0]["id"] == "mine-16-1"


def test_a_profile_of_the_first_release_applies():
    profile = ROOT / "tests" / "fixtures" / "profile-v1.yaml"
    job = "estimate", ROOT / "sweeps" / "reference-job.yaml", "--set", "training.stack=megatron-legacy"
    own = ranksweep_json(*job, "--profile", profile)
    assert own["measured_runs"] == 5
    assert own["step_time_s"] > 1.1 * ranksweep_json(*job)["step_time_s"], "its runs were made a fifth slower"


def test_a_handful_of_slower_runs_moves_the_profile(tmp_path):
    rows = [{**row, "step_time_s": float(row["step_time_s"]) * 1.2} for row in read_rows(PAPERS)]
    own, unseen = write_rows(tmp_path / "own.csv", rows[1::4]), write_rows(tmp_path / "unseen.csv", rows[::2])
    profile = tmp_path / "profile.yaml"
    result = ranksweep_json("calibrate", own, "-o", profile)
    before, after = (result[fit]["summary"]["mean_abs_error"] for fit in ("before", "cross_validated"))
    assert before > 0.12 and after < before / 2
    assert ranksweep_json("validate", unseen, "--profile", profile)["summary"]["mean_abs_error"] < 0.05
    assert "--force" in ranksweep("calibrate", own, "-o", profile, status=2).stderr


def test_milliseconds_for_seconds_give_no_profile(tmp_path):
    rows = [{**row, "step_time_s": float(row["step_time_s"]) * 1000} for row in read_rows(PAPERS)[:3]]
    done = ranksweep("calibrate", write_rows(tmp_path / "ms.csv", rows), "-o", tmp_path / "profile.yaml", status=2)
    assert "in seconds" in done.stderr and not (tmp_path / "profile.yaml").exists()


def nccl_tests_output(gpus, bus_bandwidth, title="# Collective test starting: all_reduce_perf\n"):
    text = title + "".join(f"#  Rank {rank:2} Group  0 Pid 1 on node{rank // 8} device {rank % 8} [0x1b] "
                           "NVIDIA H100 80GB HBM3\n" for rank in range(gpus))
    text += "#        out-of-place        in-place\n#  size count type redop root time algbw busbw #wrong\n"
    for size in (2 ** power for power in range(24, 34)):
        microseconds = 50 + 2 * (gpus - 1) / gpus * size / bus_bandwidth * 1e6
        algbw = size / microseconds / 1e3
        busbw = algbw * 2 * (gpus - 1) / gpus
        text += f"  {size} {size // 4} float sum -1 {microseconds:.1f} {algbw:.2f} {busbw:.2f} 0\n"
    return text


def test_nccl_tests_output_sets_the_network(tmp_path):
    log, profile = tmp_path / "two-nodes.log", tmp_path / "profile.yaml"
    log.write_text(nccl_tests_output(16, 200e9))  # half of a node's eight 400 Gb/s cards
    assert ranksweep_json("calibrate", log, "-o", profile)["timings"]["error_after"] < 0.06
    constants = yaml.safe_load(profile.read_text())["devices"]["h100-sxm"]
    assert constants["network_efficiency"] == pytest.approx(0.5, abs=0.05)
    assert "gemm_efficiency" not in constants

    log.write_text(nccl_tests_output(16, 20e9))
    assert "400 Gb/s" in ranksweep("calibrate", log, "-o", tmp_path / "other.yaml", status=2).stderr
    log.write_text(nccl_tests_output(16, 200e9, title=""))
    assert "--collective" in ranksweep("calibrate", log, "-o", tmp_path / "other.yaml", status=2).stderr


# Data-sheet figures. The source calls the 11 GB card an RTX 2080, and its nodes are joined at 0.115 GB/s.
CONSUMER_CARDS = {
    "RTX-3090": {"base": "rtx-3090"},
    "Titan-RTX": {"base": "rtx-3090", "name": "titan-rtx", "memory_bandwidth": "672 GB/s", "link": "16 GB/s",
                  "compute": {"fp32": "16.3 TFLOP/s"}},
    "RTX-2080": {"base": "rtx-3090", "name": "rtx-2080-ti", "memory": "11 GiB", "memory_bandwidth": "616 GB/s",
                 "link": "16 GB/s", "compute": {"fp32": "13.4 TFLOP/s"}},
}


@needs_shared
def test_the_mixed_runs_that_can_be_modelled(tmp_path):
    """Only those with one replica: the others give pools an equal batch, or mix pools inside a stage."""
    errors = []
    for run in read_rows(MEASURED / "mixed_runs.csv"):
        if run["dp"] != "1" or "FLAG" in run["notes"]:
            continue
        stages = [stage.strip().split(":")[0].split("x", 1) for stage in run["stage_devices"].split("|")]
        tp = int(stages[0][0])
        layers = [int(slots) for slots in run["stage_slots"].split("/")]
        layers[0], layers[-1] = layers[0] - 1, layers[-1] - 1  # the embedding and the loss have a slot each
        spec = {
            "model": {key: int(run[key]) for key in ("layers", "hidden", "ffn", "heads", "vocab")},
            "cluster": {"pools": [{"device": CONSUMER_CARDS[card], "gpus": tp, "gpus_per_node": tp,
                                   "network": f"{0.115 / tp} GB/s"} for _, card in stages]},
            "training": {"seq_len": int(run["seq"]), "global_batch": int(run["global_batch"]), "dtype": "fp32",
                         "stack": run["framework"], "flash_attention": False},
            "layout": {"tp": tp, "pp": len(stages), "micro_batch": int(run["micro_batch"]),
                       "split": {"layers": layers}},
        }
        (tmp_path / "run.yaml").write_text(yaml.safe_dump(spec))
        errors.append(ranksweep_json("estimate", tmp_path / "run.yaml")["step_time_s"] / float(run["step_time_s"]) - 1)
    assert errors == pytest.approx([-0.18, -0.13], abs=0.01), "the manual states these errors"
