"""Jobs on a fabric: against exact results, against SimGrid, and against the traces that no fabric gives."""
import json
import random
import sys
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest

from harness import call, ranksweep, report
from scenarios import JOB, TWO_JOBS, read_scenario, shared_file
from traces import EXPERTS, make_file, make_trace, random_sections, read_results, read_traces, write_spec

RING = {"cluster": "64 x h100-sxm", "training": {"seq_len": 1024, "global_batch": 64}, "layout": {"zero": 1}}


def reduction_nanos(trace):
    return trace.messages.query("src_rank == 0 and collective_type == 'reduce_scatter'").duration_ns.sum()


@pytest.mark.parametrize("seed", range(30))
def test_an_ideal_fabric_gives_the_trace_that_no_fabric_gives(tmp_path, seed):
    sections = random_sections(seed)
    sections["trace"] = {"steps": 2, "jitter": "10%", "seed": seed, "expert_skew": 0.5, "noise": "recorded",
                         "stragglers": [{"rank": 0, "slowdown": 1.5}], "slow_links": [{"node": 0, "slowdown": 2}]}
    fabric = {"nodes_per_leaf": 1, "nodes_per_pod": 2 * (seed % 2), "topology": "rail" if seed % 3 == 0 else "clos"}
    plain, ideal = make_file(tmp_path, "plain", **sections), make_file(tmp_path, "ideal", **sections, fabric=fabric)
    assert read_results(ideal).solo_step_time_s.equals(read_results(plain).traced_step_time_s)
    chosen = [seed % len(read_results(plain))]
    (one,), (other,) = read_traces(plain, chosen), read_traces(ideal, chosen)
    assert one.compute.equals(other.compute) and one.messages.equals(other.messages)


def test_a_ring_under_one_set_of_rails_puts_nothing_on_the_spine(tmp_path):
    path = make_file(tmp_path, **RING, fabric={"topology": ["rail", "clos"], "nodes_per_leaf": [8, 1],
                                               "oversubscription": 8, "placement": "random"})
    tiers = [set(read_scenario(path, number).links.tier) for number in range(4)]
    assert tiers == [{"node"}, {"node", "leaf"}, {"node"}, {"node", "leaf"}]
    report("export", path, "--to", "matrix", "--by", "leaf", "--trace", 0, "-o", tmp_path / "leaves.csv")
    matrix = pd.read_csv(tmp_path / "leaves.csv")
    assert list(matrix.src) == list(matrix.dst) == list(range(8))


@pytest.mark.parametrize("dead", [[], [0]])
def test_a_sprayed_ring_runs_at_the_live_uplinks_over_the_downlinks(tmp_path, dead):
    failures = [{"leaf": 3, "links": dead}] if dead else []
    path = make_file(tmp_path, **RING, fabric={"nodes_per_leaf": 1, "oversubscription": [2, 4], "failures": failures})
    for number, (trace, uplinks) in enumerate(zip(read_traces(path), [4, 2])):
        card = read_scenario(path, number).links.query("tier == 'node'").rate.iloc[0]
        sent = trace.messages.query("src_rank == 0 and collective_type == 'reduce_scatter'").wire_bytes.sum() / 8
        assert sent / card * 1e9 / reduction_nanos(trace) == pytest.approx((uplinks - len(dead)) / 8, rel=1e-6)


def test_two_jobs_on_one_link_take_turns_when_they_are_shifted(tmp_path):
    """Each computes for c and then sums its gradients for t, over the one uplink of two leaves."""
    job = {**JOB, "gpus": 2, "training": {"seq_len": 2048, "global_batch": 16}, "layout": {}}
    sections = {"cluster": {"device": "h100-sxm", "gpus": 4, "gpus_per_node": 1}, "trace": {"steps": 3},
                "fabric": {"nodes_per_leaf": 2, "oversubscription": 2, "placement": "spread"}}
    in_phase = shared_file(tmp_path, "together", **sections, jobs=[job, job])
    solo = read_results(in_phase).solo_step_time_s[0]
    size = read_traces(in_phase)[0].messages.wire_bytes.max()
    t = size / read_scenario(in_phase).links.query("tier == 'leaf'").rate.iloc[0]
    alone = read_traces(shared_file(tmp_path, "alone", **sections, jobs=[job]))[0]
    c = solo - alone.messages.duration_ns.max() / 1e9
    assert alone.point.traced_step_time_s == solo and 0.1 * c < t < c
    assert list(read_results(in_phase).traced_step_time_s) == pytest.approx([c + 2 * t] * 2, rel=1e-6)
    shifted = shared_file(tmp_path, "shifted", **sections, jobs=[job, {**job, "start": f"{solo / 2} s"}])
    assert list(read_results(shifted).traced_step_time_s) == [solo, solo]
    assert read_traces(shifted)[1].compute.start_ns.min() == round(solo / 2 * 1e9)


