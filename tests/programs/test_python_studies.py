"""DataAnalyzer and its functions, against pandas, the commands' JSON and the samples' right answers."""
import csv
import io
import sys

import numpy as np
import pandas as pd
import pytest
from harness import call, needs_shared, report_json
from measurements import SAMPLES
from package import WITH_PACKAGE, rs

pytestmark = pytest.mark.filterwarnings("ignore::ranksweep.RanksweepWarning", "ignore:More than 20 figures")
ODD_NAME = "_=$x^$"


def close(value):
    return pytest.approx(value, rel=1e-9, abs=1e-300)


def loaded(*paths, **options):
    analyzer = rs.DataAnalyzer()
    analyzer.load_files(paths, **options)
    return analyzer


@pytest.fixture
def folder(tmp_path):
    random = np.random.default_rng(2)
    means = {"shared/a": 11, "shared/b": 15, "shared/c": 19, "solo/a": 10, "solo/b": 10, "solo/c": 10}
    for name, mean in means.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        rows = {"iter": range(60), "latency_ms": random.normal(mean, 0.3, 60), "host": "n1"}
        pd.DataFrame(rows).to_csv(tmp_path / f"{name}.csv", index=False)
    return tmp_path


def test_data_and_statistics_are_those_of_pandas(folder):
    analyzer = rs.DataAnalyzer()
    analyzer.load_pattern(f"{folder}/**/b.csv", label_extractor=lambda path: path.parent.name)
    assert analyzer.list_datasets() == ["shared", "solo"]
    expected = pd.read_csv(folder / "solo" / "b.csv", float_precision="round_trip")
    pd.testing.assert_frame_equal(analyzer.get_data("solo"), expected, check_exact=True)
    analyzer.add_throughput_column("latency_ms", 8, 128)
    assert analyzer.get_columns("solo") == ["iter", "latency_ms", "host", "throughput"]
    rates = 8 * 128 / (expected.latency_ms / 1000)
    figures = [60, rates.mean(), rates.std(), rates.min(), rates.max(), rates.median(), rates.quantile(0.999)]
    summary = analyzer.compute_statistics("throughput", [50, 99.9], ["solo"])
    assert list(summary) == ["count", "mean", "std", "min", "max", "p50", "p99.9"]
    assert list(summary.loc["solo"]) == close(figures)
    analyzer.data["solo"] = analyzer.data["solo"][10:]
    assert analyzer.compute_statistics()["mean"]["solo"] == close(expected.latency_ms[10:].mean())
    analyzer.clear()
    assert analyzer.list_datasets() == []


def test_no_file_is_lost_or_counted_twice(folder):
    analyzer = loaded(folder / "shared" / "a.csv")
    for path in "solo/a.csv", "shared/a.csv", "solo/a.csv":
        analyzer.load_files(folder / path)
    for _ in range(2):
        analyzer.load_files([folder / "solo" / "b.csv", folder / "solo" / "c.csv"], dataset_name="both")
    assert dict(analyzer.compute_statistics()["count"]) == {"a": 60, "a#2": 60, "both": 120}


def test_studies_give_the_commands_json(folder):
    shared, solo = loaded(folder / "shared"), loaded(folder / "solo")
    inputs, baseline = [folder / "shared"], ["--baseline", folder / "solo"]
    assert rs.compute_fairness_metrics(shared) == report_json("fairness", *inputs)
    assert rs.test_statistical_significance(shared, alpha=0.01) == report_json("significance", *inputs, "--alpha", 0.01)
    found = rs.detect_resource_hogging_normalized(shared, solo)
    assert (found["hogging_models"], found["fair_models"], found["starved_models"]) == (["a"], ["b"], ["c"])
    assert found.items() >= report_json("hogging", *inputs, *baseline).items()
    compared = rs.compare_multi_vs_single_tenant(shared, solo, 8, 128)
    assert compared.items() >= report_json("tenancy", *inputs, *baseline, "--batch", 8, "--seq-len", 128).items()
    totals = rs.compute_total_throughput(shared, "latency_ms", 8, 128, ["a", "c"])
    assert list(totals.total_throughput) == close(list(sum(1024e3 / shared.data[name].latency_ms for name in "ac")))


def test_plots_are_figures_that_hold_the_data_and_keep_names_as_text(folder):
    shared = loaded(folder / "shared")
    shared.data[ODD_NAME] = shared.data.pop("a")
    values = shared.data["b"].latency_ms
    bars = shared.plot_comparison("b")
    assert [bar.get_width() for bar in bars.axes[0].patches] == close(
        [values.mean(), values.median(), values.quantile(0.95), values.quantile(0.99), values.max()])
    histogram = shared.plot_distributions(plot_type="both", bins=12, datasets=["b"]).axes[0]
    assert [bar.get_height() for bar in histogram.patches] == close(list(np.histogram(values, 12, density=True)[0]))
    assert np.trapz(*histogram.lines[0].get_data()[::-1]) == pytest.approx(1, abs=0.01)
    panels = rs.visualize_fairness_and_significance(shared)
    assert len(panels.axes) == 6
    for figure in panels, shared.plot_boxplot(), shared.plot_distributions(plot_type="kde"):
        figure.savefig(picture := io.StringIO(), format="svg")
        assert ODD_NAME in picture.getvalue().replace("\\", "")


