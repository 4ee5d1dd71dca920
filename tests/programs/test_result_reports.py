"""summary, best and the statistics on sweep and trace files, against pandas on what h5py reads."""
import io
import re

import h5py
import pandas as pd
import pytest
from harness import ranksweep, ranksweep_json, report, report_json
from measurements import by_name, write

SWEEP = """
model: [llama-3-8b, llama-3-70b]
cluster:
  pools: [{device: [a100-sxm-80gb, h100-sxm], gpus: [32, 64], price: 2}]
training: {seq_len: 4096, global_batch: 128, tokens: 1e11}
layout: {tp: [1, 2, 8], pp: [1, 2, 4], micro_batch: [1, 2], recompute: auto, zero: [0, 1], dp_overlap: [false, true]}
"""
TRACE = """
model: {family: gpt, layers: 4, hidden: 1024, heads: 8, vocab: 8192}
cluster: 16 x h100-sxm
training: {seq_len: 1024, global_batch: 16}
layout: {tp: 2, pp: 2}
trace: {steps: 2, jitter: 2%, seed: 1}
"""


def frame(path, table):
    with h5py.File(path) as file:
        columns = {}
        for name, dataset in file[table].items():
            labels = h5py.check_enum_dtype(dataset.dtype)
            names = file[dataset.attrs["names"]].asstr()[:] if "names" in dataset.attrs else None
            values = pd.Series(dataset[:])
            if labels:
                values = values.map({number: label for label, number in labels.items()})
            columns[name] = values if names is None else names[values]
        return pd.DataFrame(columns)


def made(folder, command, spec, *settings):
    path = folder / f"{command}{len(list(folder.glob('*.h5')))}.h5"
    ranksweep(command, write(folder / "spec.yaml", spec), "-o", path, *(f"--set={setting}" for setting in settings))
    return path


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    path = made(tmp_path_factory.mktemp("sweep"), "run", SWEEP)
    return path, frame(path, "results")


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    return made(tmp_path_factory.mktemp("trace"), "trace", TRACE)


def best_points(path, *options):
    return [point["point"] for point in report_json("best", path, *options)]


@pytest.mark.parametrize("options, query, by, ascending, top", [
    ([], "fits", ["tokens_per_s"], False, 10),
    (["--by", "step_time_s", "--top", 3, "--where", "model == llama-3-70b and tp >= 8 and recompute != none"],
     "fits and model == 'llama-3-70b' and tp >= 8 and recompute != 'none'", ["step_time_s"], True, 3),
    (["--by", "peak_memory_gib:max", "--include-unfit"], "tp > 0", ["peak_memory_gib"], False, 10),
    (["--by", "gpus", "--top", 50], "fits", ["gpus"], True, 50),
    (["--by", "gpus,cost", "--top", 0], "fits", ["gpus", "cost"], True, 10**9),
])
def test_best_is_the_top_of_a_stable_sort(sweep, options, query, by, ascending, top):
    path, points = sweep
    expected = points.query(query).sort_values([*by, "point"], ascending=[ascending] * len(by) + [True])
    assert best_points(path, *options) == list(expected["point"][:top])


def test_the_best_of_each_group(sweep):
    path, points = sweep
    ranked = points[points.fits].sort_values(["tokens_per_s", "point"], ascending=[False, True])
    assert best_points(path, "--group-by", "model,device") == list(ranked.groupby(["model", "device"]).head(1)["point"])


@pytest.mark.parametrize("options, columns", [
    ([], ["train_days", "cost"]), (["step_time_s,peak_memory_gib,gpus"], ["step_time_s", "peak_memory_gib", "gpus"])])
def test_the_pareto_front_equals_brute_force(sweep, options, columns):
    path, points = sweep
    points = points[points.fits].drop_duplicates(columns)
    scores = points[columns].to_numpy()
    front = points[[(scores <= score).all(axis=1).sum() == 1 for score in scores]].sort_values(columns)
    assert len(front) > 1 and best_points(path, "--pareto", *options) == list(front["point"])


def test_best_prints_every_column_and_arguments_that_give_the_point_back(sweep, tmp_path):
    path, points = sweep
    where = ["--where", "model == llama-3-70b"]
    best = report_json("best", path, *where)[0]
    assert best == {**best, **points[points.point == best["point"]].iloc[0].dropna()} and set(best) == set(points)
    table = pd.read_csv(io.StringIO(report("best", path, *where, "--format", "csv").stdout),
                        float_precision="round_trip")
    assert list(table) == list(best) and table.step_time_s[0] == best["step_time_s"]
    arguments = write(tmp_path / "best.args", report("best", path, *where, "--emit", "megatron").stdout)
    again = ranksweep_json("estimate", "--megatron-args", arguments)
    assert set(best) <= set(again) and again["step_time_s"] == pytest.approx(best["step_time_s"], rel=1e-12)


@pytest.mark.parametrize("options, words", [
    (["--by", "mfuu"], "did you mean 'mfu'"), (["--by", "model"], "holds text"), (["--where", "dtype == bf61"], "bf16"),
    (["--where", "tp > 8"], "passes --where"), (["--where", "not fits"], "fits in memory"),
    (["--pareto", "mfu"], "two or more"),
    (["other.h5"], "reads one file"),
])
def test_best_names_what_is_wrong(sweep, options, words):
    assert words in report("best", sweep[0], *options, status=2).stderr


