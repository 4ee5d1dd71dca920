"""`estimate` and `plan`, as a user runs them."""
import resource

import pytest

from harness import ROOT, ranksweep, ranksweep_json, report, report_json

REFERENCE = ROOT / "sweeps" / "reference-job.yaml"


def job(model, cluster, batch=512, seq_len=8192):
    return "--model", model, "--cluster", cluster, "--seq-len", seq_len, "--global-batch", batch


def settings(*pairs):
    return [word for pair in pairs for word in ("--set", pair)]


def test_an_estimate_adds_up():
    point = ranksweep_json("estimate", REFERENCE)
    assert point["padded_parameters"] == 6_660_169_728
    assert sum(point[key] for key in point if key.startswith("time_")) == pytest.approx(point["step_time_s"])
    parts = [key for key in point if key.startswith("memory_") and key.endswith("_gib")]
    assert sum(point[key] for key in parts) == pytest.approx(point["peak_memory_gib"])
    assert point["tokens_per_s"] == pytest.approx(128 * 2048 / point["step_time_s"])
    flops_per_token = 6 * (32 * 12 * 4096 ** 2 + 50257 * 4096 + 32 * 2048 * 4096)
    assert point["mfu"] == pytest.approx(point["tokens_per_s"] * flops_per_token / (128 * 312e12))


def test_a_relief_is_a_real_estimate():
    relief, = [each for each in ranksweep_json("estimate", REFERENCE)["relief"]
               if each["change"] == "twice the network"]
    faster = ranksweep_json("estimate", REFERENCE, *settings("cluster.network=400 Gb/s"))
    assert relief["step_time_s"] == faster["step_time_s"]


def test_a_point_that_does_not_fit_says_where_and_by_how_much():
    arguments = *job("llama-3-70b", "2 x h100-sxm", 8), *settings("layout.pp=2")
    point = ranksweep_json("estimate", *arguments)
    assert not point["fits"] and point["bottleneck"] == "memory"
    assert f"on stage 0, which is {point['peak_memory_gib'] - 79.2:.1f} GiB more" in ranksweep(
        "estimate", *arguments).stdout


def test_an_estimate_says_what_stands_behind_it():
    measured, unmeasured = job("llama-3-8b", "8 x h100-sxm"), job("llama-3-8b", "8 x mi100")
    assert "No measured run has mi100" in ranksweep("estimate", *unmeasured).stdout
    text = ranksweep("estimate", *measured).stdout
    assert "Four real runs in five" in text and "No measured run" not in text
    near, far = (ranksweep_json("estimate", *each) for each in (measured, unmeasured))
    assert near["typical_error"] > 0 and far["typical_error"] is None
    assert 1 < near["step_time_high_s"] / near["step_time_s"] < far["step_time_high_s"] / far["step_time_s"]
    assert 1 > near["step_time_low_s"] / near["step_time_s"] > far["step_time_low_s"] / far["step_time_s"]
    assert [run["device"] for run in near["nearest_runs"]] == ["h100-sxm"] * 3


@pytest.mark.parametrize("share, verdict", [(0.7, "fits"), (0.9, "tight"), (0.99, "out_of_memory")])
def test_the_verdict_counts_more_than_the_tensors(share, verdict):
    arguments = *job("llama-3-8b", "8 x h100-sxm", 8), *settings("layout.zero=1", "layout.tp=2")
    usable = ranksweep_json("estimate", *arguments)["peak_memory_gib"] / share
    point = ranksweep_json("estimate", *arguments, *settings(f"cluster.device.usable_memory={usable} GiB",
                                                             f"cluster.device.memory={usable} GiB"))
    assert point["fits"] and point["memory_verdict"] == verdict
    assert point["reserved_memory_gib"] > point["peak_memory_gib"]


def test_a_job_that_its_host_limits_says_so():
    tiny = job("{layers: 12, hidden: 512, heads: 8}", "1 x h100-sxm", 8, 512)
    assert "wait for their host" in ranksweep("estimate", *tiny).stdout
    assert "wait for their host" not in ranksweep("estimate", *job("llama-3-70b", "8 x h100-sxm")).stdout


