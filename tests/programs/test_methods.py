"""Each method that has a key of its own, in estimates, plans, traces, the schema and older files."""
import json

import jsonschema
import pytest

from harness import ROOT, SHARED, needs_shared, ranksweep, ranksweep_json, report_json
from traces import SMALL, make_trace, write_spec

TRAINING = {"seq_len": 4096, "global_batch": 32}
WINDOWED = SMALL["model"] | {"sliding_window": 512}
METHODS = {
    "zb-v": {"layout": {"tp": 2, "pp": 4, "schedule": "zb-v"}},
    "layer_types": {"model": WINDOWED | {"layer_types": ["sliding", "full"]}},
    "optimizer_dtype": {"training": TRAINING | {"optimizer_dtype": "bf16"}},
    "chunked": {"model": SMALL["model"] | {"layer_types": ["chunked", "full"], "attention_chunk": 1024}},
    "sparse": {"model": SMALL["model"] | {"layer_types": ["sparse"], "q_lora_rank": 512, "kv_lora_rank": 256}},
    "linear": {"model": SMALL["model"] | {"layer_types": ["linear", "full"]}, "layout": {"tp": 2, "cp": 2, "pp": 2}},
    "hybrid": {"model": SMALL["model"] | {"layer_types": ["mamba", "none", "full", "none"], "experts": 8,
                                          "ffn_types": ["none", "experts", "none", "mlp"]},
               "layout": {"pp": 2, "ep": 4}},
}
EXPERTS = SMALL["model"] | {"experts": 16, "top_k": 4, "expert_ffn": 1024}
BLACKWELL = "16 x b200"
METHODS |= {
    "mtp_layers": {"model": EXPERTS | {"mtp_layers": 1}, "layout": {"pp": 2, "ep": 4}},
    "precision_recipe": {"cluster": BLACKWELL, "training": TRAINING | {
        "dtype": "fp8", "precision_recipe": "mxfp8", "fp8_attention": True, "fp8_parameters": True},
        "layout": {"tp": 2, "pp": 2, "zero": 1, "sequence_parallel": True}},
    "dtype": {"cluster": BLACKWELL, "training": TRAINING | {"dtype": "fp4", "cuda_graphs": "full"}},
    "optimizer": {"training": TRAINING | {"optimizer": "muon", "software_date": "2026-04"}},
    "frozen_dtype": {"training": TRAINING | {"lora_rank": 16, "frozen_dtype": "nf4", "document_length": 512}},
    "stack": {"model": EXPERTS, "training": TRAINING | {"stack": "torchtitan", "compile": True, "fused_loss": True},
              "layout": {"tp": 2, "cp": 2, "ep": 4, "etp": 1, "sequence_parallel": True, "cp_comm": "allgather",
                         "zero": 3, "dp_overlap": True, "recompute_modules": ["per_op"]}},
    "recompute_layers": {"layout": {"pp": 2, "recompute_layers": 3}},
    "offload_layers": {"layout": {"offload_layers": 7, "optimizer_offload": True, "zero": 1}},
    "zero_group": {"model": EXPERTS, "layout": {"ep": 2, "zero": 3, "zero_group": 8, "dp_overlap": True}},
    "moe_dispatcher": {"model": EXPERTS, "training": TRAINING | {"routing": "balanced"},
                       "layout": {"ep": 16, "moe_dispatcher": "deepep", "ep_overlap": True}},
    "pipeline_layout": {"model": SMALL["model"] | {"mtp_layers": 1},
                        "layout": {"pp": 4, "pipeline_layout": "Et|t|(tt|)*2(t|)*2m|L"}},
    "dualpipe": {"model": EXPERTS, "layout": {"pp": 4, "ep": 4, "schedule": "dualpipe", "zero": 1}},
    "dualpipe-v": {"model": EXPERTS, "layout": {"pp": 2, "ep": 8, "schedule": "dualpipe-v"}},
}
CELLS = {"zb-v": ("schedule", "zb-v"), "layer_types": ("layer_types", "sliding full"),
         "optimizer_dtype": ("optimizer_dtype", "bf16"), "chunked": ("attention_chunk", 1024),
         "sparse": ("layer_types", "sparse"), "linear": ("layer_types", "linear full"),
         "hybrid": ("ffn_types", "none experts none mlp"), "dualpipe": ("schedule", "dualpipe"),
         "dualpipe-v": ("schedule", "dualpipe-v")}


