"""What the HTML report embeds, against h5py and SciPy. These need no browser."""
import itertools
import json
import re

import h5py
import numpy as np
import pandas as pd
import pytest
from browser import HOSTILE
from harness import ROOT, ranksweep, report
from page_inputs import TRACE, html, write_series, write_sweep
from scipy import stats


def views_of(page):
    text = page.read_text()
    assert HOSTILE not in text
    return json.loads(re.search(r'<script type="application/json" id="data">(.*?)</script>', text)[1])["views"]


def held_points(page):
    (view,) = views_of(page)
    return view, next(column["values"] for column in view["columns"] if column["name"] == "point")


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    file = write_sweep(tmp_path_factory.mktemp("sweep"))
    with h5py.File(file) as stored:
        return file, pd.DataFrame({name: column[:] for name, column in stored["results"].items()})


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    file = tmp_path_factory.mktemp("trace") / "trace.h5"
    ranksweep("trace", *TRACE, "-o", file)
    with h5py.File(file) as stored:
        tables = [{name: column[:] for name, column in stored[f"traces/0/{table}"].items()}
                  for table in ("compute", "messages")]
    return file, *map(pd.DataFrame, tables)


def test_a_reduced_sweep_keeps_the_best_the_fronts_and_every_cell_of_a_map(sweep, tmp_path):
    file, results = sweep
    view, held = held_points(html(tmp_path, file, "--max-points", 150))
    assert len(results) == view["points"] > 600 and 140 <= len(set(held)) == len(held) <= 150
    assert f"{len(held)} of the {len(results)} points" in view["reduction"]
    fitting = results[results.fits == 1].sort_values(["tokens_per_s", "point"], ascending=[False, True])
    assert held[0] == fitting.point.iloc[0] and view["fitting"] == len(fitting)
    for against in ("peak_memory_gib", "cost_per_billion_tokens"):
        ordered = fitting.sort_values(["tokens_per_s", against], ascending=[False, True], kind="stable")
        front = ordered[ordered[against] < ordered[against].cummin().shift(fill_value=np.inf)]
        assert set(front.point) <= set(held)
    axes = ["setting", "model", "device", "gpus", "tp", "pp", "dp", "micro_batch", "recompute", "zero"]
    for pair in [["setting"], *itertools.combinations(axes[1:], 2)]:
        assert set(fitting.drop_duplicates(list(pair)).point) <= set(held), pair


@pytest.mark.parametrize("most", [1, 7])
def test_the_limit_on_points_holds_however_low(sweep, tmp_path, most):
    _, held = held_points(html(tmp_path, sweep[0], "--max-points", most))
    assert len(held) == most


def test_where_chooses_the_points_of_a_sweep(sweep, tmp_path):
    file, results = sweep
    view, held = held_points(html(tmp_path, file, "--where", "tp == 2"))
    assert sorted(held) == list(results[results.tp == 2].point) and view["reduction"] == ""


def test_a_timeline_holds_every_event_or_a_true_outline(trace, tmp_path):
    file, compute, messages = trace
    (view,) = views_of(html(tmp_path, file, "--ranks", "5"))
    rows = view["timeline"]["rows"]
    assert [row["rank"] for row in rows if "lanes" in row] == [5] and len(rows) == 8
    work, talk = np.reshape(rows[5]["lanes"][0], (-1, 5)), np.reshape(rows[5]["lanes"][1], (-1, 6))
    for events, stored in [(work, compute[compute["rank"] == 5]), (talk, messages[messages.src_rank == 5])]:
        assert list(events[:, 1].cumsum()) == list(stored.start_ns) and list(events[:, 2]) == list(stored.duration_ns)
    tenths = (np.frombuffer(rows[2]["outline"][0].encode(), np.uint8) - ord("?")) // 4
    busy = compute[compute["rank"] == 2].duration_ns.sum() / rows[2]["end_ns"]
    assert tenths.mean() / 10 == pytest.approx(busy, abs=0.005)
    assert sum(view["traffic"]["cells"][2::3]) == pytest.approx(messages.wire_bytes.sum(), rel=1e-5)


def test_distributions_agree_with_numpy_and_scipy(tmp_path):
    values = np.random.default_rng(3).lognormal(2, 0.3, 400)
    file = write_series(tmp_path / "one.csv", [("a", value) for value in values])
    (view,) = views_of(html(tmp_path, file, "--bins", 12))
    (dataset,) = view["metrics"][0]["datasets"]
    assert dataset["histogram"]["counts"] == list(np.histogram(values, 12)[0])
    first, _, third = quartiles = np.percentile(values, [25, 50, 75])
    assert dataset["quartiles"] == pytest.approx(quartiles)
    inside = values[(values >= first - 1.5 * (third - first)) & (values <= third + 1.5 * (third - first))]
    assert dataset["whiskers"] == [inside.min(), inside.max()]
    assert dataset["outlier_count"] == len(values) - len(inside) > 0
    density = dataset["density"]
    expected = stats.gaussian_kde(values)(np.linspace(density["low"], density["high"], len(density["curve"])))
    assert density["curve"] == pytest.approx(expected, abs=1e-3 * expected.max())


