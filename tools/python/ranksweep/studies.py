"""Tenants that share a GPU: their throughput, fairness and hogging. The figures are those of `ranksweep-report`."""
import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import pandas as pd

from ranksweep import _core, _plots
from ranksweep._frames import doubles, narrowed
from ranksweep.analyzer import DataAnalyzer, Names

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def _matches(baselines: Mapping[str, str] | None) -> list[str]:
    return [f"{tenant}={baseline}" for tenant, baseline in (baselines or {}).items()]


def compute_total_throughput(analyzer: DataAnalyzer, latency_column: str = "latency_ms",
                             batch_size: float | None = None, seq_len: float | None = None,
                             datasets: Names = None) -> pd.DataFrame:
    """The tenants' tokens a second, summed over the rows with one `iter`. Its `attrs` are the JSON of `tenancy`.

    >>> totals = compute_total_throughput(shared, batch_size=8, seq_len=128)
    >>> totals.columns.tolist(), totals.attrs["tenants"]
    (['iter', 'total_throughput'], 2)
    """
    tenants = analyzer._timed_frames(latency_column, batch_size, seq_len, datasets)
    report, iterations, totals = _core.tenancy(list(tenants.values()), [], [])
    table = pd.DataFrame({"iter": narrowed(doubles(iterations)), "total_throughput": doubles(totals)})
    table.attrs = json.loads(report)
    return table


def compare_multi_vs_single_tenant(multi_tenant_analyzer: DataAnalyzer, single_tenant_analyzer: DataAnalyzer,
                                   batch_size: float | None = None, seq_len: float | None = None,
                                   latency_column: str = "latency_ms", *,
                                   baselines: Mapping[str, str] | None = None) -> dict[str, Any]:
    """The JSON of `tenancy`, with `multi_tenant_mean`, `single_tenant_mean` and a `figure` of both.

    `baselines` maps a tenant to its solo dataset, where names and models do not settle it.

    >>> found = compare_multi_vs_single_tenant(shared, solo, 8, 128)
    >>> round(found["improvement_pct"] - 100 * (found["multi_tenant_mean"] / found["single_tenant_mean"] - 1), 9)
    0.0
    """
    tenants, solo = (analyzer._timed_frames(latency_column, batch_size, seq_len)
                     for analyzer in (multi_tenant_analyzer, single_tenant_analyzer))
    text, _, totals = _core.tenancy(list(tenants.values()), list(solo.values()), _matches(baselines))
    report = json.loads(text)
    used = dict.fromkeys(tenant["baseline"] for tenant in report["datasets"])
    rates = {"shared, in total": doubles(totals)} | {f"{name}, solo": doubles(solo[name].throughput()) for name in used}
    means = {"shared, summed by iteration": report["summed_tokens_per_s"], "solo": report["solo_tokens_per_s"],
             "shared, over the wall time": report["wall_tokens_per_s"], "alone in turn": report["in_turn_tokens_per_s"]}
    figure, (left, right) = _plots.panels(1, 2, (12, 4.5))
    _plots.distributions(left, rates, "tokens/s", "hist", 40)
    _plots.bars(right, means, "mean tokens/s", f"{report['wall_improvement_pct']:+.1f}% over the wall time, "
                f"{report['improvement_pct']:+.1f}% summed")
    return {"multi_tenant_mean": report["summed_tokens_per_s"], "single_tenant_mean": report["solo_tokens_per_s"],
            **report, "figure": figure}


def compute_fairness_metrics(analyzer: DataAnalyzer, column: str = "latency_ms",
                             datasets: Names = None) -> dict[str, Any]:
    """The JSON of `fairness`: `cv`, `rating`, `gini`, `jain`, `max_min_ratio` and more.

    >>> compute_fairness_metrics(shared)["rating"]
    'poor'
    """
    return dict(json.loads(_core.fairness(list(analyzer._frames(datasets).values()), column)))


def test_statistical_significance(analyzer: DataAnalyzer, column: str = "latency_ms", datasets: Names = None,
                                  alpha: float = 0.05) -> dict[str, Any]:
    """The JSON of `significance`: `significant`, `levene`, `anova`, `welch_anova`, `kruskal`, `pairs` and more.

    >>> test_statistical_significance(shared, alpha=0.01)["significant"]
    True
    """
    return dict(json.loads(_core.significance(list(analyzer._frames(datasets).values()), column, alpha)))


# So that pytest does not collect it.
setattr(test_statistical_significance, "__test__", False)


def visualize_fairness_and_significance(analyzer: DataAnalyzer, column: str = "latency_ms", datasets: Names = None,
                                        fairness_metrics: Mapping[str, Any] | None = None,
                                        sig_results: Mapping[str, Any] | None = None,
                                        figsize: tuple[float, float] = (16, 10)) -> "Figure":
    """Six panels: means, boxes, distributions, deviations, the pairs' effect sizes, and the verdicts.

    >>> len(visualize_fairness_and_significance(shared).axes)
    6
    """
    values = analyzer._values(column, datasets)
    fairness = fairness_metrics or compute_fairness_metrics(analyzer, column, list(values))
    tests = sig_results or test_statistical_significance(analyzer, column, list(values))
    figure, axes = _plots.panels(2, 3, figsize)
    _plots.bars(axes[0], {each["name"]: each["mean"] for each in tests["datasets"]}, column,
                "Mean and standard deviation", [each["std"] or 0 for each in tests["datasets"]])
    _plots.boxes(axes[1], values, column)
    _plots.distributions(axes[2], values, column, "hist", 40)
    _plots.bars(axes[3], {each["name"]: 100 * (each["deviation"] or 0) for each in fairness["datasets"]}, "%",
                "Deviation from the mean of the means")
    _plots.pair_effects(axes[4], tests)
    _plots.verdicts(axes[5], fairness, tests)
    return figure


def detect_resource_hogging_normalized(analyzer: DataAnalyzer, baseline_analyzer: DataAnalyzer,
                                       column: str = "latency_ms", hogging_threshold: float = 0.15, *,
                                       baselines: Mapping[str, str] | None = None) -> dict[str, Any]:
    """The JSON of `hogging`, with `hogging_models`, `starved_models`, `fair_models` and a `figure`.

    The three lists go by the familiar absolute threshold. Each of `datasets` also has the sounder `final_verdict`.

    >>> found = detect_resource_hogging_normalized(shared, solo)
    >>> found["hogging_models"], found["starved_models"]
    (['gpt2_1'], ['gpt2_2'])
    """
    tenants, solo = (list(each._frames().values()) for each in (analyzer, baseline_analyzer))
    report = json.loads(_core.hogging(tenants, solo, column, _matches(baselines), hogging_threshold))
    lists = {f"{verdict}_models": [each["name"] for each in report["datasets"] if each["verdict"] == verdict]
             for verdict in ("hogging", "starved", "fair")}
    figure, (axes,) = _plots.panels(1, 1, (9, 2 + 0.6 * len(tenants)))
    _plots.solo_and_shared(axes, report)
    return {**lists, **report, "figure": figure}