def estimate(folder, **sections):
    return ranksweep_json("estimate", write_spec(folder, **{"training": TRAINING} | sections))


@pytest.mark.parametrize("method", METHODS)
def test_a_method_reaches_the_schema_plans_and_traces(tmp_path, method):
    sections = {"training": TRAINING} | METHODS[method]
    keys = sections.get("model", {}) | sections["training"] | sections.get("layout", {})
    column, cell = CELLS.get(method) or (method, keys[method])
    jsonschema.validate(SMALL | sections, json.loads(ranksweep("schema").stdout))
    estimated = estimate(tmp_path, **sections)
    assert estimated[column] == cell
    best = ranksweep_json("plan", write_spec(tmp_path, **sections), "--no-retime")[0]
    assert best[column] == cell and best["step_time_s"] <= estimated["step_time_s"]
    trace = make_trace(tmp_path, **sections)
    point = trace.point
    peak = estimated["compute"] * 1e12 * estimated["step_time_s"]
    assert trace.compute.groupby("rank").flop_count.sum().max() / peak == pytest.approx(point.compute_utilization)
    assert point[column] == cell and point.duration_s == pytest.approx(estimated["step_time_s"], rel=0.02)


def test_a_file_from_before_a_key_reads_as_its_default():
    fixture = ROOT / "tests/fixtures/sweep-v1.h5"
    (row,) = report_json("best", fixture, "--top", 1, "--where", "optimizer_dtype == 'fp32'")
    assert (row["optimizer_dtype"], row["layer_types"], row["mamba_groups"]) == ("fp32", "", 8)


def test_bf16_moments_save_a_third_of_the_optimizers_memory(tmp_path):
    narrow, usual = estimate(tmp_path, **METHODS["optimizer_dtype"]), estimate(tmp_path)
    assert narrow["memory_optimizer_gib"] / usual["memory_optimizer_gib"] == pytest.approx((2 + 2 + 4) / (4 + 4 + 4))


def test_only_sliding_layers_skip_keys(tmp_path):
    compute = make_trace(tmp_path, training=TRAINING, **METHODS["layer_types"]).compute
    flops = compute.query("compute_type == 'attention' and phase == 'forward'").groupby("layer_id").flop_count.mean()
    assert flops[::2].nunique() == flops[1::2].nunique() == 1
    # 4,096 queries see 2,048 keys on average, or 512 x (1 - 512 / 8,192) = 480, in two products of width 2,048 / tp.
    assert flops[1] - flops[0] == pytest.approx(4096 * (2048 - 480) * 2 * 2 * 1024)


def test_zb_v_puts_both_ends_on_the_first_stage_and_shrinks_the_bubble(tmp_path):
    model = SMALL["model"] | {"layers": 32}
    trace = make_trace(tmp_path, model=model, training=TRAINING, **METHODS["zb-v"])
    work = trace.compute.assign(stage=trace.ranks.pp[trace.compute["rank"]].to_numpy())
    assert set(work.query("stage == 1 and layer_id >= 0").layer_id) == {4, 5, 6, 7, 24, 25, 26, 27}
    assert set(work.query("compute_type in ['embedding', 'loss']").stage) == {0}
    assert "embedding" not in set(trace.messages.group)  # the tied table has one copy
    # Of the 7 boundaries between 8 chunks one is inside a stage. 16 microbatches cross 6, both ways, in 4 pipelines.
    assert (trace.messages.group == "pp").sum() == 16 * 6 * 2 * 4
    plain = estimate(tmp_path, model=model)
    assert trace.point.time_pipeline_bubble_s < plain["time_pipeline_bubble_s"] / 2


