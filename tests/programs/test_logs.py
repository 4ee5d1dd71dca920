"""The logs and exports of each framework, and nccl-tests output as launchers leave it."""
import json

import pytest
import yaml

from harness import ranksweep, ranksweep_json, report


@pytest.fixture
def runs_of(tmp_path):
    def per_core(text, *options, name="train.log"):
        (tmp_path / name).write_text(text)
        done = report("per-core", tmp_path / name, "--device", "h100-sxm", "--format", "json", *options)
        return [{**run, "stderr": done.stderr} for run in json.loads(done.stdout)["runs"]]
    return per_core


def megatron_lines(steps, milliseconds, batch=""):
    return "".join(f" iteration {step}/ 100 | elapsed time per iteration (ms): {milliseconds} | {batch}\n"
                   for step in steps)


def test_torchtitan_is_timed_by_its_clock(runs_of):
    run, = runs_of("".join(f"[rank{rank}]:[titan] 2026-03-01 23:59:{step // 2:02},500 - root - INFO - \x1b[31mstep: "
                           f"{step}  \x1b[32mloss: 7.1  memory: 50.25GiB(53.00%)  tps: 16,384  mfu: 30.00%\n"
                           for step in (10, 20, 30) for rank in (0, 1)), "--gpus", 4)
    assert (run["step_time_s"], run["total_steps"], run["peak_memory_gib"]) == (0.5, 30, 50.25)
    assert run["tokens_per_step"] == 4 * 8192


def test_bridge_gives_its_rate_and_memory_beside_either_line(runs_of):
    brief = "Step Time : 2.50s GPU utilization: 494.75MODEL_TFLOP/s/GPU\n" * 3
    memory = "(after 2 iterations) memory (GB) | mem-max-allocated-gigabytes: 50 | mem-max-reserved-gigabytes: 60\n"
    for text in brief + memory, brief + memory + megatron_lines([1, 2, 3], 2500):
        run, = runs_of(text)
        assert (run["step_time_s"], run["total_steps"], run["share_of_peak"]) == (2.5, 3, pytest.approx(0.5))
        assert run["peak_memory_gib"] == pytest.approx(50e9 / 2 ** 30)


def test_the_trainers_own_bar_is_told_from_the_others(runs_of):
    bars = ["Loading checkpoint shards: 100%|##| 4/4 [59:00<00:00, 885.00s/it]"]
    for step in 1, 2, 3:
        bars += [f" 1%|# | {step}/300 [0{step}:00<5:00:00, 55.00s/it]", "100%|##| 9/9 [00:03<00:00,  3.00it/s]"]
    assert runs_of("\r".join(bars))[0]["step_time_s"] == 60
    state = {"global_step": 50, "log_history": [{"loss": 2, "step": 25}, {"step": 50, "train_runtime": 200.0}]}
    assert runs_of(json.dumps(state), name="trainer_state.json")[0]["step_time_s"] == 4


def test_nemo_in_dllogger_and_on_a_bar_that_rounds(runs_of):
    records = [{"step": step, "data": {"train_backward_timing in s": 1e-5, "train_step_timing in s": 3.0}}
               for step in range(4)]
    run, = runs_of("".join(f"DLLL {json.dumps(record)}\n" for record in records), name="dllogger.json")
    assert (run["step_time_s"], run["total_steps"]) == (3, 4)
    run, = runs_of("".join(f"Epoch 0: 2%| | {step + 1}/9000 [1:00<9:00, global_step=1.2e+4, "
                           "train_step_timing in s=2.000]\n" for step in range(12000, 12010)))
    assert run["total_steps"] == 10


def test_an_export_gets_its_unit_from_itself_or_from_you(runs_of, tmp_path):
    def tensorboard(value):
        return "Wall time,Step,Value\n" + "".join(f"{1e9 + 3 * step},{step},{value}\n" for step in (10, 20, 30))

    for value in 3, 3000:
        assert runs_of(tensorboard(value), name="run.csv")[0]["step_time_s"] == 3
    assert runs_of(tensorboard(700), "--unit", "ms", name="run.csv")[0]["step_time_s"] == pytest.approx(0.7)
    assert "--unit" in report("per-core", tmp_path / "run.csv", status=2).stderr, "700 may be anything"
    wandb = "Step,a - iteration-time,a - iteration-time__MIN,a - iteration-time__MAX\n1,2,1,3\n2,2,1,3\n"
    assert runs_of(wandb, name="run.csv")[0]["step_time_s"] == 2


