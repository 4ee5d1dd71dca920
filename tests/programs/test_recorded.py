"""Traces against what real jobs were recorded to send, and against the shape of their noise."""
import collections

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy import stats

from harness import SHARED, needs_shared, ranksweep
from traces import EXPERTS, make_trace, read_traces, write_spec

LATENT = {"family": "llama", "layers": 2, "hidden": 512, "heads": 4, "ffn": 1024, "vocab": 1024, "head_dim": 128,
          "q_lora_rank": 96, "kv_lora_rank": 64, "rope_head_dim": 16}
SHORT = {"cluster": "4 x h100-sxm", "training": {"seq_len": 256, "global_batch": 2}}


def census(messages):
    return collections.Counter(zip(messages.collective_type, messages.size_bytes))


@needs_shared
def test_megatrons_recorded_messages(tmp_path):
    table = pd.read_csv(SHARED / "recorded" / "megatron_messages.csv").query("size_bytes > 64")
    for name, rows in table.groupby("job"):
        job = rows.iloc[0]
        spec = write_spec(tmp_path, name, model=yaml.safe_load(job.model), cluster=job.cluster, layout={},
                          training={"seq_len": int(job.seq_len), "global_batch": int(job.global_batch)})
        ranksweep("trace", spec, *[f"--set={word}" for word in job.layout.split()], "-o", tmp_path / f"{name}.h5")
        (trace,) = read_traces(tmp_path / f"{name}.h5")
        for rank, recorded in rows.groupby("rank"):
            own = trace.messages[(trace.messages.src_rank == rank) & (trace.messages.size_bytes > 64)]
            gathers = own[own.stage == "parameters"]
            if trace.point.ep > 1 and not trace.point.dp_overlap:
                own = pd.concat([own, gathers])  # The recorded commit gathers these twice.
            if (name, rank) == ("fp16", 6):
                own = own.drop(gathers.index)  # It has no gradient norm either: this rank skipped its update.
            assert census(own) == dict(zip(zip(recorded.collective, recorded.size_bytes), recorded["count"])), name
    assert table.job.nunique() == 18