def test_device_and_link_axes_are_columns():
    cluster = "{pools: [8 x h100-sxm, 8 x a100-sxm-40gb], pool_link: 50 Gb/s}"
    point = ranksweep_json("estimate", *job("llama-3-8b", cluster), *settings("layout.pp=2"))
    assert (point["pool_link"], point["memory"], point["compute"]) == (50, 40, 312)


@pytest.mark.parametrize("setting, words", [("layout.tp=2,4", "has 2"), ("layout.pp=3", "must divide the GPUs")])
def test_estimate_needs_one_legal_point(setting, words):
    assert words in ranksweep("estimate", REFERENCE, *settings(setting), status=2).stderr


@pytest.mark.parametrize("arguments", [
    (*job("llama-3-8b", "16 x h100-sxm", 32), *settings("layout.vpp=1,2,3", "layout.cp=1,2")),
    (*job("llama-3-8b", "8 x a100-sxm-40gb + 8 x h100-sxm", 32), *settings("layout.vpp=1,2", "layout.cp=1")),
    (*job("deepseek-v3", "2048 x h100-sxm", 8192, 4096),
     *settings("layout.tp=1,2", "layout.pp=8,16", "layout.cp=1", "layout.ep=16,64", "layout.etp=1",
               "layout.vpp=1,2", "layout.micro_batch=1")),
])
def test_plan_finds_the_best_of_an_unpruned_sweep(arguments, tmp_path):
    ranksweep("run", *settings("layout=auto"), *arguments, "-o", tmp_path / "all.h5")
    expected = report_json("best", tmp_path / "all.h5", "--top", 5)
    planned = ranksweep_json("plan", *arguments, "--headroom", 0, "--no-retime", "--twins")
    assert [(each["point"], each["step_time_s"]) for each in planned] == [
        (each["point"], each["step_time_s"]) for each in expected]


def test_planned_layouts_differ_keep_their_headroom_and_launch(tmp_path):
    arguments = job("llama-3-70b", "512 x h100-sxm")
    layouts = ranksweep_json("plan", *arguments, "--headroom", "15%")
    assert len({(each["tp"], each["pp"], each["cp"]) for each in layouts}) == len(layouts) == 5
    assert all(each["memory_utilization"] <= 0.85 and not each["needs_beyond_stack"] for each in layouts)
    assert [each["step_time_s"] for each in layouts] == sorted(each["step_time_s"] for each in layouts)
    launch = tmp_path / "launch.args"
    launch.write_text(ranksweep("plan", *arguments, "--headroom", "15%", "--emit", "megatron").stdout)
    read_back = ranksweep_json("estimate", "--megatron-args", launch)
    assert read_back["step_time_s"] == pytest.approx(layouts[0]["closed_form_step_time_s"])


def test_plan_offers_only_what_the_stack_launches():
    layouts = ranksweep_json("plan", *job("llama-3-8b", "64 x h100-sxm"), *settings("training.stack=pytorch-fsdp"))
    assert {(each["tp"], each["pp"], each["cp"]) for each in layouts} == {(1, 1, 1)}


@pytest.mark.parametrize("offload, parameter_bytes", [("false", 2 + 4 + 12), ("auto", 2 + 4)])
def test_when_nothing_fits_plan_names_a_cluster_that_would(offload, parameter_bytes):
    offloads = "--set", f"layout.optimizer_offload={offload}"
    text = ranksweep("plan", *job("llama-3-70b", "2 x h100-sxm", 64), *offloads).stdout
    assert "nearest miss" in text
    enough = text.split("found to do: ")[1].split(".\n")[0]
    assert int(enough.split()[0]) >= 70.6e9 * parameter_bytes / (79.2 * 2 ** 30)
    assert ranksweep_json("plan", *job("llama-3-70b", enough, 64), *offloads)


def test_mixing_a100s_with_h100s_pays():
    def speed(cluster):
        return ranksweep_json("plan", *job("llama-3-70b", cluster), "--top", 1)[0]["tokens_per_s"]

    mixed, slow, fast = map(speed, ["64 x a100-sxm-80gb + 64 x h100-sxm", "64 x a100-sxm-80gb", "64 x h100-sxm"])
    assert 1.2 * fast <= mixed <= 1.1 * (slow + fast)


