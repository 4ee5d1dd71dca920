"""Many traces in one file, their spread over ranks, and what `ranksweep trace` refuses."""
import resource

import h5py
import numpy as np
import pytest

from harness import ROOT, ranksweep, ranksweep_json, report, report_json
from traces import EXPERTS, make_file, read_results, read_traces, write_spec

# Small traces that share blocks, and large ones that are cut in the middle of ranks and steps.
MIXED_SIZES = {
    "model": EXPERTS, "cluster": "8 x h100-sxm", "training": {"seq_len": 1024, "global_batch": 32},
    "layout": {"tp": [1, 2], "pp": 2, "ep": 2, "sequence_parallel": True, "zero": 1, "dp_overlap": True},
    "trace": {"steps": [1, 2, 100], "jitter": "3%", "seed": 7, "expert_skew": 0.4,
              "stragglers": [{"rank": 3, "slowdown": 1.2}]},
}


def assert_same_values(one, other):
    with h5py.File(one) as first, h5py.File(other) as second:
        names = []
        first.visititems(lambda name, item: names.append(name) if isinstance(item, h5py.Dataset) else None)
        assert len(names) > 400
        for name in names:
            np.testing.assert_array_equal(first[name][()], second[name][()], name)


@pytest.fixture(scope="module", name="corpus")
def corpus_file(tmp_path_factory):
    return make_file(tmp_path_factory.mktemp("corpus"), **MIXED_SIZES)


@pytest.mark.parametrize("ranks", [1, 2, 3])
def test_values_are_the_same_on_any_number_of_ranks(corpus, tmp_path, ranks):
    ranksweep("trace", corpus.with_suffix(".yaml"), "-o", tmp_path / "out.h5", ranks=ranks)
    assert_same_values(corpus, tmp_path / "out.h5")


def test_a_run_resumes_from_some_of_its_blocks(corpus, tmp_path):
    command = ["trace", corpus.with_suffix(".yaml"), "-o", tmp_path / "out.h5"]
    ranksweep(*command, "--task", "1/3")
    assert not (tmp_path / "out.h5").exists()
    assert "seed" in ranksweep(*command, "--set", "trace.seed=8", status=2).stderr
    ranksweep(*command, "--threads", 3)
    assert_same_values(corpus, tmp_path / "out.h5")


def test_blocks_join_into_the_same_steps_as_one_block_gives(corpus):
    short, long = read_traces(corpus, [4, 5])
    assert len(long.compute) > 65536 and len(long.messages) > 3 * 65536
    for name in ["compute", "messages"]:
        assert getattr(long, name).query("step < 2").reset_index(drop=True).equals(getattr(short, name))
    early_peers = long.peer_bytes[long.peer_bytes.op_id.isin(short.messages.op_id)]
    assert early_peers.reset_index(drop=True).equals(short.peer_bytes)
    assert (long.messages.groupby("step").size() == len(short.messages) / 2).all()


def test_the_dry_run_foretells_events_and_bytes(corpus):
    plan, results = ranksweep_json("trace", corpus.with_suffix(".yaml"), "--dry-run"), read_results(corpus)
    assert plan["traces"] == len(results) == 6 and plan["blocks"] > 4
    assert plan["events"] == results.compute_events.sum() + results.message_events.sum()
    assert plan["estimated_bytes"] == pytest.approx(corpus.stat().st_size, rel=0.3)


def test_the_results_index_the_traces_of_the_example(tmp_path):
    ranksweep("trace", ROOT / "sweeps/corpus.yaml", "--global-batch", 16, "-o", tmp_path / "corpus.h5")
    results = read_results(tmp_path / "corpus.h5")
    assert list(results.trace) == list(range(len(results)))
    assert len(results) == results.point.nunique() * results.seed.nunique() > 8
    assert not results.duplicated(["point", "seed"]).any()
    for trace in read_traces(tmp_path / "corpus.h5", [0, len(results) - 1]):
        assert (len(trace.compute), len(trace.messages)) == (trace.point.compute_events, trace.point.message_events)
        assert (trace.ranks.tp.nunique(), trace.ranks.pp.nunique()) == (trace.point.tp, trace.point.pp)


