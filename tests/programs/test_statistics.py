"""stats, fairness and significance against SciPy, NIST's certified values and the samples' right answers."""
import csv
import itertools
import math
from decimal import Decimal

import numpy as np
import pytest
from harness import needs_shared, report, report_json
from measurements import SAMPLES, by_name, write_groups
from scipy import stats


def close(value):
    return pytest.approx(value, rel=1e-9, abs=1e-300)


def rows_of(path):
    with open(path) as file:
        return list(csv.DictReader(file))


def welch_anova(groups):
    """Welch (1951)."""
    count, sizes = len(groups), np.array([len(group) for group in groups])
    means = np.array([group.mean() for group in groups])
    weights = sizes / np.array([group.var(ddof=1) for group in groups])
    doubt = ((1 - weights / weights.sum()) ** 2 / (sizes - 1)).sum()
    between = (weights * (means - np.average(means, weights=weights)) ** 2).sum() / (count - 1)
    statistic = between / (1 + 2 * (count - 2) / (count**2 - 1) * doubt)
    return statistic, stats.f.sf(statistic, count - 1, (count**2 - 1) / (3 * doubt))


def seeded_groups(seed):
    """Unequal sizes; ties in odd seeds; unequal variances in some; and gaps from none to enormous."""
    random = np.random.default_rng(seed)
    gap = [0, 0.3, 3][seed % 3]
    groups = {}
    for index in range(random.integers(2, 6)):
        spread = 1 + index if seed % 4 < 2 else 1
        values = random.normal(50 + gap * index, spread, random.integers(5, 3000 if seed == 0 else 150))
        groups[f"g{index}"] = values.round() if seed % 2 else values
    return groups


@pytest.mark.parametrize("seed", range(24))
def test_seeded_cases_agree_with_scipy(tmp_path, seed):
    groups = seeded_groups(seed)
    arguments = [write_groups(tmp_path / "g.csv", groups), "--group-by", "group"]
    for name, found in by_name(report_json("stats", *arguments, "--percentiles", "0.1,99.9")).items():
        values = groups[name]
        expected = {"count": len(values), "mean": values.mean(), "std": values.std(ddof=1), "min": values.min(),
                    "max": values.max(), **{f"p{p}": np.percentile(values, p) for p in (0.1, 50, 90, 95, 99, 99.9)}}
        assert {key: found[key] for key in expected} == close(expected)
        assert sum(found["histogram"]) == len(values)

    alpha = 0.01 if seed % 5 == 0 else 0.05
    found = report_json("significance", *arguments, "--alpha", alpha)
    lists = list(groups.values())
    levene = stats.levene(*lists, center="median")
    for key, (statistic, p) in {"levene": levene, "anova": stats.f_oneway(*lists), "kruskal": stats.kruskal(*lists),
                                "welch_anova": welch_anova(lists)}.items():
        assert (found[key]["statistic"], found[key]["p"]) == close((statistic, p)), key
    assert found["overall_test"] == ("anova" if levene.pvalue > alpha else "kruskal")
    assert [(pair["a"], pair["b"]) for pair in found["pairs"]] == list(itertools.combinations(groups, 2))
    for pair in found["pairs"]:
        a, b = groups[pair["a"]], groups[pair["b"]]
        p = stats.ttest_ind(a, b, equal_var=levene.pvalue > alpha).pvalue
        adjusted = min(1, p * len(found["pairs"]))
        effect = (a.mean() - b.mean()) / math.sqrt((a.var() + b.var()) / 2)
        assert (pair["p"], pair["p_adjusted"], pair["cohens_d"]) == close((p, adjusted, effect))
        assert pair["significant"] == (adjusted < alpha)


def test_the_seeded_cases_reach_tiny_p_values_and_both_kinds_of_t_test():
    cases = [list(seeded_groups(seed).values()) for seed in range(24)]
    assert 0 < min(stats.f_oneway(*case).pvalue for case in cases) < 1e-100
    assert {stats.levene(*case).pvalue > 0.05 for case in cases} == {True, False}


def test_means_that_share_twelve_digits_keep_their_f(tmp_path):
    groups = {"a": [1e12 + 1, 1e12 + 2, 1e12 + 4], "b": [1e12 + 3, 1e12 + 5, 1e12 + 6]}
    found = report_json("significance", write_groups(tmp_path / "g.csv", groups), "--group-by", "group")
    assert found["anova"]["statistic"] == pytest.approx((49 / 6) / (28 / 3 / 4), rel=1e-14)


@pytest.mark.parametrize("groups, words", [
    ({"a": [1, 2, 3]}, "only one dataset"),
    ({"a": [1], "b": [2]}, "only one value"),
    ({"a": [5, 5, 5], "b": [5, 5, 5]}, "all the values are equal"),
    ({"a": [5, 5, 5], "b": [6, 6, 6]}, "do not vary"),
    ({"a": [5], "b": [6, 7, 9]}, "only one value"),
    ({"a": [0, 0], "b": [-1e308, 1e308, 1]}, "too large"),
])
def test_what_cannot_be_computed_is_explained(tmp_path, groups, words):
    arguments = [write_groups(tmp_path / "g.csv", groups), "--group-by", "group"]
    assert words in report("significance", *arguments).stdout
    for command, form in itertools.product(["stats", "fairness", "significance"], ["table", "json", "csv", "markdown"]):
        tokens = report(command, *arguments, "--format", form).stdout.lower().replace(",", " ").split()
        assert not {"nan", "-nan", "nan%", "inf", "-inf"} & set(tokens)


