"""Each method that has a key of its own, in estimates, plans, traces, the schema and older files."""
import json

import jsonschema
import pytest

from harness import ROOT, ranksweep, ranksweep_json, report_json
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
CELLS = {"zb-v": ("schedule", "zb-v"), "layer_types": ("layer_types", "sliding full"),
         "optimizer_dtype": ("optimizer_dtype", "bf16"), "chunked": ("attention_chunk", 1024),
         "sparse": ("layer_types", "sparse"), "linear": ("layer_types", "linear full"),
         "hybrid": ("ffn_types", "none experts none mlp")}


def estimate(folder, **sections):
    return ranksweep_json("estimate", write_spec(folder, **{"training": TRAINING} | sections))


@pytest.mark.parametrize("method", METHODS)
def test_a_method_reaches_the_schema_plans_and_traces(tmp_path, method):
    sections, (column, cell) = {"training": TRAINING} | METHODS[method], CELLS[method]
    jsonschema.validate(SMALL | sections, json.loads(ranksweep("schema").stdout))
    estimated = estimate(tmp_path, **sections)
    assert estimated[column] == cell
    best = ranksweep_json("plan", write_spec(tmp_path, **sections))[0]
    assert best[column] == cell and best["step_time_s"] <= estimated["step_time_s"]
    trace = make_trace(tmp_path, **sections)
    point = trace.point
    peak = 312e12 * estimated["step_time_s"]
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
