"""The predictions against measured runs. These limits are the project's promise: never loosen one to pass."""
import csv
import io
import statistics

import pytest
import yaml

from harness import ROOT, SHARED, needs_shared, ranksweep, ranksweep_json

PAPERS = ROOT / "sweeps" / "megatron-papers.csv"
MEASURED = SHARED / "measured"
# The catalogue's names for the devices whose timings pin the curves.
TIMED = {("aic", "A100-80GB"): "a100-sxm-80gb", ("aic", "H100-80GB"): "h100-sxm", ("aic", "B200"): "b200",
         ("stas_mamf", "AMD MI300X"): "mi300x", ("stas_mamf", "AMD MI325X"): "mi325x",
         ("stas_mamf", "AMD MI355X"): "mi355x"}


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
def test_models_left_out_of_the_fit_and_the_built_in_profile(tmp_path):
    """The profile that this writes is the built-in one: copy it over src/io/spec/catalogue/profile.yaml to refit."""
    timings = []
    for name in "gemm.csv", "collectives.csv":
        rows = [{**row, "device": TIMED[row["source"], row["device"]]} for row in read_rows(MEASURED / name)
                if (row["source"], row["device"]) in TIMED]
        timings.append(write_rows(tmp_path / name, rows))
    profile = tmp_path / "profile.yaml"
    result = ranksweep_json("calibrate", *timings, MEASURED / "runs.csv", "--fresh", "-o", profile)
    assert result["cross_validated"]["holds_out"] == "models"
    assert result["cross_validated"]["summary"]["mean_of_sources"] <= 0.07

    fitted = yaml.safe_load(profile.read_text())
    built_in = yaml.safe_load((ROOT / "src/io/spec/catalogue/profile.yaml").read_text())
    for section in "devices", "stacks":
        assert fitted[section].keys() == built_in[section].keys()
        for name, values in fitted[section].items():
            assert built_in[section][name] == pytest.approx(values, rel=0.05), f"refit from {profile}"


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
        text += f"  {size} {size // 4} float sum -1 {microseconds:.1f} 1.0 1.0 0\n"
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
    assert errors == pytest.approx([-0.12, -0.06], abs=0.01), "the manual states these errors"