def test_latent_attention_shares_its_latents(tmp_path):
    def sent(stage, **layout):
        messages = make_trace(tmp_path, f"{stage}-{len(layout)}", model=LATENT, layout={"tp": 2, **layout},
                              **SHORT).messages
        own = messages[(messages.src_rank == 0) & (messages.layer_id == 0) & (messages.stage == stage)]
        return sorted(zip(own.collective_type, own.size_bytes // (256 * 2)))

    assert sent("attn_fwd", sequence_parallel=True) == [
        ("all_gather", 16), ("all_gather", 64), ("all_gather", 96), ("reduce_scatter", 512)]
    assert sent("attn_bwd", sequence_parallel=True) == [
        *[("all_gather", width) for width in [64, 96, 512]], *[("reduce_scatter", width) for width in [16, 64, 96]]]
    assert sent("attn_bwd") == [("all_reduce", 64), ("all_reduce", 96)]


def test_the_norms_of_heads_are_summed_without_sequence_parallelism(tmp_path):
    model = {"family": "llama", "layers": 3, "hidden": 512, "heads": 4, "ffn": 1024, "vocab": 1024, "qk_norm": True}
    messages = make_trace(tmp_path, model=model, layout={"tp": 2}, **SHORT).messages
    assert census(messages.query("src_rank == 0 and stage == 'gradients' and group == 'tp'")) == {
        ("all_reduce", 3 * 2 * 128 * 4): 1}


def test_experts_share_the_dense_bucket_and_a_balancing_bias_has_no_gradient(tmp_path):
    def reduced(name, **traits):
        messages = make_trace(tmp_path, name, model={**EXPERTS, **traits}, layout={"ep": 1}, cluster="2 x h100-sxm",
                              training=SHORT["training"]).messages
        (size,) = messages.query("src_rank == 0 and stage == 'gradients' and size_bytes > 64").size_bytes
        return size

    assert reduced("balanced", router_bias=True) == reduced("plain")
    assert reduced("biased", router_bias=True, linear_bias=True) == reduced("linear", linear_bias=True) + 4 * 16 * 4


def noisy_trace(folder, noise, name="trace", steps=60):
    return make_trace(folder, name, cluster="8 x a100-sxm-80gb", layout={"tp": 2, "pp": 2},
                      trace={"steps": steps, "noise": noise})


def pass_times(trace):
    """Each pass's compute over its stage's mean, with a column for each stage and direction."""
    compute = trace.compute.query("microbatch >= 0").join(trace.ranks[["tp", "dp", "pp"]], on="rank").query("tp == 0")
    times = compute.pivot_table("duration_ns", ["step", "dp", "microbatch"], ["pp", "phase"], "sum", observed=True)
    return times / times.mean()


def test_the_recorded_noise_follows_the_microbatch_and_the_step(tmp_path):
    """The bounds are the least and the most that three recorded jobs show."""
    times = pass_times(noisy_trace(tmp_path, "recorded"))
    forward = times[0, "forward"]
    assert forward.std() == pytest.approx(np.linalg.norm([0.015, 0.017, 0.007]), rel=0.1)
    assert 0.81 < forward.corr(times[1, "forward"]) < 0.996
    assert 0.85 < forward.corr(times[0, "backward"]) < 0.99
    assert 0.13 < forward.groupby("step").transform("mean").var() / forward.var() < 0.57


def test_unequal_documents_make_a_few_passes_long(tmp_path):
    trace = noisy_trace(tmp_path, {"documents": "23%"})
    forward = pass_times(trace)[0, "forward"]
    # As recorded: a spread of 23%, a skew of 2.4, and a 99th percentile of 1.82.
    assert [forward.std(), stats.skew(forward), forward.quantile(0.99)] == pytest.approx([0.23, 2.36, 1.82], rel=0.12)
    assert trace.point.traced_step_time_s > 1.05 * trace.point.step_time_s


def test_collectives_are_only_ever_delayed(tmp_path):
    def durations(trace):
        return trace.messages.query("group == 'tp' and stage == 'mlp_fwd'").duration_ns

    (quiet,) = set(durations(noisy_trace(tmp_path, "none", "quiet", 1)))
    noisy = durations(noisy_trace(tmp_path, {"base": "recorded", "step": 0}))
    assert noisy.min() >= quiet
    assert [quiet / noisy.median(), noisy.quantile(0.99) / noisy.median()] == pytest.approx([0.96, 1.28], abs=0.01)


def test_noisy_ranks_meet_when_the_last_is_ready(tmp_path):
    trace = make_trace(tmp_path, model=EXPERTS, layout={"ep": 4, "pp": 2, "vpp": 2, "recompute": "full"}, trace={
        "steps": 3, "jitter": "3%", "expert_skew": 0.5, "noise": {"base": "recorded", "documents": "30%"}})
    meetings = trace.messages.query("group != 'pp'").groupby("op_id")
    assert meetings.ready_ns.max().equals(meetings.start_ns.min())


@pytest.mark.parametrize("noise, said", [
    ("loud", "'recorded', 'none'"), ({"microbach": 0.1}, "microbatch"), ({"step": "50%"}, "0 to 0.4"),
    ({"base": {"step": 0.1}}, "'recorded', 'none'")])
def test_bad_noise_is_refused(tmp_path, noise, said):
    spec = write_spec(tmp_path, trace={"noise": noise})
    assert said in ranksweep("trace", spec, "-o", tmp_path / "out.h5", status=2).stderr


def own_rows(table, rank=0):
    return table[table["rank" if "rank" in table else "src_rank"] == rank]


@pytest.fixture(scope="module", name="overlapped")
def overlapped_buckets(tmp_path_factory):
    trace = make_trace(tmp_path_factory.mktemp("buckets"), model="llama-3-8b", cluster="8 x h100-sxm",
                       training={"seq_len": 8192, "global_batch": 16}, layout={"zero": 1, "dp_overlap": True})
    return own_rows(trace.compute), own_rows(trace.messages).query("size_bytes > 1e6")


def test_a_bucket_is_reduced_when_its_gradients_are_complete(overlapped):
    compute, messages = overlapped
    backward = compute.query("microbatch == 1 and phase == 'backward'")
    ends = set(backward.groupby(["layer_id", backward.compute_type == "loss"]).end_ns.max())
    buckets = messages.query("stage == 'gradients'")
    # A layer fills several buckets, which follow one another. The head and the embedding have one each.
    pulses = buckets[buckets.start_ns != buckets.end_ns.shift()]
    assert len(buckets) > 64 and len(pulses) > 28 and set(pulses.start_ns) <= ends
    assert buckets.start_ns.min() == backward.query("compute_type == 'loss'").end_ns.max()


def test_weights_are_gathered_one_bucket_ahead(overlapped):
    compute, messages = overlapped
    forward = compute.query("microbatch == 0 and phase == 'forward' and layer_id >= 0")
    starts = forward.groupby("layer_id").start_ns.min()
    gathers = messages.query("stage == 'parameters'")
    pulses = gathers[gathers.start_ns != gathers.end_ns.shift()]
    assert set(starts[1:]) <= set(pulses.start_ns) | set(gathers.end_ns)
    assert gathers.start_ns.max() >= starts.max()


def test_a_send_of_1f1b_moves_with_the_opposite_one(tmp_path):
    trace = make_trace(tmp_path, layout={"pp": 4}, cluster="4 x a100-sxm-80gb")
    sends = trace.messages.query("group == 'pp'")
    busy = own_rows(trace.compute, 3)
    for start in sends.query("dst_rank == 3 and microbatch > 0").start_ns:
        assert not ((busy.start_ns < start) & (start < busy.end_ns)).any()
    last = sends.query("src_rank == 3").start_ns.to_numpy()
    assert list(sends.query("dst_rank == 3").start_ns[1:]) == list(last[:-1])
    assert (sends.query("stage == 'pp_forward'").eval("start_ns > ready_ns")).mean() > 0.25
    assert trace.point.duration_s == pytest.approx(trace.point.step_time_s, rel=0.005)


def test_delayed_scaling_ties_the_replicas_in_each_pass(tmp_path):
    def traced(recipe):
        return make_trace(tmp_path, recipe, cluster="8 x h100-sxm", layout={"tp": 2, "pp": 2},
                          training={"seq_len": 1024, "global_batch": 8, "dtype": "fp8", "precision_recipe": recipe},
                          trace={"stragglers": [{"rank": 0, "slowdown": 2}]})

    delayed = traced("delayed")
    sums = own_rows(delayed.messages, 2).query("group == 'tp_cp_dp'")
    # Four layers of four GEMMs, with three fp32 maxima forward and two backward, in each of four microbatches.
    assert census(sums) == {("all_reduce", 16 * 3 * 4): 4, ("all_reduce", 16 * 2 * 4): 4}
    assert delayed.members()[sums.group_id.iloc[0]] == [0, 1, 2, 3]
    assert (sums.start_ns > sums.ready_ns).all()
    assert "tp_cp_dp" not in set(traced("tensorwise").messages.group)


def test_the_token_counts_behind_a_routers_bias_are_summed_once(tmp_path):
    messages = make_trace(tmp_path, model={**EXPERTS, "router_bias": True}, layout={"ep": 2, "pp": 2}, **SHORT).messages
    assert census(own_rows(messages).query("group == 'tp_cp_dp'")) == {("all_reduce", 2 * 16 * 2): 1}