@pytest.mark.parametrize("seed", range(8))
def test_flows_end_when_simgrid_says(tmp_path, seed):
    """Pipelines of single GPUs send plain flows. SimGrid gets their starts, their paths and their lone rates."""
    rng = random.Random(seed)
    per_leaf, spines = rng.choice([(4, 1), (4, 2), (6, 2)])
    jobs = [{"gpus": 4, "start": f"{rng.randrange(2000)} us", "layout": {"pp": 4},
             "model": {"family": "llama", "layers": 4, "hidden": rng.choice([512, 1024]), "heads": 8, "vocab": 1024},
             "training": {"seq_len": rng.choice([2048, 4096]), "global_batch": 6}} for _ in range(6)]
    path = shared_file(tmp_path, cluster={"device": "h100-sxm", "gpus": 24, "gpus_per_node": 1, "network": "10 Gb/s"},
                       jobs=jobs, trace={"seed": seed}, fabric={
                           "nodes_per_leaf": per_leaf, "oversubscription": [1, per_leaf / spines],
                           "placement": "random", "routing": ["spray", "static"]})
    rate = read_scenario(path).links.query("tier == 'node'").rate.iloc[0]
    links, flows, ends, delayed = {}, [], [], 0
    for free, trace in zip(read_traces(path, range(6)), read_traces(path, range(18, 24))):
        lone = free.messages.query("group == 'pp'").duration_ns.min()
        for send in trace.messages.query("group == 'pp'").itertuples():
            src, dst = trace.ranks.node[send.src_rank], trace.ranks.node[send.dst_rank]
            spine = dst % per_leaf % spines
            crosses = src // per_leaf != dst // per_leaf
            route = [f"up-{src // per_leaf}-{spine}", f"down-{dst // per_leaf}-{spine}"] if crosses else []
            links.update(dict.fromkeys(route, rate), **{f"own-{len(flows)}": send.size_bytes / lone * 1e9})
            flows.append({"start": send.start_ns / 1e9, "bytes": send.size_bytes,
                          "links": [f"own-{len(flows)}", *route]})
            ends.append(send.end_ns / 1e9)
            delayed += send.duration_ns > 1.2 * lone
    done = call(sys.executable, Path(__file__).with_name("simgrid_flows.py"),
                input=json.dumps({"links": links, "flows": flows}))
    assert ends == pytest.approx(json.loads(done.stdout), abs=1e-7)
    assert delayed > 30


@pytest.mark.parametrize("fabric", [
    {"routing": "ecmp", "oversubscription": 2}, {"routing": "static", "topology": "rail", "oversubscription": 2},
    {"nodes_per_pod": 4, "pod_oversubscription": 2, "failures": [{"leaf": 0, "start": "5 ms", "end": "30 ms"}]}])
def test_links_carry_the_bytes_of_the_flows_and_never_more_than_their_rate(tmp_path, fabric):
    jobs = [{**JOB, "layout": {"tp": 4, "pp": 2, "vpp": 2, "zero": 1, "dp_overlap": True, "sequence_parallel": True}},
            {**JOB, "model": EXPERTS, "layout": {"ep": 16}}]
    path = shared_file(tmp_path, jobs=jobs, fabric={"nodes_per_leaf": 2, "placement": "random", **fabric},
                       trace={"jitter": "3%"})
    scenario = read_scenario(path)
    links = scenario.links
    for trace in range(2):
        report("export", path, "--to", "matrix", "--by", "leaf", "--trace", trace, "-o", tmp_path / "m.csv", "--force")
        between = pd.read_csv(tmp_path / "m.csv").query("src != dst").groupby("src").bytes.sum()
        own = scenario.link_jobs.query("trace == @trace").join(links[["tier", "owner", "direction"]], on="link")
        sent = own.query("tier == 'leaf' and direction == 'up'").groupby("owner").bytes.sum()
        assert dict(sent) == pytest.approx(dict(between[between > 1e5]), rel=1e-4)
    loads = scenario.loads.join(links[["rate", "tier"]], on="link")
    assert list(loads.groupby("link").bytes.sum()) == pytest.approx(list(links.bytes), rel=1e-6)
    assert 0.5 < loads.query("tier != 'node'").eval("bytes / duration_ns * 1e9 / rate").max() < 1.001


