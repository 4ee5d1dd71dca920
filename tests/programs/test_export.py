"""Each export, read by a decoder that shares no code with the program, against the trace file as h5py reads it."""
import collections
import json
import re
import resource
import shutil
import signal

import h5py
import numpy as np
import pandas as pd
import pytest

from harness import ROOT, ranksweep, report, report_json
from replays import read_chakra, read_goal, replay
from traces import EXPERTS, make_file, read_results, read_traces, write_spec

FORMATS = ["csv", "chakra", "kineto", "perfetto", "goal"]
JOBS = {
    "dense": {"cluster": "16 x a100-sxm-80gb", "training": {"seq_len": 1024, "global_batch": 8},
              "layout": {"tp": 4, "pp": 2, "vpp": 2, "zero": 1, "dp_overlap": True, "sequence_parallel": True}},
    "experts": {"model": EXPERTS, "cluster": "8 x h100-sxm", "training": {"seq_len": 3072, "global_batch": 3},
                "layout": {"cp": 4, "pp": 2, "ep": 4, "schedule": "zb-1p"}},
    "zb-v": {"cluster": "8 x a100-sxm-80gb", "training": {"seq_len": 1024, "global_batch": 3},
             "layout": {"tp": 2, "pp": 4, "schedule": "zb-v", "zero": 1, "dp_overlap": True}},
    "odd groups": {"model": {"family": "gpt", "layers": 3, "hidden": 1536, "heads": 12, "vocab": 32000},
                   "cluster": "18 x a100-sxm-80gb", "training": {"seq_len": 1536, "global_batch": 2},
                   "layout": {"tp": 2, "cp": 3, "pp": 3, "cp_comm": "a2a"}},
}


@pytest.fixture(scope="module", name="job", params=JOBS)
def traced_job(request, tmp_path_factory):
    path = make_file(tmp_path_factory.mktemp("export"), **JOBS[request.param],
                     trace={"steps": 2, "jitter": "5%", "expert_skew": 0.5})
    return path, read_traces(path)[0]


@pytest.fixture(scope="module", name="corpus")
def small_corpus(tmp_path_factory):
    return make_file(tmp_path_factory.mktemp("corpus"), layout={"tp": 2, "pp": [2, 4]},
                     training={"seq_len": 1024, "global_batch": 4}, trace={"steps": 3, "seed": [1, 2], "jitter": "1%"})


def export(source, target, output, *options, **checks):
    done = report("export", source, "--to", target, "-o", output, *options, **checks)
    return done.stderr if checks else output


def nanos(milliseconds):
    return (milliseconds * 1e6).round().astype("int64").tolist()


def test_the_csv_pair_has_the_known_columns_and_every_event(job, tmp_path):
    path, trace = job
    folder = export(path, "csv", tmp_path / "csv")
    messages, compute = pd.read_csv(folder / "messages_timeseries.csv"), pd.read_csv(folder / "compute_timeseries.csv")
    assert " ".join(messages.columns[:15]) == (
        "msg_id src_rank dst_rank size_bytes size_mb collective_type start_time_ms end_time_ms duration_ms stage "
        "layer_id pipeline_stage_src pipeline_stage_dst dp_group_src dp_group_dst")
    assert " ".join(compute.columns[:13]) == (
        "event_id rank compute_type start_time_ms end_time_ms duration_ms layer_id flop_count tflops "
        "memory_accessed_bytes pipeline_stage dp_group tp_rank")
    assert messages.msg_id.is_unique and compute.event_id.is_unique
    for written, stored in [(messages, trace.messages), (compute, trace.compute)]:
        for name in set(written) & set(stored) - {"stage"}:
            assert written[name].tolist() == stored[name].tolist(), name
        for name, source in [("start_time_ms", "start_ns"), ("end_time_ms", "end_ns"), ("duration_ms", "duration_ns")]:
            assert nanos(written[name]) == stored[source].tolist()
    assert nanos(messages.size_mb) == trace.messages.size_bytes.tolist()
    assert compute.tflops.to_numpy() == pytest.approx(trace.compute.flop_count / 1e12)
    assert messages.pipeline_stage_dst.tolist() == trace.ranks.pp[trace.messages.dst_rank].tolist()
    assert messages.dp_group_src.tolist() == trace.ranks.dp[trace.messages.src_rank].tolist()
    assert compute.tp_rank.tolist() == trace.ranks.tp[trace.compute["rank"]].tolist()
    assert {"attn_fwd", "pp_forward_mb1", "pp_backward_mb0", "optimizer"} <= set(messages.stage)


