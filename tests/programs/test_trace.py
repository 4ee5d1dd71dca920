"""What `ranksweep trace` writes, against Megatron's arithmetic and the rules of cause and effect."""
import h5py
import numpy as np
import pytest

from harness import ROOT, ranksweep, ranksweep_json, report_json
from traces import EXPERTS, make_file, make_trace, random_sections, read_results, read_traces, write_spec

A = 2048 * 4096 * 2  # one microbatch of the reference job's hidden states


def reference_job(folder, *options):
    ranksweep("trace", ROOT / "sweeps/reference-job.yaml", *options, "-o", folder / "job.h5")
    return read_traces(folder / "job.h5")[0]


def census(messages, rank):
    own = messages[messages.src_rank == rank]
    return own.groupby(["group", "collective_type", "size_bytes"], observed=True).size().to_dict()


def test_the_reference_job_sends_what_megatron_sends(tmp_path):
    trace = reference_job(tmp_path)
    scalars, tied = {("model", "all_reduce", 4): 3}, {("embedding", "all_reduce", 50688 // 4 * 4096 * 4): 1}
    mask = {("tp", "broadcast", 2048 * 2048): 32}
    first = {("tp", "all_reduce", A): 544, ("tp", "broadcast", 8 * 2048): 64, ("pp", "p2p", A): 32,
             ("dp", "all_reduce", 4 * 261_746_688): 1, **mask, **tied, **scalars}
    middle = {("tp", "all_reduce", A): 512, ("pp", "p2p", A): 64, ("dp", "all_reduce", 4 * 201_453_568): 1, **scalars}
    last = {("tp", "all_reduce", A): 544, ("tp", "all_reduce", 8192): 96, ("tp", "broadcast", 8 * 2048): 32,
            ("tp", "broadcast", 4 * 2048): 32, ("pp", "p2p", A): 32, ("dp", "all_reduce", 4 * 253_366_272): 1,
            ("dp", "all_reduce", 8): 1, **mask, **tied, **scalars}
    for rank in range(128):
        assert census(trace.messages, rank) == {0: first, 7: last}.get(rank // 16, middle), rank
    assert (trace.messages.collective_type == "p2p").sum() == 7168

    of_rank_0 = trace.groups[trace.groups["rank"] == 0]
    groups = {kind: trace.members()[number] for kind, number in zip(of_rank_0.group, of_rank_0.group_id)}
    assert groups["tp"] == [0, 1, 2, 3] and groups["dp"] == [0, 4, 8, 12] and groups["embedding"] == [0, 112]
    assert groups["pp"] == list(range(0, 128, 16))
    # A ring all-reduce over 4 ranks sends 2 x 3/4 of the tensor.
    large = trace.messages.query("group == 'tp' and size_bytes == @A")
    assert set(large.wire_bytes) == {A * 3 // 2}
    # An MLP's two GEMMs, forward, on one of 4 TP ranks.
    mlp = trace.compute.query("compute_type == 'mlp' and phase == 'forward'")
    assert mlp.flop_count.to_numpy() == pytest.approx(2 * 2 * 2048 * 4096 * 16384 / 4, rel=0.01)


def test_the_reference_job_with_sequence_parallelism(tmp_path):
    messages = reference_job(tmp_path, "--set", "layout.sequence_parallel=true").messages
    for rank in range(16, 112):
        assert census(messages, rank) == {
            ("tp", "all_gather", A): 768, ("tp", "reduce_scatter", A): 512, ("tp", "all_reduce", 393_216): 1,
            ("pp", "p2p", 4_194_304): 64, ("dp", "all_reduce", 4 * 201_453_568): 1, ("model", "all_reduce", 4): 3,
        }


def passes(trace):
    """Each pass of a microbatch through a chunk, on each rank, in order."""
    work = trace.compute[trace.compute.microbatch >= 0].copy()
    work["kind"] = work.phase.astype(str).map(
        {"forward": "F", "backward": "B", "recompute": "B", "weight_gradient": "W"})
    keys = work[["rank", "step", "microbatch", "kind"]]
    return work.groupby(keys.ne(keys.shift()).any(axis=1).cumsum()).agg(
        rank=("rank", "first"), step=("step", "first"), microbatch=("microbatch", "first"), kind=("kind", "first"),
        layer=("layer_id", "max"), start_ns=("start_ns", "min"), end_ns=("end_ns", "max"))


@pytest.mark.parametrize("layout, orders", [
    ({"pp": 4}, ["F0 F1 F2 F3 B0 B1 B2 B3", "F0 F1 F2 B0 F3 B1 B2 B3", "F0 F1 B0 F2 B1 F3 B2 B3",
                 "F0 B0 F1 B1 F2 B2 F3 B3"]),
    ({"pp": 2, "vpp": 2}, ["F0a F1a F0b F1b F2a B0b F3a B1b F2b B0a F3b B1a B2b B3b B2a B3a",
                           "F0a F1a F0b B0b F1b B1b F2a B0a F3a B1a F2b B2b F3b B3b B2a B3a"]),
    ({"pp": 2, "schedule": "gpipe"}, ["F0 F1 F2 F3 B0 B1 B2 B3"] * 2),
    ({"pp": 2, "schedule": "zb-1p"}, ["F0 F1 B0 W0 F2 B1 W1 F3 B2 W2 B3 W3", "F0 B0 F1 B1 W0 F2 B2 W1 F3 B3 W2 W3"]),
])
def test_schedules_run_in_megatrons_order(tmp_path, layout, orders):
    trace = make_trace(tmp_path, cluster=f"{layout['pp']} x a100-sxm-80gb", layout=layout,
                       training={"seq_len": 1024, "global_batch": 4}, trace={"jitter": "10%"})
    done = passes(trace)
    chunk = done.layer.map(lambda layer: "ab"[layer // 4]) if "vpp" in layout else ""
    assert list((done.kind + done.microbatch.astype(str) + chunk).groupby(done["rank"]).agg(" ".join)) == orders


def check_index_and_order(trace):
    for name, rank in [("compute", "rank"), ("messages", "src_rank")]:
        table, counts = getattr(trace, name), trace.ranks[f"{name}_count"]
        assert np.array_equal(table[rank], np.repeat(trace.ranks["rank"], counts))
        assert np.array_equal(trace.ranks[f"{name}_offset"], counts.cumsum() - counts)
        assert (table.groupby(rank)[["start_ns", "step"]].diff().dropna() >= 0).all(axis=None)
        assert (table.duration_ns > 0).all() and (table.start_ns >= 0).all()
    compute = trace.compute
    assert not (compute.start_ns < compute.groupby("rank").end_ns.shift()).any()
    assert max(compute.end_ns.max(), *trace.messages.end_ns) == round(trace.point.duration_s * 1e9)


def check_collectives(trace):
    messages, members = trace.messages, trace.members()
    assert (messages.ready_ns <= messages.start_ns).all()
    is_p2p = messages.collective_type == "p2p"
    assert not (messages.op_id.duplicated(keep=False) & is_p2p).any()
    rows = messages[~is_p2p]
    operations = rows.groupby("op_id")
    assert (operations[["group_id", "start_ns", "end_ns", "step"]].nunique() == 1).all(axis=None)
    assert (operations.ready_ns.max() == operations.start_ns.max()).all()
    assert (operations.src_rank.nunique() == operations.size()).all()
    assert (operations.size() == operations.group_id.first().map(lambda number: len(members[number]))).all()
    for number, src, dst in set(zip(rows.group_id, rows.src_rank, rows.dst_rank)):
        assert dst == members[number][(members[number].index(src) + 1) % len(members[number])]


def check_pipeline(trace):
    """The n-th pass of a microbatch that has an input waits for the n-th message, and each send for its pass."""
    done, sends = passes(trace), trace.messages[trace.messages.group == "pp"].copy()
    sends["kind"] = np.where(sends.stage == "pp_forward", "F", "B")
    keys = ["step", "microbatch", "kind"]
    done = done[done.kind != "W"].assign(stage=lambda table: trace.ranks.pp[table["rank"]].to_numpy())
    done["turn"] = done.groupby(["rank", *keys]).cumcount()
    last = trace.point.pp - 1
    starts_the_model = np.where(done.kind == "F", done.stage == 0, done.stage == last)
    ends_the_model = np.where(done.kind == "F", done.stage == last, done.stage == 0)
    receivers = done.assign(turn=done.turn - starts_the_model).query("turn >= 0")
    senders = done[~(ends_the_model & (done.turn == trace.point.vpp - 1))]
    sends["turn"] = sends.groupby(["src_rank", *keys]).cumcount()
    assert len(sends) == len(receivers) == len(senders)
    for side, rank, holds in [(receivers, "dst_rank", "start_ns >= end_ns_sent"),
                              (senders, "src_rank", "start_ns_sent >= end_ns")]:
        pairs = side.merge(sends, left_on=["rank", *keys, "turn"], right_on=[rank, *keys, "turn"],
                           suffixes=("", "_sent"))
        assert len(pairs) == len(sends) and pairs.eval(holds).all()


@pytest.mark.parametrize("seed", range(24))
def test_random_layouts_obey_cause_and_effect(tmp_path, seed):
    sections = random_sections(seed)
    variation = {"steps": 1 + seed % 2, "jitter": "15%", "seed": seed, "stragglers": [{"rank": 0, "slowdown": 1.5}],
                 "slow_links": [{"node": 0, "slowdown": 2}], "expert_skew": 0.5}
    path = make_file(tmp_path, **sections, trace=variation)
    (trace,) = read_traces(path, [(seed // 2 - 1) % len(read_results(path))])
    check_index_and_order(trace)
    check_collectives(trace)
    if trace.point.pp > 1:
        check_pipeline(trace)


def test_a_trace_without_jitter_lasts_as_long_as_the_estimate(tmp_path):
    points = 0
    for seed in range(40):
        path = make_file(tmp_path, f"t{seed}", **random_sections(seed))
        with h5py.File(path) as file:
            errors = file["results/duration_s"][:] / file["results/step_time_s"][:] - 1
            limit = 0.05 if file["traces/0/ranks/pool"][:].any() else 0.02
        points += len(errors)
        assert abs(errors).max() <= limit, seed
    assert points > 100


def test_transfers_share_the_network_cards(tmp_path):
    # Interleaved stages send while their buckets are being reduced, and a node is one GPU with 1.25 bytes a ns.
    pool = {"device": "h100-sxm", "gpus": 8, "gpus_per_node": 1, "network": "10 Gb/s"}
    messages = make_trace(tmp_path, cluster={"pools": [pool]}, training={"seq_len": 8192, "global_batch": 16},
                          layout={"pp": 4, "vpp": 2, "zero": 1, "dp_overlap": True}).messages
    overlapping = 0
    for side in ["src_rank", "dst_rank"]:
        for _, own in messages.groupby(side):
            start, end = own.start_ns.to_numpy(), own.end_ns.to_numpy()
            # For every window from a start to an end, the bytes of the transfers that lie inside it.
            inside = (start >= start[:, None]) * own.wire_bytes.to_numpy() @ (end[:, None] <= end)
            assert (inside <= 1.25 * np.maximum(end - start[:, None], 0) + len(own)).all()
            overlapping += (np.sort(start)[1:] < np.sort(end)[:-1]).sum()
    assert overlapping > 0


def test_a_step_too_long_to_hold_is_refused_at_once(tmp_path):
    spec = write_spec(tmp_path, training={"seq_len": 512, "global_batch": 600_000})
    assert "over 7,000,000 events" in ranksweep("trace", spec, "--dry-run", status=2).stderr
    spec = write_spec(tmp_path, training={"seq_len": 512, "global_batch": 300_000}, trace={"max_step_events": "50M"})
    assert "1 trace" in ranksweep("trace", spec, "--dry-run").stdout


def test_jitter_has_the_stated_spread_and_follows_the_seed(tmp_path):
    steady, _, one, other = read_traces(make_file(tmp_path, trace={"steps": 8, "jitter": [0, "5%"], "seed": [1, 2]}))
    factors = [(trace.compute.duration_ns / steady.compute.duration_ns - 1).to_numpy() for trace in (one, other)]
    by_rank = factors[0][:2 * steady.ranks.compute_count[0]].reshape(2, -1)
    by_step = by_rank[0].reshape(8, -1)
    assert abs(factors[0].mean()) < 0.003 and factors[0].std() == pytest.approx(0.05, rel=0.03)
    for first, second in [factors, by_rank, (by_step[:-1].ravel(), by_step[1:].ravel()),
                          (factors[0][1:], factors[0][:-1])]:
        assert abs(np.corrcoef(first, second)[0, 1]) < 4 / np.sqrt(len(first))
    assert one.messages.query("group == 'tp' and stage == 'mlp_fwd'").duration_ns.agg(
        lambda nanos: nanos.std() / nanos.mean()) == pytest.approx(0.05, rel=0.1)
    again = make_trace(tmp_path, "again", trace={"steps": 8, "jitter": "5%", "seed": 1})
    assert again.compute.equals(one.compute) and again.messages.equals(one.messages)


def test_a_stragglers_delay_spreads_through_its_groups(tmp_path):
    calm = make_trace(tmp_path, "calm")
    slow = make_trace(tmp_path, "slow", trace={"stragglers": [{"rank": 5, "slowdown": 2}]})
    factor = slow.compute.duration_ns / calm.compute.duration_ns
    assert factor.to_numpy() == pytest.approx(np.where(slow.compute["rank"] == 5, 2, 1), rel=1e-3)
    assert list(slow.ranks.slowdown) == [2 if rank == 5 else 1 for rank in range(16)]

    def wait(group, rank):
        rows = slow.messages.query("group == @group and src_rank == @rank")
        return (rows.start_ns - rows.ready_ns).sum()

    extra = calm.compute.query("rank == 5 and microbatch >= 0").duration_ns.sum()
    # Rank 4 shares its TP group and rank 7 its DP group. Rank 6 is in the other replica's TP group.
    assert wait("tp", 5) == 0 and wait("tp", 6) == 0 and wait("tp", 4) > 0.9 * extra
    assert wait("dp", 5) == 0 and wait("dp", 7) > 0.3 * extra
    updates = [trace.compute.query("compute_type == 'optimizer'").start_ns.to_numpy() for trace in (calm, slow)]
    assert (updates[1] > updates[0] + 0.3 * extra).all()
    assert report_json("summary", tmp_path / "slow.h5")["slowest_ranks"][0]["rank"] == 5


@pytest.mark.parametrize("link, slowed", [
    ({"rank": 5}, lambda ranks: 5 in ranks),
    ({"node": 1}, lambda ranks: min(ranks) < 8 <= max(ranks)),
])
def test_a_slow_link_slows_the_transfers_that_use_it(tmp_path, link, slowed):
    calm = make_trace(tmp_path, "calm")
    slow = make_trace(tmp_path, "slow", trace={"slow_links": [{**link, "slowdown": 3}]})
    rows, members = calm.messages.merge(slow.messages, on=["op_id", "src_rank"], suffixes=("", "_slow")), calm.members()
    expected = [3 if slowed([row.src_rank, row.dst_rank] if row.group == "pp" else members[row.group_id]) else 1
                for row in rows.itertuples()]
    assert set(expected) == {1, 3}
    assert (rows.duration_ns_slow / rows.duration_ns).to_numpy() == pytest.approx(expected, rel=1e-3)


def test_uneven_routing_keeps_the_tokens_and_their_bytes_per_peer(tmp_path):
    even, skewed = read_traces(make_file(
        tmp_path, model=EXPERTS, layout={"pp": 2, "ep": 4}, trace={"expert_skew": [0, 1.5]}))
    assert even.peer_bytes.empty and skewed.point.duration_s > 1.02 * even.point.duration_s
    exchanges = skewed.messages.query("collective_type == 'all_to_all'").set_index(["op_id", "src_rank"]).sort_index()
    peers = skewed.peer_bytes
    assert peers.groupby(["op_id", "src_rank"]).size_bytes.sum().equals(exchanges.wire_bytes)
    back = peers.merge(peers, left_on=["op_id", "src_rank", "dst_rank"], right_on=["op_id", "dst_rank", "src_rank"])
    assert len(back) == len(peers) and back.size_bytes_x.equals(back.reverse_bytes_y)

    # Each rank supplies 1024 tokens x 2 experts x 2048 wide x 2 bytes, and the rank that gets most computes most.
    supplied = 1024 * 2 * 2048 * 2
    layer = exchanges.query("stage == 'experts_fwd' and layer_id == 0 and microbatch == 0 and src_rank < 4")
    dispatch, _, combine = layer.index.unique("op_id")
    assert list(layer.size_bytes[dispatch]) == [supplied] * 4
    share = layer.size_bytes[combine].to_numpy() / supplied
    assert share.mean() == pytest.approx(1) and share.max() > 1.1
    query = "compute_type == 'experts' and phase == 'forward' and layer_id == 0 and microbatch == 0 and rank < 4"
    for column in ["duration_ns", "flop_count"]:
        assert (skewed.compute.query(query)[column] / even.compute.query(query)[column]).to_numpy() == pytest.approx(
            share, rel=1e-3)


def test_mixed_devices_run_at_their_own_speeds(tmp_path):
    wide = {"layers": 4, "hidden": 8192, "heads": 64}  # so that the devices, and not their hosts, set the pace
    trace = make_trace(tmp_path, model=wide, cluster="8 x a100-sxm-80gb + 8 x h100-sxm")
    assert sorted(trace.ranks.device) == ["a100-sxm-80gb"] * 8 + ["h100-sxm"] * 8
    mlp = trace.compute.query("compute_type == 'mlp' and phase == 'backward'")
    nanos = mlp.groupby(trace.ranks.device[mlp["rank"]].to_numpy()).duration_ns.mean()
    assert nanos["a100-sxm-80gb"] > 1.2 * nanos["h100-sxm"]


def test_the_summary_adds_up_as_the_events_do(tmp_path):
    layout = {"tp": 2, "pp": 2, "vpp": 2, "dp_overlap": True, "sequence_parallel": True}
    trace = make_trace(tmp_path, layout=layout, trace={"steps": 2, "jitter": "5%"})
    summary = report_json("summary", tmp_path / "trace.h5")
    for row in summary["ranks"]:
        compute = trace.compute.query("rank == @row['rank']")
        messages = trace.messages.query("src_rank == @row['rank']")
        edges = np.unique([*compute.start_ns, *compute.end_ns, *messages.start_ns, *messages.end_ns])
        computing, sending = (np.searchsorted(np.sort(rows.start_ns), edges[:-1], "right")
                              > np.searchsorted(np.sort(rows.end_ns), edges[:-1], "right")
                              for rows in (compute, messages))
        assert (sending & computing).any()
        assert row["compute_s"] == pytest.approx(np.diff(edges)[computing].sum() / 1e9)
        assert row["exposed_communication_s"] == pytest.approx(np.diff(edges)[sending & ~computing].sum() / 1e9)
        assert row["compute_s"] + row["exposed_communication_s"] + row["idle_s"] == pytest.approx(
            trace.point.duration_s)
    assert len(summary["ranks"]) == 16
    assert {(row["group"], row["collective_type"]): row["wire_bytes"] for row in summary["traffic"]} == (
        trace.messages.groupby(["group", "collective_type"], observed=True).wire_bytes.sum().to_dict())
    assert ranksweep_json("trace", tmp_path / "trace.yaml", "--dry-run")["events"] == (
        summary["compute_events"] + summary["message_events"])