def test_fairness_explains_one_group_and_a_zero_mean(tmp_path):
    one = report_json("fairness", write_groups(tmp_path / "one.csv", {"a": [1, 2]}), "--group-by", "group")
    assert one["cv"] is None and "only one" in one["explanation"]
    zero = report_json("fairness", write_groups(tmp_path / "zero.csv", {"a": [0], "b": [2]}), "--group-by", "group")
    assert (zero["cv"], zero["jain"], zero["max_min_ratio"]) == (1, 0.5, None) and "zero" in zero["explanation"]


def test_a_thousand_groups_show_the_worst(tmp_path):
    random = np.random.default_rng(0)
    groups = {rank: random.normal(130 if rank == 717 else 100, 1, 12) for rank in range(1000)}
    arguments = [write_groups(tmp_path / "g.csv", groups), "--group-by", "group"]
    for command in ("stats", "fairness", "significance"):
        lines = report(command, *arguments).stdout.splitlines()
        assert len(lines) < 45 and "717" in lines[-21].split()[:2], command
    found = report_json("significance", *arguments)
    assert (found["pair_count"], len(found["pairs"])) == (499_500, 1000)
    assert sum("717" in (pair["a"], pair["b"]) and pair["significant"] for pair in found["pairs"]) == 999


def test_autocorrelation_is_warned_of_unless_the_rows_are_sorted(tmp_path):
    wave = 10 + np.sin(np.arange(100) / 10)
    done = report("significance", write_groups(tmp_path / "g.csv", {"a": wave, "b": sorted(wave)}), "--group-by",
                  "group")
    assert "group a (0.99; effective sample size 1 of 100)" in done.stderr and "group b" not in done.stderr


@needs_shared
def test_the_multi_tenant_answers_are_reproduced():
    folder = SAMPLES / "multi-tenant"
    tenants = rows_of(folder / "expected_tenants.csv")
    experiments = rows_of(folder / "expected_experiments.csv")
    assert (len(experiments), len(tenants)) == (26, 83)
    for row in experiments:
        path = folder / row.pop("experiment")
        fairness, tests, tenancy = (report_json(command, path) for command in ("fairness", "significance", "tenancy"))
        found = {**fairness, **tenancy, "cv_ddof0": fairness["cv"], "cv_ddof1": fairness["cv_sample"]}
        for test, statistic in {"levene": "levene_median_w", "anova": "anova_f", "kruskal": "kruskal_h"}.items():
            found.update({statistic: tests[test]["statistic"], f"{test}_p": tests[test]["p"]})
        assert {key: found[key] for key in row} == close({key: float(text) for key, text in row.items()}), path.name

        summaries = by_name(report_json("stats", path))
        verdicts = by_name(report_json("hogging", path, "--baseline", folder / "solo_*"))
        models = by_name(report_json("summary", path))
        for tenant in (tenant for tenant in tenants if tenant["experiment"] == path.name):
            found = {**summaries[tenant["tenant"]], **verdicts[tenant["tenant"]]}
            found.update(n=found["count"], sd_ddof1=found["std"])
            keys = ["n", "mean", "sd_ddof1", "p50", "p90", "p95", "p99", "lag1", "slowdown"]
            assert [found[key] for key in keys] == close([float(tenant[key]) for key in keys]), tenant
            assert (found["verdict"], models[tenant["tenant"]]["model"]) == (tenant["label_at_0.15"], tenant["model"])


def correct_digits(value, certified):
    error = abs(Decimal(float(value)) / Decimal(certified) - 1)
    return min(15, -math.log10(error)) if error else 15


@needs_shared
def test_the_nist_sets_are_within_half_a_digit_of_scipy():
    checked = 0
    for row in rows_of(SAMPLES / "nist" / "certified.csv"):
        if row["statistic"] not in ("f", "mean", "sd", "lag1_autocorrelation"):
            continue
        path = SAMPLES / "nist" / f"{row['dataset']}.csv"
        labels, values = np.loadtxt(path, delimiter=",", skiprows=1, unpack=True)
        if row["statistic"] == "f":
            ours = report_json("significance", path, "--group-by", "group")["anova"]["statistic"]
            theirs = stats.f_oneway(*(values[labels == label] for label in np.unique(labels))).statistic
        else:
            off = values - values.mean()
            key, theirs = {"mean": ("mean", values.mean()), "sd": ("std", values.std(ddof=1)),
                           "lag1_autocorrelation": ("lag1", off[1:] @ off[:-1] / (off @ off))}[row["statistic"]]
            ours = report_json("stats", path)["datasets"][0][key]
        assert correct_digits(ours, row["value"]) >= correct_digits(theirs, row["value"]) - 0.5, row
        checked += 1
    assert checked == 11 + 3 * 8