def test_cost_under_a_deadline(tmp_path):
    spec = tmp_path / "spec.yaml"
    spec.write_text("model: llama-3-8b\ntraining: {seq_len: 4096, global_batch: 256, tokens: 1T}\n"
                    "cluster: {pools: [{device: h100-sxm, gpus: [16, 64, 256], price: 2}]}\n")
    choices = ranksweep_json("plan", spec, "--minimize", "cost")
    assert [each["gpus"] for each in choices] == [16, 64, 256]
    for each in choices:
        assert each["train_days"] == pytest.approx(1e12 / each["tokens_per_s"] / 86400)
        assert each["cost"] == pytest.approx(each["train_days"] * 24 * each["gpus"] * 2)
    in_time = ranksweep_json("plan", spec, "--minimize", "cost", "--deadline", f"{choices[1]['train_days'] + 1} days")
    assert [each["gpus"] for each in in_time] == [64, 256]
    assert "No layout meets" in ranksweep("plan", spec, "--budget", 1000).stdout


def test_a_missing_price_is_named_and_never_zero():
    arguments = *job("llama-3-8b", "8 x h100-sxm", 8), *settings("training.tokens=1T")
    assert ranksweep_json("plan", *arguments)[0]["cost"] is None
    assert "h100-sxm has no price" in ranksweep("plan", *arguments, "--minimize", "cost", status=2).stderr


def test_an_awkward_count_is_planned_nearby():
    awkward = job("llama-3-70b", "504 x h100-sxm")
    given = ranksweep_json("plan", *awkward)[0]
    assert "--up-to --batch-tolerance 5%" in ranksweep("plan", *awkward).stdout
    assert "--up-to" not in ranksweep("plan", *job("llama-3-70b", "512 x h100-sxm")).stdout
    moved = ranksweep_json("plan", *awkward, "--batch-tolerance", "5%")[0]
    assert moved["gpus"] == 504 and 487 <= moved["global_batch"] <= 537
    idling = ranksweep_json("plan", *awkward, "--up-to")[0]
    assert idling["global_batch"] == 512 and idling["gpus"] + idling["idle_gpus"] == 504
    for point in moved, idling:
        assert point["pp"] < given["pp"] == 63
        assert point["gain_over_given"] == pytest.approx(point["tokens_per_s"] / given["tokens_per_s"])
        alone = ranksweep_json("plan", *job("llama-3-70b", f"{point['gpus']} x h100-sxm", point["global_batch"]))[0]
        assert alone["step_time_s"] == point["step_time_s"]


def test_a_count_with_no_legal_layout_has_one_nearby():
    prime = job("llama-3-8b", "37 x h100-sxm", 64)
    assert "--up-to" in ranksweep("plan", *prime, status=2).stderr
    assert ranksweep_json("plan", *prime, "--up-to")[0]["gpus"] == 32


@pytest.mark.parametrize("more", [
    ["--batch-tolerance", "10%", "--set", "training.seq_len=2048,4096"],
    ["--up-to", "--cluster", "16 x a100-sxm-80gb + 20 x h100-sxm"],
    ["--set", "layout.pp=4", "--set", "layout.split=balanced", "--headroom", "40%"]])
def test_a_plan_is_stored_as_it_was_listed(tmp_path, more):
    given = ["--model", "llama-3-8b", "--seq-len", 4096, "--global-batch", 66, "--top", 3]
    cluster = [] if "--cluster" in more else ["--cluster", "24 x h100-sxm"]
    planned = ranksweep_json("plan", *given, *cluster, *more, "--no-retime", "-o", tmp_path / "plan.h5")
    stored = report_json("best", tmp_path / "plan.h5", "--by", "point")
    keys = "cluster", "seq_len", "global_batch", "tp", "pp", "zero", "step_time_s", "peak_memory_gib"
    assert [[row[key] for key in keys] for row in stored] == [[row[key] for key in keys] for row in planned]
    emitted = report("best", tmp_path / "plan.h5", "--by", "point", "--emit", "megatron").stdout
    (tmp_path / "job.args").write_text(emitted)
    again = ranksweep_json("estimate", "--megatron-args", tmp_path / "job.args")
    assert [again[key] for key in keys] == pytest.approx([planned[0][key] for key in keys])
    assert "--force" in ranksweep("plan", *given, *cluster, *more, "-o", tmp_path / "plan.h5", status=2).stderr