def test_written_ranks_have_the_events_that_they_have_in_the_whole_job(tmp_path):
    variation = {"jitter": "5%", "steps": 2, "stragglers": [{"rank": 9, "slowdown": 2}]}
    (whole,) = read_traces(make_file(tmp_path, "whole", trace=variation))
    (part,) = read_traces(make_file(tmp_path, "part", trace={**variation, "ranks": ["2-3", 12]}))
    assert part.compute.equals(whole.compute.query("rank in (2, 3, 12)").reset_index(drop=True))
    assert part.messages.equals(whole.messages.query("src_rank in (2, 3, 12)").reset_index(drop=True))
    assert len(part.ranks) == 16 and part.point.ranks_written == 3 and part.point.duration_s == whole.point.duration_s
    assert [row["rank"] for row in report_json("summary", tmp_path / "part.h5")["ranks"]] == [2, 3, 12]


def test_one_gpu_has_no_messages(tmp_path):
    path = make_file(tmp_path, cluster="1 x h100-sxm", layout={})
    (trace,) = read_traces(path)
    assert trace.messages.empty and trace.groups.empty
    assert trace.compute.duration_ns.sum() == pytest.approx(trace.point.step_time_s * 1e9, rel=1e-4)
    assert report_json("summary", path)["mean_exposed_communication_s"] == 0
    for target in ["csv", "chakra", "kineto", "perfetto", "goal"]:
        assert report_json("export", path, "--to", target, "-o", tmp_path / target)[0]["records"] == len(trace.compute)


def test_from_and_keep_best_trace_the_best_points(tmp_path):
    layout = {"tp": "auto", "pp": "auto", "recompute": "auto"}
    spec, sweep = write_spec(tmp_path, layout=layout), tmp_path / "sweep.h5"
    ranksweep("run", spec, "-o", sweep)
    query = ["--top", 3, "--where", "pp > 1"]
    ranksweep("trace", "--from", sweep, *query, "--set", "trace.steps=2", "-o", tmp_path / "from.h5")
    traced, best = read_results(tmp_path / "from.h5"), report_json("best", sweep, *query)
    for key in ["point", "tp", "pp", "recompute", "step_time_s"]:
        assert list(traced[key]) == [point[key] for point in best]
    assert set(traced.steps) == {2}

    kept = read_results(make_file(tmp_path, "kept", layout=layout, keep={"best": 2}))
    assert list(kept.point) == [point["point"] for point in report_json("best", sweep, "--top", 2)]
    changed = ranksweep("trace", "--from", sweep, "--seq-len", 512, "--dry-run", status=2)
    assert "keep only the `trace` keys" in changed.stderr
    assert "holds a sweep" in report("export", sweep, "--to", "goal", "-o", tmp_path / "x", status=2).stderr


@pytest.mark.parametrize("options, cause", [
    (["--set", "trace.stragglers=[{rank: 16, slowdown: 2}]"], "rank 16 is outside the job"),
    (["--set", "trace.slow_links=[{node: 2, slowdown: 2}]"], "has the nodes 0 to 1"),
    (["--set", "trace.slow_links=[{rank: 99, slowdown: 2}]"], "trace.slow_links: rank 99"),
    (["--set", "trace.ranks=8-16"], "trace.ranks: rank 16"),
    (["--set", "trace.max_events=1000"], "over the limit of 1,000"),
    (["--set", "trace.steps=1000000", "--global-batch", 64], "over the limit of 10,000,000,000"),
    (["--set", "trace.steps=1000000", "--global-batch", 16384], "days that a trace can hold"),
    (["--set", "trace.seed={from: 1, to: 50000}", "--global-batch", "{from: 2, to: 80, step: 2}"], "2000000 traces"),
    (["--global-batch", 1_048_576, "--set", "model.layers=64"], "too many to trace"),
    (["--set", "layout.tp=3"], "tp"),
    (["--top", 3], "need --from"),
])
def test_bad_input_is_refused_with_its_cause(tmp_path, options, cause):
    done = ranksweep("trace", write_spec(tmp_path), *options, "-o", tmp_path / "out.h5", status=2)
    assert cause in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["spec.yaml"]


def test_a_corpus_that_the_disk_cannot_hold_does_not_start(tmp_path):
    # Tens of terabytes. The file-size limit keeps the test harmless if the refusal were ever lost.
    huge = ["--set", "trace={steps: 1000000, max_events: 1e17, seed: {from: 1, to: 5}}", "--cluster", "1024 x h100-sxm",
            "--global-batch", 4096]
    done = ranksweep("trace", write_spec(tmp_path), *huge, "-o", tmp_path / "out.h5", status=1, timeout=20,
                     preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20)))
    assert "free" in done.stderr and not (tmp_path / "out.h5").exists()