def test_runs_of_two_sizes_are_kept_apart_and_a_restart_is_not(runs_of):
    def run(gpus, milliseconds):
        return f"using world size: {gpus}, data-parallel size: {gpus}\n  seq_length ....... 1000\n" + \
            megatron_lines([1, 2, 3], milliseconds, f"global batch size: {gpus} |")

    assert [each["tokens_per_s"] for each in runs_of(run(8, 1000) + run(16, 1250))] == [8000, 12800]
    whole, = runs_of(run(8, 1000) * 2)
    assert whole["total_steps"] == 6 and "starts 2 times" in whole["stderr"]


def test_a_batch_of_2020_is_one_replicas(runs_of):
    head = "using world size: 32 and model-parallel size: 4\n  batch_size ..... 6\n  seq_length ..... 100\n"
    assert runs_of(head + megatron_lines([1, 2], 1000))[0]["tokens_per_step"] == 6 * 8 * 100
    assert runs_of(head + "  train_batch_size .... 96\n" + megatron_lines([1, 2], 1000))[0]["tokens_per_step"] == 9600


def test_a_missing_first_step_is_the_warm_up(runs_of):
    assert runs_of('{"step_times": [null, 2, 4]}', name="run.json")[0]["step_time_s"] == 3


def test_two_encodings_of_an_accent_are_pointed_out(tmp_path):
    (tmp_path / "a.csv").write_text("tenant,latency_ms\nn\u00e9,1\nne\u0301,2\n", encoding="utf-8")
    assert "accents" in report("stats", tmp_path / "a.csv", "--group-by", "tenant").stderr


def nccl_output(gpus, bus_rate, group_of=lambda rank: 0, shown=lambda rank: True, test="all_reduce", prefix=""):
    size = sum(group_of(rank) == 0 for rank in range(gpus))
    factor = (2 if test == "all_reduce" else 1) * (size - 1) / size
    lines = [f"# Collective test starting: {test}_perf"]
    lines += [f"#  Rank {rank} Group {group_of(rank)} Pid 1 on n{rank // 8} device {rank % 8} [0x1b] NVIDIA H100 80GB "
              "HBM3" for rank in range(gpus) if shown(rank)]
    lines += ["#  out-of-place  in-place", "#  size count type redop root time algbw busbw #wrong",
              "0 0 float none -1 0.1 0.00 0.00 0"]
    for sent in (2 ** power for power in range(27, 34)):
        seconds = 3e-5 + factor * sent / bus_rate
        rate = sent / seconds / 1e9
        lines.append(f"{sent} {sent // 4} float sum -1 {seconds * 1e6:.1f} {rate:.2f} {rate * factor:.2f} 0")
    return "".join(f"{prefix}{line}\n" for line in lines)


@pytest.fixture
def fitted(tmp_path):
    def calibrate(text, *options):
        (tmp_path / "nccl.txt").write_text(text)
        profile = tmp_path / "profile.yaml"
        assert ranksweep_json("calibrate", tmp_path / "nccl.txt", "-o", profile, "--force", *options)["timings"]
        return yaml.safe_load(profile.read_text())["devices"]["h100-sxm"]
    return calibrate


def test_prefixes_and_elided_ranks_change_nothing(fitted):
    plain = fitted(nccl_output(16, 200e9))
    for prefix in "[1,0]<stdout>:", " 0: ", "2026-01-01T00:00:00Z worker-0 ":
        assert fitted(nccl_output(16, 200e9, prefix=prefix)) == plain
    for shown in lambda rank: rank in (0, 15), lambda rank: rank == 15, lambda rank: rank < 3:
        assert fitted(nccl_output(16, 200e9, shown=shown)) == plain
    assert fitted(nccl_output(16, 200e9, shown=lambda rank: False), "--cluster", "16 x h100-sxm") == plain


def test_split_groups_time_the_links_that_they_cross(fitted):
    assert "network_efficiency" not in fitted(nccl_output(16, 350e9, group_of=lambda rank: rank // 8))
    rails = fitted(nccl_output(16, 35e9, group_of=lambda rank: rank % 8))
    assert "link_efficiency" not in rails and rails["network_efficiency"] == pytest.approx(35 / 50, abs=0.04)


def test_a_quick_all_reduce_is_the_switchs_doing(fitted, tmp_path):
    constants = fitted(nccl_output(8, 480e9))
    assert "link_efficiency" not in constants and constants["switch_reduction"] > 1.25
    assert fitted(nccl_output(8, 200e9))["link_efficiency"] < 0.55, "no switch explains a slow one"
    (tmp_path / "bare.txt").write_text(nccl_output(512, 200e9, shown=lambda rank: False))
    assert "--cluster" in ranksweep("calibrate", tmp_path / "bare.txt", "-o", tmp_path / "p", status=2).stderr