def test_placements_and_their_axes(tmp_path):
    jobs = [{**JOB, "name": "a", "placement": ["packed", "spread", [7, "2-4"]]}, {**JOB, "name": "b", "gpus": 16}]
    path = shared_file(tmp_path, jobs=jobs, fabric={"nodes_per_leaf": 2}, trace={"ranks": 0})
    nodes = [list(trace.ranks.node.unique()) for trace in read_traces(path)]
    assert nodes == [[0, 1, 2, 3], [4, 5], [0, 2, 4, 6], [1, 3], [7, 2, 3, 4], [0, 1]]
    results = read_results(path)
    assert list(results.job) == ["a", "b"] * 3 and list(results.scenario) == [0, 0, 1, 1, 2, 2]
    assert list(results.job_placement[::2]) == ["packed", "spread", "nodes"] and list(results.gpus[:2]) == [32, 16]


def test_jobs_take_the_usual_sections_and_may_run_in_different_pools(tmp_path):
    spec = write_spec(tmp_path, cluster="16 x a100-sxm-80gb + 16 x h100-sxm", fabric={}, jobs=[
        {"gpus": 16, "pool": 1, "layout": {"pp": 2}}, {"gpus": 8, "pool": 0, "training": {"global_batch": 8}}])
    ranksweep("trace", spec, "-o", tmp_path / "t.h5")
    first, second = read_traces(tmp_path / "t.h5")
    assert list(first.point[["device", "tp", "pp", "global_batch"]]) == ["h100-sxm", 2, 2, 16]
    assert list(second.point[["device", "tp", "pp", "global_batch"]]) == ["a100-sxm-80gb", 2, 4, 8]
    assert set(first.ranks.node) == {2, 3} and set(second.ranks.node) == {0}


def test_the_pools_oversubscription_is_off_under_a_fabric(tmp_path):
    slow = {**RING, "cluster": {"device": "h100-sxm", "gpus": 64, "oversubscription": 4}}
    said = ranksweep("trace", write_spec(tmp_path, **slow, fabric={}), "-o", tmp_path / "t.h5").stderr
    assert "no effect under a fabric" in said
    assert reduction_nanos(read_traces(tmp_path / "t.h5")[0]) == reduction_nanos(make_trace(tmp_path, **RING))


def test_a_job_that_is_cut_off_is_a_result(tmp_path):
    jobs = [{**JOB, "name": "a"}, {**JOB, "name": "b"}]
    sound = read_traces(shared_file(tmp_path, "sound", jobs=jobs, fabric={"nodes_per_leaf": 2}, trace={"steps": 3}))
    step = sound[0].point.traced_step_time_s

    def failing(name, **failure):
        failures = [{"leaf": 1, "start": f"{1.01 * step} s", **failure}]
        return shared_file(tmp_path, name, jobs=jobs, trace={"steps": 3},
                           fabric={"nodes_per_leaf": 2, "failures": failures})

    path = failing("cut")
    cut, spared = read_traces(path)
    assert (cut.point.cut_off, cut.point.steps_done) == (True, 1) and np.isnan(cut.point.traced_step_time_s)
    assert not spared.point.cut_off and spared.messages.equals(sound[1].messages)
    assert step < cut.point.duration_s < 2 * step
    assert cut.compute.query("step == 0").equals(sound[0].compute.query("step == 0"))
    assert not cut.compute.query("step == 2")[["duration_ns", "flop_count"]].any(axis=None)
    assert cut.messages.end_ns.max() == round(cut.point.duration_s * 1e9)
    assert "cuts off a" in report("summary", path).stdout and "cut off a" in report("hogging", path).stderr
    report("export", path, "--to", "goal", "--trace", 0, "-o", tmp_path / "cut.goal")
    mended = read_results(failing("mended", end=f"{5 * step} s")).iloc[0]
    assert not mended.cut_off and 6 * step < mended.duration_s < 7 * step


def test_a_corpus_is_the_same_on_any_number_of_ranks_and_from_its_stored_spec(tmp_path):
    fabric = {"nodes_per_leaf": 2, "oversubscription": [2, 4], "routing": "ecmp", "placement": ["spread", "random"],
              "failures": [{"leaf": 0, "links": [0, 1], "end": "20 ms", "capacity": "50%"}]}
    path = shared_file(tmp_path, **{**TWO_JOBS, "fabric": fabric,
                                    "trace": {"seed": [1, 2], "jitter": "2%", "ranks": "0-3"}})
    with h5py.File(path) as file:
        (tmp_path / "stored.yaml").write_text("\n".join(file["inputs/spec"].asstr()[()]))
    ranksweep("trace", tmp_path / "stored.yaml", "-o", tmp_path / "again.h5", "--threads", 1, ranks=3)
    call("h5diff", path, tmp_path / "again.h5")
    assert read_results(path).traced_step_time_s.nunique() == 16