def test_flows_carry_each_members_bytes_within_its_time(job, tmp_path):
    path, trace = job
    flows = pd.read_csv(export(path, "csv", tmp_path / "csv", "--flows") / "messages_timeseries.csv")
    stored = trace.messages.query("wire_bytes > 0").set_index(["op_id", "src_rank"]).sort_index()
    by_message, members = flows.groupby(["op_id", "src_rank"]), trace.members()
    assert flows.msg_id.is_unique and (flows.src_rank != flows.dst_rank).all()
    assert by_message.size_bytes.sum().equals(stored.wire_bytes)
    assert nanos(by_message.start_time_ms.min()) == stored.start_ns.tolist()
    assert nanos(by_message.end_time_ms.max()) == stored.end_ns.tolist()
    assert all(dst in members[number] for number, dst in set(zip(flows.group_id, flows.dst_rank)))
    others = stored.group_id.map(lambda number: len(members[number]) - 1)
    for collective, rounds in [("all_reduce", 2), ("all_gather", 1), ("reduce_scatter", 1), ("all_to_all", 1)]:
        chosen = (stored.collective_type == collective) & (stored.size_bytes > 64)
        counted = by_message.size() if collective == "all_to_all" else by_message.start_time_ms.nunique()
        assert (counted[chosen] == rounds * others[chosen]).all()
    uneven = flows.merge(trace.peer_bytes, on=["op_id", "src_rank", "dst_rank", "size_bytes"])
    assert len(uneven) == len(trace.peer_bytes)


def test_a_ring_over_nodes_loads_every_card_alike_and_within_its_rate(tmp_path):
    path = make_file(tmp_path, cluster="32 x h100-sxm", training={"seq_len": 1024, "global_batch": 32},
                     layout={"zero": 1})
    flows = pd.read_csv(export(path, "csv", tmp_path / "csv", "--flows") / "messages_timeseries.csv")
    ring = flows.query("collective_type in ['reduce_scatter', 'all_gather']")
    far = ring.query("on_network == 1")
    assert (far.dst_rank == (far.src_rank + 8) % 32).all() and (far.dst_node == (far.src_node + 1) % 4).all()
    assert (far.size_bytes * 8 / (far.duration_ms / 1e3)).max() < 400e9
    shares = far.groupby("src_rank").size_bytes.sum() / ring.groupby("src_rank").size_bytes.sum()
    assert shares.to_numpy() == pytest.approx([1 / 8] * 32, rel=1e-4)