def test_a_missing_price_is_no_cost_of_zero(tmp_path):
    path = made(tmp_path, "run", TRACE.replace("trace:", "# "))
    assert "needs a price" in report("best", path, "--by", "cost", status=2).stderr


def test_the_summary_of_a_sweep(sweep):
    path, points = sweep
    found = report_json("summary", path, "--where", "gpus == 64")
    points = points[points.gpus == 64]
    assert (found["points"], found["fitting_points"]) == (len(points), points.fits.sum())
    assert found["bottlenecks"] == points.bottleneck.value_counts().to_dict()
    columns = by_name(found, "columns")
    assert (columns["tp"]["values"], columns["mfu"]["max"]) == ([1, 2, 8], points.mfu.max())
    for form in ("table", "csv", "markdown"):
        assert "llama-3-70b" in report("summary", path, "--format", form).stdout


def test_statistics_and_per_core_of_a_sweep(sweep):
    path, points = sweep
    found = by_name(report_json("stats", path, "--column", "mfu", "--group-by", "tp,device", "--where", "fits"))
    medians = points[points.fits].groupby(["tp", "device"]).mfu.median()
    assert {name: one["p50"] for name, one in found.items()} == pytest.approx(
        {f"tp={tp},device={device}": median for (tp, device), median in medians.items()})
    runs = by_name(report_json("per-core", path, "--where", "gpus == 32"), "runs")
    fastest = points.query("fits and gpus == 32 and device == 'h100-sxm'").tokens_per_s.max()
    assert runs["h100-sxm"]["tokens_per_s_per_core"] == pytest.approx(fastest / 32 / 16896) and len(runs) == 2


@pytest.mark.parametrize("group, key", [("rank", "rank"), ("pipeline_stage", "pp"), ("node", "node"),
                                        ("device", "device")])
def test_a_trace_is_grouped_by_its_ranks_columns(trace, group, key):
    events = frame(trace, "traces/0/compute").merge(frame(trace, "traces/0/ranks"), on="rank")
    expected = events[events.phase == "forward"].groupby(key).duration_ns.quantile(0.9)
    found = by_name(report_json("stats", trace, "--group-by", group, "--where", "phase == forward and trace_pp == 2"))
    assert {name: one["p90"] for name, one in found.items()} == pytest.approx(expected.rename(str).to_dict())


def test_messages_dp_groups_and_the_summary_of_a_trace(trace):
    messages = frame(trace, "traces/0/messages")
    waits = (messages.start_ns - messages.ready_ns).groupby(messages.group).mean()
    found = by_name(report_json("stats", trace, "--column", "wait_ns", "--group-by", "group"))
    assert {name: one["mean"] for name, one in found.items()} == pytest.approx(waits.to_dict())
    groups = frame(trace, "traces/0/groups").query("group == 'dp'")
    assert list(by_name(report_json("stats", trace, "--group-by", "dp_group"))) == list(map(str,
                                                                                            groups.group_id.unique()))
    assert by_name(report_json("summary", trace), "tables")["messages"]["rows"] == len(messages)


def test_several_traces_are_kept_apart(tmp_path):
    path = made(tmp_path, "trace", TRACE, "layout.micro_batch=1,2")
    assert list(by_name(report_json("stats", path, "--group-by", "pp")))[1:3] == ["trace=0,pp=1", "trace=1,pp=0"]
    assert list(by_name(report_json("stats", path, "--group-by", "micro_batch"))) == ["1", "2"]
    for choice in (["--trace", 1], ["--where", "micro_batch == 2"]):
        assert list(by_name(report_json("stats", path, "--group-by", "pp", *choice))) == ["0", "1"]


def test_the_summary_of_a_corpus_tells_its_traces_apart_and_owns_to_unwritten_ranks(trace, tmp_path):
    path = made(tmp_path, "trace", TRACE.replace("8192", "8200"), "layout.tp=2,4", "trace.seed=7,8",
                "trace.jitter=2%,20%", "trace.ranks=0,5")
    text = report("summary", path).stdout
    assert "only the written ranks" in text and "only the written ranks" not in report("summary", trace).stdout
    results = frame(path, "results")
    headings, _, *rows = (re.split(" {2,}", line.strip()) for line in text.split("Traces\n")[1].splitlines())
    listed = pd.DataFrame(rows[:len(results)], columns=headings)
    assert results.padded_parameters.nunique() == 2 and "padded_parameters" not in headings
    assert listed.seed.astype(int).tolist() == results.seed.tolist()
    assert listed.jitter.astype(float).tolist() == results.jitter.tolist()
    for heading, key in (("traced step", "traced_step_time_s"), ("estimated step", "step_time_s")):
        shown = listed[heading].str.removesuffix(" ms").astype(float) / 1000
        assert shown.tolist() == pytest.approx(results[key].tolist(), rel=0.005)


def test_an_injected_straggler_is_starved(trace, tmp_path):
    slow = made(tmp_path, "trace", TRACE.replace("seed: 1", "seed: 2, stragglers: [{rank: 11, slowdown: 1.3}]"))
    found = by_name(report_json("hogging", slow, "--group-by", "rank", "--baseline", trace))
    assert {name: one["verdict"] for name, one in found.items() if one["verdict"] != "fair"} == {"11": "starved"}
    assert found["11"]["slowdown"] == pytest.approx(0.3, abs=0.03)