def test_dualpipe_feeds_half_of_the_microbatches_from_each_end(tmp_path):
    trace = make_trace(tmp_path, training=TRAINING, **METHODS["dualpipe"])
    work = trace.compute.assign(stage=trace.ranks.pp[trace.compute["rank"]].to_numpy())
    first_layer = work.query("layer_id == 0").groupby("stage").microbatch.unique()
    assert {stage: sorted(each) for stage, each in first_layer.items()} == {0: [0, 1, 2, 3], 3: [4, 5, 6, 7]}
    assert (trace.messages.group == "mirror").sum() == 16


def test_only_the_layers_asked_for_are_recomputed(tmp_path):
    compute = make_trace(tmp_path, training=TRAINING, **METHODS["recompute_layers"]).compute
    assert set(compute.query("phase == 'recompute'").layer_id) == {0, 1, 4}


def test_sweeps_name_the_host_as_the_limit(tmp_path):
    hosts = {"pools": "16 x a100-sxm-80gb", "host_link": ["1 GB/s", "400 GB/s"], "host_memory": ["1 GiB", "1 TiB"]}
    spec = write_spec(tmp_path, cluster=hosts, training=TRAINING, layout={"offload_layers": [0, 7]})
    ranksweep("run", spec, "-o", tmp_path / "hosts.h5")
    rows = report_json("best", tmp_path / "hosts.h5", "--top", 8)
    assert len(rows) == 6 and sum(row["bottleneck"] == "host_link" for row in rows) == 1
    assert sum(row["offloaded_gib"] > 0 for row in rows) == 2
    small = write_spec(tmp_path, cluster=hosts | {"host_link": "1 GB/s", "host_memory": "1 GiB"}, training=TRAINING,
                       layout={"offload_layers": 7})
    assert "a node whose host_memory is 1.0 GiB" in ranksweep("estimate", small).stdout


def test_a_key_without_effect_is_named(tmp_path):
    spec = write_spec(tmp_path, training=TRAINING | {"precision_recipe": "mxfp8", "frozen_dtype": "nf4"})
    said = ranksweep("estimate", spec).stderr
    assert "no effect without dtype fp8 or fp4" in said and "no effect without lora_rank above 0" in said


@pytest.mark.parametrize("cluster, domain", [
    ("256 x gb200", 64), ("144 x gb300", 72), ("48 x gb200", 72), ({"pools": "256 x gb200", "link_domain": 72}, 72)])
def test_a_job_takes_racks_that_cut_no_group(tmp_path, cluster, domain):
    assert estimate(tmp_path, cluster=cluster, training=TRAINING | {"global_batch": 2304})["link_domain"] == domain


@pytest.mark.parametrize("cluster, said, unsaid", [
    ("4 x gb200-nvl72", "'288 x gb200' for 4 racks", "did you"), ("8 x h900", "describe it", "h200"),
    ("8 x b100", "describe it", "b200"), ("8 x l40", "describe it", "l40s"), ("8 x h100-smx", "'h100-sxm'", "h200")])
def test_a_doubtful_device_is_refused(tmp_path, cluster, said, unsaid):
    error = ranksweep("estimate", write_spec(tmp_path, cluster=cluster), status=2).stderr
    assert said in error and unsaid not in error


@needs_shared
def test_every_recent_run_is_predicted_from_all_of_its_columns():
    done = ranksweep("validate", SHARED / "measured/runs-2026.csv", "--format", "json")
    summary = json.loads(done.stdout)["summary"]
    assert (summary["runs"], summary["unmodelled"], done.stderr) == (321, 0, "")