@pytest.mark.parametrize("by, column", [("rank", "rank"), ("card", "rank"), ("node", "node"), ("leaf", "node")])
def test_a_matrix_sums_the_flows(job, tmp_path, by, column):
    path, trace = job
    flows = pd.read_csv(export(path, "csv", tmp_path / "csv", "--flows") / "messages_timeseries.csv")
    if by != "rank":
        flows = flows[flows.src_rank // 8 != flows.dst_rank // 8]
    matrix = pd.read_csv(export(path, "matrix", tmp_path / "matrix.csv", "--by", by))
    assert list(matrix.itertuples(index=False, name=None)) == [
        (*ends, size) for ends, size in flows.groupby([f"src_{column}", f"dst_{column}"]).size_bytes.sum().items()]
    assert by != "rank" or matrix.bytes.sum() == trace.messages.wire_bytes.sum()


def spans_of(events):
    """The (pid, start, end) of complete events, in nanoseconds. No two of one thread may overlap."""
    table = pd.DataFrame(events)
    table = table.assign(start=nanos(table.ts / 1e3), end=nanos((table.ts + table.dur) / 1e3)).sort_values("start")
    assert not (table.start < table.groupby(["pid", "tid"]).end.shift()).any()
    return sorted(zip(table.pid, table.start, table.end))


def stored_spans(table, rank):
    return sorted(zip(table[rank], table.start_ns, table.end_ns))


def test_perfetto_has_every_event_on_a_named_thread(job, tmp_path):
    path, trace = job
    events = json.loads(export(path, "perfetto", tmp_path / "t.json").read_text())["traceEvents"]
    assert spans_of([e for e in events if e.get("cat") == "compute"]) == stored_spans(trace.compute, "rank")
    assert spans_of([e for e in events if e.get("cat") == "communication"]) == stored_spans(trace.messages, "src_rank")
    assert {(e["pid"], e["tid"]) for e in events if e["ph"] == "X"} == {
        (e["pid"], e["tid"]) for e in events if e["name"] == "thread_name"}


def test_with_waits_a_collective_starts_when_its_rank_is_ready(job, tmp_path):
    path, trace = job
    events = json.loads(export(path, "perfetto", tmp_path / "t.json", "--waits").read_text())["traceEvents"]
    assert spans_of([e for e in events if e.get("cat") == "communication"]) == stored_spans(
        trace.messages.assign(start_ns=trace.messages.ready_ns), "src_rank")


def test_kineto_has_what_holistic_trace_analysis_needs(job, tmp_path):
    path, trace = job
    folder, kernels = export(path, "kineto", tmp_path / "kineto"), []
    for rank in trace.ranks["rank"]:
        text = (folder / f"rank-{rank}.json").read_text()
        assert re.search(r'"rank":\s+(\d+)', text)[1] == str(rank)
        events = json.loads(text)["traceEvents"]
        steps = [e for e in events if e["name"].startswith("ProfilerStep#")]
        launches = {e["args"]["correlation"]: e for e in events if e.get("cat") == "cuda_runtime"}
        assert [e["name"] for e in steps] == ["ProfilerStep#0", "ProfilerStep#1"]
        for kernel in (e for e in events if e.get("cat") == "kernel"):
            step, launch = steps[kernel["args"]["step"]], launches.pop(kernel["args"]["correlation"])
            assert kernel["args"]["stream"] > 0 and step["ts"] <= launch["ts"] < step["ts"] + step["dur"]
            assert not re.search("Memcpy|Memset|dma|Sync", kernel["name"])
            kernels.append(kernel)
    assert spans_of([e for e in kernels if not e["name"].startswith("nccl")]) == stored_spans(trace.compute, "rank")
    assert spans_of([e for e in kernels if re.match("nccl.*Kernel", e["name"])]) == stored_spans(
        trace.messages, "src_rank")


def test_chakra_replays_to_the_end_in_about_the_traces_time(job, tmp_path):
    path, trace = job
    folder = export(path, "chakra", tmp_path / "chakra")
    groups, members = json.loads((folder / "groups.json").read_text()), trace.members()
    assert groups == {str(number + 1): ranks for number, ranks in members.items()}
    graphs = [read_chakra(folder / f"trace.{rank}.et") for rank in trace.ranks["rank"]]
    codes = {"all_reduce": 0, "all_gather": 2, "broadcast": 5, "all_to_all": 6, "reduce_scatter": 7}
    whole = trace.messages.query("collective_type != 'p2p' and op_id not in @trace.peer_bytes.op_id")
    for rank, nodes in enumerate(graphs):
        compute = trace.compute[trace.compute["rank"] == rank]
        assert [(node.fields["num_ops"], node.fields["tensor_size"]) for node in nodes if node.kind == "calc"] == list(
            zip(compute.flop_count, compute.memory_accessed_bytes))
        assert collections.Counter(
            (node.fields["pg_name"], node.fields["comm_type"], node.fields["comm_size"])
            for node in nodes if node.kind == "collective"
        ) == collections.Counter(
            (str(row.group_id + 1), codes[row.collective_type],
             row.size_bytes // (len(members[row.group_id]) if row.collective_type == "all_gather" else 1))
            for row in whole[whole.src_rank == rank].itertuples())
    assert sum(node.size for nodes in graphs for node in nodes if node.kind == "send") == (
        trace.messages.wire_bytes.sum() - whole.wire_bytes.sum())
    assert replay(graphs, groups) == pytest.approx(trace.point.duration_s * 1e9, rel=0.2)


def test_goal_replays_to_the_end_with_every_byte(job, tmp_path):
    path, trace = job
    graphs = read_goal(export(path, "goal", tmp_path / "t.goal", "--by", "rank").read_text())
    assert [[node.nanos for node in nodes if node.kind == "calc"] for nodes in graphs] == (
        trace.compute.groupby("rank").duration_ns.agg(list).tolist())
    assert [sum(node.size for node in nodes if node.kind == "send") for nodes in graphs] == (
        trace.messages.groupby("src_rank").wire_bytes.sum().tolist())
    # Transfers are free here, so what is left is the compute and the bubbles that the dependencies must bring back.
    busiest = trace.compute.groupby("rank").duration_ns.sum().max()
    assert 1.05 * busiest < replay(graphs, {}) <= trace.point.duration_s * 1e9


def test_goal_keeps_the_traffic_inside_a_node_off_the_network(job, tmp_path):
    path, trace = job
    graphs = read_goal(export(path, "goal", tmp_path / "t.goal").read_text())
    assert len(graphs) == trace.ranks.node.nunique()
    sent, computed = collections.Counter(), collections.Counter()
    for host, nodes in enumerate(graphs):
        for node in nodes:
            if node.kind == "send":
                assert node.peer != host
                sent[8 * host + node.fields["nic"]] += node.size
            elif node.fields["cpu"] % 3 == 0:
                computed[8 * host + node.fields["cpu"] // 3] += node.nanos
    cards = pd.read_csv(export(path, "matrix", tmp_path / "cards.csv", "--by", "card"))
    assert sent == dict(cards.groupby("src").bytes.sum())
    assert computed == dict(trace.compute.groupby("rank").duration_ns.sum())
    # Only the network is free here.
    assert replay(graphs, {}) == pytest.approx(trace.point.duration_s * 1e9, rel=0.2)


def test_a_choice_of_ranks_and_steps(corpus, tmp_path):
    (trace,) = read_traces(corpus, [2])
    choice = ["--trace", 2, "--ranks", "0-1, 4-5", "--steps", "1-"]
    compute = pd.read_csv(export(corpus, "csv", tmp_path / "csv", *choice) / "compute_timeseries.csv")
    chosen = trace.compute.query("rank in (0, 1, 4, 5) and step >= 1")
    assert compute.event_id.tolist() == [f"comp_{row}" for row in chosen.index]
    assert nanos(compute.start_time_ms) == chosen.start_ns.tolist()
    assert "not every rank" in export(corpus, "goal", tmp_path / "t.goal", *choice, "--by", "rank", status=0)
    graphs = read_goal((tmp_path / "t.goal").read_text())
    assert [bool(nodes) for nodes in graphs] == [True, True, False, False, True, True] and replay(graphs, {}) > 0


def test_several_traces_go_in_a_folder(corpus, tmp_path):
    assert sorted(path.name for path in export(corpus, "perfetto", tmp_path / "p", "--where", "pp == 4").iterdir()) == [
        "trace-2.json", "trace-3.json"]
    folder = export(corpus, "kineto", tmp_path / "k", "--ranks", "0-2")
    assert len(list(folder.glob("trace-[0-3]/rank-[0-2].json"))) == 12
    results = pd.read_csv(export(corpus, "csv", tmp_path / "r.csv", "--results", "--traces", "1-2"))
    assert results.trace.tolist() == [1, 2] and results.seed.tolist() == [2, 1]


MAY_BE_EMPTY = ["layer_types", "ffn_types", "recompute_modules", "offload_modules", "pipeline_layout"]


def test_a_sweep_exports_whole_and_its_text_stays_text(tmp_path):
    model = {"name": '=SUM(1,"2")', "family": "gpt", "layers": 8, "hidden": 2048, "heads": 16, "vocab": 32000}
    ranksweep("run", write_spec(tmp_path, model=model, layout="auto"), "--set", "layout.zero=1", "--set", "layout.cp=1",
              "--set", "layout.micro_batch=1", "-o", tmp_path / "s.h5")
    stored = read_results(tmp_path / "s.h5").query("pp > 1").reset_index(drop=True)
    written = pd.read_csv(export(tmp_path / "s.h5", "csv", tmp_path / "s.csv", "--where", "pp > 1"),
                          float_precision="round_trip", converters=dict.fromkeys(MAY_BE_EMPTY, str))
    assert set(written) == set(stored) and len(written) > 100
    assert set(written.model) == {"'" + model["name"]}
    for name in set(stored) - {"model"}:
        np.testing.assert_array_equal(written[name].to_numpy(), np.asarray(stored[name]), name)


@pytest.mark.parametrize("target, options, cause", [
    ("csv", ["--ranks", "16-20"], "selects nothing: trace 0 holds the ranks 0-15"),
    ("goal", ["--steps", "3-"], "holds the steps 0-2"),
    ("chakra", ["--traces", 4], "holds the traces 0-3"),
    ("kineto", ["--where", "tp == 8"], "selects nothing"),
    ("csv", ["--results", "--where", "tp == 8"], "selects nothing"),
    ("perfetto", ["--ranks", "7-3"], "lower number first"),
    ("perfetto", ["--ranks", "1,,x"], "is not a number or a range"),
    ("perfetto", ["--flows"], "only to --to csv"),
    ("goal", ["--by", "leaf"], "only to --to matrix"),
    ("goal", ["--waits"], "only to --to kineto"),
    ("csv", ["--results", "--ranks", 0], "are for events"),
])
def test_a_bad_choice_is_refused_and_leaves_nothing(corpus, tmp_path, target, options, cause):
    assert cause in export(corpus, target, tmp_path / "out", *options, status=2)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("target", FORMATS)
def test_a_failed_export_leaves_nothing(corpus, tmp_path, target):
    def fill_the_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))

    assert "cannot write" in export(corpus, target, tmp_path / "out", "--trace", 0, status=1, preexec_fn=fill_the_disk)
    assert not list(tmp_path.iterdir())


def test_only_force_replaces_and_only_an_earlier_export(corpus, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    export(corpus, "kineto", tmp_path, "--trace", 0, "--ranks", "0-3")
    assert "--force" in export(corpus, "kineto", tmp_path, "--trace", 0, "--ranks", 9, status=2)
    export(corpus, "kineto", tmp_path, "--trace", 0, "--ranks", 9, "--force")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["notes.txt", "rank-9.json"]
    assert "--force" in export(corpus, "goal", tmp_path / "notes.txt", "--trace", 0, status=2)
    assert "is the input" in export(corpus, "goal", corpus, "--trace", 0, "--force", status=2)
    assert (tmp_path / "notes.txt").read_text() == "mine" and report_json("summary", corpus)


@pytest.mark.parametrize("column, value", [
    ("ranks/messages_offset", 10**12), ("ranks/compute_offset", 1), ("messages/group_id", 10**6),
    ("messages/dst_rank", -4), ("groups/rank", 99), ("compute/start_ns", -1),
])
def test_tables_that_disagree_are_reported_as_damage(corpus, tmp_path, column, value):
    damaged = shutil.copy(corpus, tmp_path / "damaged.h5")
    with h5py.File(damaged, "r+") as file:
        file[f"traces/0/{column}"][1] = value
    assert "damaged" in export(damaged, "goal", tmp_path / "out", "--trace", 0, status=2).replace("damaged.h5", "")
    assert [path.name for path in tmp_path.iterdir()] == ["damaged.h5"]


def test_a_file_of_format_version_1_still_opens(tmp_path):
    fixture = ROOT / "tests" / "fixtures" / "trace-v1.h5"
    (trace,), summary = read_traces(fixture), report_json("summary", fixture)
    assert [row["compute_s"] for row in summary["ranks"]] == pytest.approx(
        (trace.compute.groupby("rank").duration_ns.sum() / 1e9).tolist())
    assert summary["slowest_ranks"][0]["rank"] == 1 and not trace.peer_bytes.empty
    for target in FORMATS:
        export(fixture, target, tmp_path / target)
    messages = pd.read_csv(tmp_path / "csv" / "messages_timeseries.csv")
    for name in ["group", "collective_type", "wire_bytes"]:
        assert messages[name].tolist() == trace.messages[name].tolist()