def test_a_plan_starts_from_a_scripts_job_and_not_its_layout(tmp_path):
    arguments = job("llama-3-8b", "16 x h100-sxm", 64)
    slow = ranksweep("estimate", *arguments, *settings("layout.tp=8", "layout.recompute=full"), "--emit", "megatron")
    (tmp_path / "job.args").write_text(slow.stdout)
    planned = ranksweep_json("plan", "--megatron-args", tmp_path / "job.args")[0]
    assert planned["step_time_s"] == ranksweep_json("plan", *arguments)[0]["step_time_s"]
    assert "own layout (tp 8" in ranksweep("plan", "--megatron-args", tmp_path / "job.args").stdout


def test_best_marks_and_can_skip_a_nearly_full_point(tmp_path):
    arguments = *job("llama-3-8b", "8 x h100-sxm", 8), *settings("layout.zero=1", "layout.tp=2")
    usable = ranksweep_json("estimate", *arguments)["peak_memory_gib"] / 0.97
    ranksweep("run", *arguments, *settings(f"cluster.device.usable_memory={usable} GiB", "layout.recompute=none,full"),
              "-o", tmp_path / "out.h5")
    rows = [line for line in report("best", tmp_path / "out.h5").stdout.splitlines() if " compute" in line]
    assert ["nearly full" in row for row in rows] == [True, False]
    assert [row["recompute"] for row in report_json("best", tmp_path / "out.h5", "--headroom", "8%")] == ["full"]


@pytest.mark.parametrize("model, cluster, words", [("llama-3-70b", "64 x h100-sxm", "zero 3, recompute full"),
                                                   ("llama-3.1-405b", "8 x h100-sxm", " x h100-sxm, ")])
def test_advice_for_a_point_that_does_not_fit_starts_with_one_that_does(model, cluster, words):
    first = ranksweep_json("estimate", *job(model, cluster, 64))["relief"][0]
    assert first["fits"] and words in first["change"]


def test_advice_says_when_nothing_fits():
    tiny = settings("cluster.device.usable_memory=1 MiB")
    assert "No layout" in ranksweep("estimate", *job("gpt3-125m", "8 x h100-sxm", 8, 2048), *tiny).stdout


def test_advice_considers_less_recompute_and_another_batch():
    arguments = *job("llama-3-8b", "16 x h100-sxm", 16), *settings("layout.zero=1", "layout.recompute=full")
    changes = [each["change"] for each in ranksweep_json("estimate", *arguments)["relief"]]
    assert "recompute none" not in changes and "global_batch 32" in changes
    assert any(change.startswith("recompute none with recompute_layers") for change in changes)


def test_the_default_headroom_grows_until_the_first_layout_has_room_for_its_communicators():
    arguments = job("llama-3-70b", "64 x a100-sxm-80gb + 64 x h100-sxm", 256)
    crowded = ranksweep_json("plan", *arguments, "--headroom", "8%")[0]
    roomy = ranksweep_json("plan", *arguments)[0]
    assert crowded["memory_verdict"] == "out_of_memory" != roomy["memory_verdict"]
    assert roomy["peak_memory_gib"] < crowded["peak_memory_gib"]


def test_a_plan_does_not_depend_on_its_threads():
    arguments = "plan", *job("llama-3-8b", "8 x a100-sxm-80gb + 8 x h100-sxm", 64), "--top", 12
    assert ranksweep_json(*arguments, "--threads", 1) == ranksweep_json(*arguments, "--threads", 3)


def test_a_pipeline_of_thousands_of_stages_is_estimated_without_running_its_tasks():
    def little_memory():
        resource.setrlimit(resource.RLIMIT_DATA, (512 << 20, 512 << 20))

    point = ranksweep_json("estimate", *job("llama-3-8b", "4096 x h100-sxm", 8192, 4096), preexec_fn=little_memory,
                           *settings("model.layers=4096", "layout.pp=4096", "layout.schedule=zb-2p"))
    assert 0 < point["time_pipeline_bubble_s"] < point["step_time_s"] / 2
