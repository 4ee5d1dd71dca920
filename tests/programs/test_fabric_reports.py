"""The reports on jobs that shared a fabric, against the file as h5py reads it."""
import shutil

import h5py
import pytest

from harness import report, report_json
from scenarios import JOB, read_scenario, shared_file
from traces import read_results

# One job mostly computes and the other mostly sends, so they lose unequally.
JOBS = [{**JOB, "name": "<b>calm</b>", "training": {"seq_len": 1024, "global_batch": 64}}, {**JOB, "name": "talker"}]


@pytest.fixture(scope="module", name="path")
def two_scenarios(tmp_path_factory):
    return shared_file(tmp_path_factory.mktemp("fabric"), jobs=JOBS, trace={"steps": 6, "jitter": "2%", "ranks": 0},
                       fabric={"nodes_per_leaf": 2, "oversubscription": [1, 8], "placement": "spread"})


def test_the_summary_names_the_busiest_links_and_who_was_on_them(path):
    scenario, results = read_scenario(path, 1), read_results(path)
    summary = report_json("summary", path, "--trace", 3)
    first = summary["busiest_links"][0]
    link = scenario.links.iloc[first["link"]]
    assert first["name"] == f"leaf {link.owner} uplinks, {link.direction}"
    busy_s = (scenario.links.bytes / scenario.links.rate).max()
    assert first["mean_load"] == pytest.approx(busy_s / results.duration_s.max())
    shares = scenario.link_jobs.query("link == @link.link").set_index("trace").bytes / link.bytes
    assert {job["job"]: job["share"] for job in first["jobs"]} == pytest.approx(
        {results.job[trace]: share for trace, share in shares.items()})
    assert "slows none of the 2 jobs" in report("summary", path).stdout
    assert first["name"] in report("summary", path, "--trace", 3).stdout


def test_each_jobs_solo_run_is_its_baseline(path):
    jobs = read_results(path).query("scenario == 1")
    slowdowns = list(jobs.traced_step_time_s / jobs.solo_step_time_s - 1)
    assert min(slowdowns) > 0.1 and list(jobs.sharing_slowdown) == slowdowns
    for choice in [("--trace", 2), ("--where", "oversubscription == 8")]:
        for command in ["hogging", "fairness"]:
            tenants = report_json(command, path, *choice)["datasets"]
            assert [tenant["name"] for tenant in tenants] == list(jobs.job)
            assert [tenant["slowdown"] for tenant in tenants] == pytest.approx(slowdowns)
    tenancy = report_json("tenancy", path, "--trace", 2)
    assert tenancy["wall_tokens_per_s"] == pytest.approx(6 * 96 * 1024 / jobs.duration_s.max())
    assert [tenant["share_of_solo"] for tenant in tenancy["datasets"]] == pytest.approx(
        [1 / (1 + each) for each in slowdowns])


def test_scenarios_are_never_pooled(path):
    assert "holds 2 scenarios, and this is the first" in report("fairness", path).stderr
    assert "several scenarios" in report("hogging", path, "--where", "job == talker", status=2).stderr


def test_its_events_can_still_be_compared(path):
    assert len(report_json("fairness", path, "--trace", 1, "--group-by", "step")["datasets"]) == 6


@pytest.mark.parametrize("column", ["link_jobs/link", "link_jobs/trace", "steps/trace"])
def test_tables_that_disagree_are_reported_as_damage(path, tmp_path, column):
    damaged = shutil.copy(path, tmp_path)
    with h5py.File(damaged, "r+") as file:
        file[f"scenarios/0/{column}"][-1] = 10**6
    assert "is damaged" in report("summary", damaged, status=2).stderr