def test_the_stored_jobs_give_their_launch_arguments(tmp_path):
    path = shared_file(tmp_path, jobs=[{**JOB, "layout": {"tp": 4}}, {**JOB, "model": EXPERTS, "layout": {"ep": 8}}])
    emitted = report("best", path, "--where", "job == job-1", "--emit", "megatron").stdout
    assert "--expert-model-parallel-size 8" in emitted


@pytest.mark.parametrize("sections, said", [
    ({"jobs": [{**JOB, "gpus": 128}]}, "does not fit the cluster of 64"),
    ({"jobs": [JOB, JOB, {**JOB, "name": "late", "gpus": 8}]}, "job 'late' does not fit"),
    ({"jobs": [{**JOB, "placement": [0, 1, 2, 3]}, {**JOB, "placement": "3-6"}]}, "overlap on node 3"),
    ({"jobs": [{**JOB, "placement": [0, 1]}]}, "lists 2 nodes, but the job's GPUs take 4"),
    ({"jobs": [{**JOB, "placement": [0, 1, 1, 2]}]}, "listed twice"),
    ({"jobs": [{**JOB, "placement": "5-8"}]}, "no node 8"),
    ({"jobs": [{**JOB, "placement": ["spread", 3]}]}, "a list of their own"),
    ({"jobs": [{**JOB, "name": "a"}, {**JOB, "name": "a"}]}, "two jobs are called 'a'"),
    ({"jobs": [{**JOB, "layout": {"tp": [2, 4]}}]}, "one value"),
    ({"jobs": [{**JOB, "layout": {"tp": 3}}]}, "cannot run"),
    ({"jobs": [{**JOB, "gpu": 8}]}, "gpus"),
    ({"jobs": [{"gpus": 8}]}, "'model' is missing"),
    ({"cluster": "32 x a100-sxm-80gb + 32 x h100-sxm"}, "say which one"),
    ({"fabric": {"topology": "ring"}}, "clos"),
    ({"cluster": "144 x gb200", "jobs": [{**JOB, "gpus": 8, "placement": [17, 18]}]}, "breaks up a link domain"),
    ({"cluster": "144 x gb200", "jobs": [{**JOB, "gpus": gpus, "layout": {"tp": 2}} for gpus in [64, 64, 16]]},
     "of one rack"),
    ({"fabric": {"oversubscription": 0.5}}, "give 1 to 1000"),
    ({"fabric": {"nodes_per_leaf": 0}}, "give 1 to 4096"),
    ({"fabric": {"nodes_per_leaf": 2, "nodes_per_pod": 3}}, "would split a leaf"),
    ({"fabric": {"nodes_per_leaf": 2, "failures": [{"leaf": 4}]}}, "no leaf 4"),
    ({"fabric": {"nodes_per_leaf": 2, "oversubscription": 4, "failures": [{"leaf": 0, "links": 4}]}}, "give 0 to 3"),
    ({"fabric": {"failures": [{"pod": 0}]}}, "has no pods"),
    ({"fabric": {"failures": [{"node": 0, "start": "2 s", "end": "1 s"}]}}, "ends before it starts"),
    ({"fabric": {"failures": [{"node": 0, "leaf": 0}]}}, "give one of"),
    ({"cluster": {"device": "h100-sxm", "gpus": 64, "link_domain": 2}, "fabric": {"topology": "rail"}}, "use 'clos'"),
])
def test_what_cannot_be_built_is_refused(tmp_path, sections, said):
    (tmp_path / "spec.yaml").write_text(json.dumps({**TWO_JOBS, **sections}))
    assert said in ranksweep("trace", tmp_path / "spec.yaml", "-o", tmp_path / "out.h5", status=2).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["spec.yaml"]


def test_estimates_refuse_jobs_and_say_that_a_fabric_has_no_effect(tmp_path):
    refused = ranksweep("estimate", write_spec(tmp_path, jobs=[{"gpus": 16}]), status=2)
    assert "is for 'ranksweep trace'" in refused.stderr
    assert "no effect on estimates" in ranksweep("estimate", write_spec(tmp_path, fabric={})).stderr