def test_a_summary_keeps_names_as_text_and_replaces_no_input(folder):
    analyzer = loaded(folder / "solo" / "a.csv", dataset_name="=1+1")
    analyzer.export_summary("latency_ms", folder / "summary.csv", [50])
    (row,) = csv.DictReader((folder / "summary.csv").open())
    assert (row["dataset"], float(row["p50"])) == ("'=1+1", close(analyzer.data["=1+1"].latency_ms.median()))
    with pytest.raises(rs.InputError, match="holds a dataset"):
        analyzer.export_summary(output_file=folder / "solo" / "a.csv")


def test_mistakes_are_named_and_gaps_are_warned_of(folder):
    shared = loaded(folder / "shared")
    for mistake, words in [(lambda: shared.compute_statistics("latncy_ms"), "latency_ms"),
                           (lambda: shared.compute_statistics("host"), "host"),
                           (lambda: shared.compute_statistics(percentiles=[101]), "101"),
                           (lambda: shared.get_data("d"), "a, b, c"),
                           (lambda: shared.load_files(folder / "absent.csv"), "absent.csv"),
                           (lambda: shared.add_throughput_column(), "batch_size"),
                           (lambda: shared.plot_distributions(plot_type="violin"), "hist, kde or both"),
                           (lambda: shared.plot_distributions(bins=0), "bins"),
                           (lambda: shared.plot_comparison("a", metrics=["mode"]), "mode"),
                           (lambda: rs.test_statistical_significance(shared, alpha=2), "alpha"),
                           (lambda: rs.compute_fairness_metrics(rs.DataAnalyzer()), "no datasets")]:
        with pytest.raises(ValueError, match=words):
            mistake()
    shared.data["a"].loc[3, "latency_ms"] = np.nan
    with pytest.warns(rs.RanksweepWarning, match="1 missing value"):
        assert shared.compute_statistics()["count"]["a"] == 59


def test_a_star_import_gives_the_names_and_pytest_collects_none(tmp_path):
    (tmp_path / "test_mine.py").write_text("""from ranksweep import *
def test_names():
    assert extract_batch_size("gpt2_b8_L128_latencies_ms.csv") == "batch_8" and DataAnalyzer().list_datasets() == []
""")
    done = call(sys.executable, "-m", "pytest", "-p", "no:cacheprovider", env=WITH_PACKAGE, cwd=tmp_path)
    assert "collected 1 item" in done.stdout


@needs_shared
def test_the_multi_tenant_answers_are_reproduced():
    folder = SAMPLES / "multi-tenant"
    tenants, experiments = (pd.read_csv(folder / f"expected_{name}.csv", index_col=0, float_precision="round_trip")
                            for name in ("tenants", "experiments"))
    assert (len(experiments), len(tenants)) == (26, 83)
    solo = loaded(folder / "solo_*" / "*" / "*")
    for name, row in experiments.iterrows():
        shared = rs.DataAnalyzer()
        shared.load_pattern(f"{folder / name}/**/events.jsonl", lambda path: path.parent.name)
        fairness, tests = rs.compute_fairness_metrics(shared), rs.test_statistical_significance(shared)
        totals = rs.compute_total_throughput(shared, "latency_ms", 8, 128)
        found = {**fairness, **totals.attrs, "cv_ddof0": fairness["cv"], "cv_ddof1": fairness["cv_sample"],
                 "summed_tokens_per_s": totals.total_throughput.mean()}
        for test, statistic in {"levene": "levene_median_w", "anova": "anova_f", "kruskal": "kruskal_h"}.items():
            found.update({statistic: tests[test]["statistic"], f"{test}_p": tests[test]["p"]})
        assert {key: found[key] for key in row.index} == close(dict(row)), name

        expected = tenants.loc[[name]].set_index("tenant")
        summary = shared.compute_statistics().rename(columns={"count": "n", "std": "sd_ddof1"})
        hogging = rs.detect_resource_hogging_normalized(shared, solo)
        summary["slowdown"] = pd.DataFrame(hogging["datasets"]).set_index("name").slowdown
        summary["lag1"] = pd.DataFrame(tests["datasets"]).set_index("name").lag1
        keys = ["n", "mean", "sd_ddof1", "p50", "p90", "p95", "p99", "lag1", "slowdown"]
        assert summary.loc[expected.index, keys].to_numpy() == close(expected[keys].to_numpy()), name
        for verdict in "hogging", "starved", "fair":
            assert set(hogging[f"{verdict}_models"]) == set(expected.index[expected["label_at_0.15"] == verdict]), name
