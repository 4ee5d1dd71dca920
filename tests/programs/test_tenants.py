"""tenancy and hogging, and how tenants find their baselines."""
import re

import pytest
from harness import report, report_json
from measurements import by_name, write, write_events


@pytest.fixture
def folder(tmp_path):
    """Sharing doubles the small model's latency. It doubles the large one's too, until the small one has finished."""
    write_events(tmp_path / "shared" / "small_1", [2] * 10, "s", wall_s=0.02)
    write_events(tmp_path / "shared" / "large_1", [10] * 2 + [5] * 8, "l", wall_s=0.08)
    write_events(tmp_path / "solo" / "tiny", [1] * 10, "s", wall_s=0.01)
    write_events(tmp_path / "solo" / "small_1_and_large", [5] * 10, "l", wall_s=0.05)
    return tmp_path


def test_tenancy_sums_by_iteration_and_by_wall_time(folder):
    found = report_json("tenancy", "shared", "--baseline", "solo", cwd=folder)
    summed = 500_000 + (2 * 100_000 + 8 * 200_000) / 10
    expected = {"summed_tokens_per_s": summed, "wall_tokens_per_s": 20_000 / 0.08, "shortest_over_longest_run": 20 / 60,
                "improvement_pct": 100 * (summed / 600_000 - 1), "wall_improvement_pct": 100 * (0.06 / 0.08 - 1)}
    assert {key: found[key] for key in expected} == pytest.approx(expected)
    assert (found["total"]["min"], found["total"]["max"]) == (600_000, 700_000)
    assert "overstates" in found["warnings"][0]
    assert report("tenancy", "shared", "--baseline", "solo", cwd=folder).stdout.startswith("Sharing does not pay")


def test_the_share_of_solo_agrees_with_the_slowdown(tmp_path):
    """The mean of the rows' rates is above solo, but a row takes 4 ms on average against 3.2."""
    write_events(tmp_path / "shared" / "a", [1, 1, 1, 13])
    write_events(tmp_path / "solo" / "a", [3.2] * 4)
    found = report_json("tenancy", "shared", "--baseline", "solo", cwd=tmp_path)
    tenant, = found["datasets"]
    assert (tenant["share_of_solo"], tenant["tokens_per_s"]) == pytest.approx((3.2 / 4, 1e6 * (3 + 1 / 13) / 4))
    assert "means of the rows' rates" in found["warnings"][-1]

    events = tmp_path / "solo" / "a" / "events.jsonl"
    events.write_text(events.read_text().replace('"batch_size": 8', '"batch_size": 4'))
    found = report_json("tenancy", "shared", "--baseline", "solo", cwd=tmp_path)
    assert found["datasets"][0]["share_of_solo"] == pytest.approx(2 * 3.2 / 4)
    assert "another number of tokens" in found["warnings"][-1]


def test_rates_without_times_have_a_share_of_solo(tmp_path):
    shared = write(tmp_path / "shared.csv", "who,tokens_per_s\na,10\na,30\n")
    solo = write(tmp_path / "solo.csv", "who,tokens_per_s\na,80\n")
    found = report_json("tenancy", shared, "--group-by", "who", "--baseline", solo)
    assert found["datasets"][0]["share_of_solo"] == 0.25


def test_hogging_shows_one_verdict(folder):
    lines = report("hogging", "shared", "--baseline", "solo", cwd=folder).stdout.splitlines()
    headings = re.split(" {2,}", next(line for line in lines if line.startswith("dataset")))
    assert headings[-3:] == ["slowdown", "overlap slowdown", "verdict"]


def test_tenancy_pairs_rows_by_iter_and_needs_a_throughput(tmp_path):
    path = write(tmp_path / "t.csv", "who,iter,latency_ms\na,0,1\na,1,2\nb,1,1\nb,0,4\nb,2,1\n")
    found = report_json("tenancy", path, "--group-by", "who", "--batch", 1, "--seq-len", 1)
    assert [found["total"][key] for key in ("min", "p50", "max")] == [1000, 1250, 1500]
    assert "no row for 1 of 3" in " ".join(found["warnings"])
    assert "--batch and --seq-len" in report("tenancy", path, status=2).stderr


def test_a_tenant_that_outlives_the_others_is_fair_in_the_overlap(folder):
    found = report_json("hogging", "shared", "--baseline", "solo", cwd=folder)
    large, small = found["datasets"]
    assert (large["slowdown"], small["slowdown"]) == pytest.approx((0.2, 1))
    assert (large["verdict"], small["verdict"], large["relative_verdict"]) == ("hogging", "starved", "hogging")
    assert (large["overlap_slowdown"], large["overlap_verdict"]) == (1, "fair") and "outlives" in found["warnings"][0]
    lenient = report_json("hogging", "shared", "--baseline", "solo", "--threshold", 0.3, cwd=folder)["datasets"][1]
    assert (lenient["verdict"], lenient["relative_verdict"]) == ("starved", "fair")  # 1 - 0.6, against 2 / 1.6 - 1


def test_timestamps_give_the_overlap(tmp_path):
    shared = write(tmp_path / "t.csv", "who,timestamp,latency_ms\na,0,1\na,5,3\na,9,1\nb,4,4\nb,6,2\n")
    found = report_json("hogging", shared, "--group-by", "who",
                        "--baseline", write(tmp_path / "solo.csv", "who,step_time_s\nb,0.001\na,0.001\n"))
    assert [one["overlap_slowdown"] for one in found["datasets"]] == [2, 2]


def test_the_slowdown_of_a_rate_and_the_fairness_of_slowdowns(folder):
    rates = by_name(report_json("hogging", "shared", "--baseline", "solo", "--column", "throughput", cwd=folder))
    assert rates["small_1"]["slowdown"] == 0.5
    assert "different models" in report("fairness", "shared", cwd=folder).stderr
    slowdowns = report_json("fairness", "shared", "--baseline", "solo", cwd=folder)["slowdowns"]
    assert slowdowns["jain"] == pytest.approx(3.2**2 / (2 * (1.2**2 + 2**2)))


def test_a_doubtful_baseline_is_refused_until_it_is_chosen(folder):
    def hogging(*more, status=0):
        return report("hogging", "shared", "--baseline", "solo", *more, "--format", "csv", cwd=folder, status=status)

    assert "small_1,tiny," in hogging().stdout
    write_events(folder / "solo" / "again", [4], "s")
    assert "could be any of again and tiny" in hogging(status=2).stderr
    assert "small_1,again," in hogging("--match", "small*=again").stdout
    assert "did you mean 'again'" in hogging("--match", "small_1=agan", status=2).stderr
    write_events(folder / "solo" / "small_1", [4], "other")
    assert "it ran s, but the baseline small_1 ran other" in hogging(status=2).stderr
    assert "no baseline has its name" in report("hogging", "shared", "--baseline", "solo/tiny", "solo/again",
                                                cwd=folder, status=2).stderr