def test_a_long_logs_steps_keep_their_numbers_and_their_spike(tmp_path):
    times = {step: 9000 if step == 4321 else 1000 + step % 7 for step in range(71, 6000)}
    (tmp_path / "train.log").write_text("".join(
        f" iteration {step}/ 9000 | elapsed time per iteration (ms): {time} |\n" for step, time in times.items()))
    (line,) = views_of(html(tmp_path, tmp_path / "train.log"))[0]["steps"]
    drawn = dict(zip(line["steps"][::2], line["steps"][1::2]))
    assert drawn == pytest.approx({step: times[step] / 1000 for step in drawn})
    assert {71, 4321} <= set(drawn) and len(drawn) <= 1001


def test_one_far_value_does_not_squeeze_a_histogram(tmp_path):
    values = [*np.linspace(10, 11, 500), 900]
    (view,) = views_of(html(tmp_path, write_series(tmp_path / "one.csv", [("a", value) for value in values])))
    histogram = view["metrics"][0]["datasets"][0]["histogram"]
    assert histogram["has_tails"] and histogram["high"] < 11 and sum(histogram["counts"]) == 501


@pytest.mark.parametrize("count", [60, 60_000])
def test_of_many_datasets_the_charts_keep_the_extremes_and_the_tests_count_all(tmp_path, count):
    noise = np.random.default_rng(5).normal(0, 1, 8)
    rows = [(f"t{number:05}", 50 + number + each) for number in range(count) for each in noise]
    fairness, _ = views_of(html(tmp_path, write_series(tmp_path / "many.csv", rows), "--group-by", "tenant"))
    names = [dataset["name"] for dataset in fairness["metric"]["datasets"]]
    assert names == [f"tenant t{number:05}" for number in [*range(20), *range(count - 20, count)]]
    pair = next(pair for pair in fairness["pairs"] if (pair["a"], pair["b"]) == (0, 19))
    expected = stats.ttest_ind(noise, noise + 19).pvalue * count * (count - 1) / 2
    assert pair["p_adjusted"] == pytest.approx(expected, abs=0, rel=1e-6)
    assert ("only the charted pairs" in fairness["reduction"]) == (count > 2000)


def test_columns_of_a_result_file_become_metrics(sweep, tmp_path):
    (view,) = views_of(html(tmp_path, sweep[0], "--column", "mfu,step_time_s"))
    assert [metric["datasets"][0]["mean"] for metric in view["metrics"]] == pytest.approx(
        [sweep[1].mfu.mean(), sweep[1].step_time_s.mean()])


def test_a_validation_is_known_after_a_spreadsheet_has_saved_it(tmp_path):
    (tmp_path / "saved.csv").write_text("ID;Predicted step time s;Measured step time s;Step time error\r\n"
                                        "first;1,25;1,0;0,25\r\n", encoding="utf-16")
    (run,) = views_of(html(tmp_path, tmp_path / "saved.csv"))[0]["runs"]
    assert (run["id"], run["predicted_step_time_s"], run["step_time_error"]) == ("first", 1.25, 0.25)


def test_bad_input_is_refused_and_nothing_is_lost(sweep, trace, tmp_path):
    page = html(tmp_path, sweep[0], "--max-points", 1)
    before = page.read_bytes(), sweep[0].read_bytes()
    (tmp_path / "torn.json").write_text('{"runs": [{"predicted_step_time_s": 1')
    for arguments, words in [
        ([sweep[0], "-o", page], "--force"),
        ([sweep[0], "-o", sweep[0], "--force"], "never replaces"),
        ([tmp_path / "absent.h5", "-o", page, "--force"], "absent.h5"),
        ([tmp_path / "torn.json", "-o", page, "--force"], "torn.json"),
        ([sweep[0], "--where", "tq == 2", "-o", page, "--force"], "'tp'"),
        ([trace[0], "--ranks", "8", "-o", page, "--force"], "no rank '8'"),
        ([trace[0], "--where", "rank == 1", "-o", page, "--force"], "--column"),
        ([sweep[0], "--bins", 5000, "-o", page, "--force"], "1 to 1000"),
    ]:
        assert words in report("html", *arguments, status=2).stderr
    assert (page.read_bytes(), sweep[0].read_bytes()) == before


@pytest.mark.parametrize("command, spec", [("run", "bench-sweep.yaml"), ("trace", "bench-trace.yaml")])
def test_the_benchmarks_reports_stay_under_8_mb(tmp_path, command, spec):
    file = tmp_path / "large.h5"
    ranksweep(command, ROOT / "sweeps" / spec, "-o", file)
    size = html(tmp_path, file).stat().st_size
    file.unlink()
    assert size < 8_000_000
