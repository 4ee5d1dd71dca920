"""The studies in sweeps/ run as their comments say, and show what those promise."""
import json
import shlex

import pytest
from harness import BUILD, ROOT, call, ranksweep, report_json


@pytest.fixture
def study(tmp_path):
    """Runs the commands in a study's comments, and returns the rows of each report."""
    (tmp_path / "sweeps").symlink_to(ROOT / "sweeps")

    def run(name):
        lines = (ROOT / "sweeps" / f"{name}.yaml").read_text().splitlines()
        sweep, *reports = [shlex.split(line[1:]) for line in lines if line.startswith("#   ranksweep")]
        assert "warning" not in ranksweep(*sweep[1:], "--threads", 1, cwd=tmp_path).stderr
        return [json.loads(call(BUILD / "bin" / program, *words, "--format", "json", cwd=tmp_path).stdout)
                for program, *words in reports]
    return run


def along(rows, axis, column, **fixed):
    chosen = [row for row in rows if all(row[key] == value for key, value in fixed.items())]
    return [row[column] for row in sorted(chosen, key=lambda row: row[axis])]


def test_quickstart_has_a_layout_that_fits_for_every_setting(tmp_path):
    ranksweep("run", ROOT / "sweeps" / "quickstart.yaml", "-o", tmp_path / "q.h5", "--threads", 1)
    assert len(report_json("best", tmp_path / "q.h5", "--group-by", "model,cluster")) == 3 * 3 * 2


def test_model_scaling(study):
    [best] = study("model-scaling")
    for model in ("llama-3.2-3b", "llama-3-8b", "llama-3-70b"):
        days, mfu = along(best, "gpus", "train_days", model=model), along(best, "gpus", "mfu", model=model)
        assert len(days) == 4 and days == sorted(days, reverse=True)
        assert mfu[-1] < mfu[0]
    largest = {row["model"]: row["mfu"] for row in best if row["gpus"] == 8192}
    assert largest["llama-3.2-3b"] < largest["llama-3.1-405b"]


def test_nvidia_against_amd(study):
    [best] = study("nvidia-vs-amd")
    rows = {(row["device"], row["dtype"]): row for row in best}
    assert len(rows) == 8
    assert rows["mi300x", "bf16"]["tp"] < rows["h100-sxm", "bf16"]["tp"]
    for device in ("h100-sxm", "b200", "mi300x", "mi355x"):
        assert 0 < rows[device, "fp8"]["cost"] < rows[device, "bf16"]["cost"]


def test_a100_with_h100(study):
    [best] = study("a100-with-h100")
    speed = {(row["cluster"].split("=")[-1], row["placement"]): row["tokens_per_s"] for row in best}
    assert speed["200Gb/s", "stages"] > speed["64 x h100-sxm", "stages"] > speed["64 x a100-sxm-80gb", "stages"]
    assert speed["1Gb/s", "stages"] > speed["1Gb/s", "replicas"]


def test_moe_network(study):
    best, spread = study("moe-network")
    assert max(along(best, "network", "ep", device="h100-sxm", network=25)) <= 8
    nodes = along(spread, "network", "tokens_per_s", device="h100-sxm")
    racks = along(spread, "network", "tokens_per_s", device="gb200")
    assert len(nodes) == 6 and nodes == sorted(nodes)
    assert nodes[4] / nodes[0] > 2 * racks[1] / racks[0]  # from 25 to 400 Gb/s


def test_long_context(study):
    [best] = study("long-context")
    speeds, cp = along(best, "seq_len", "tokens_per_s"), along(best, "seq_len", "cp")
    assert len(speeds) == 8 and speeds[1:] == sorted(speeds[1:], reverse=True)
    assert cp[-1] > cp[0]


def test_oversubscription(study):
    summary, hogging = study("oversubscription")
    steps = {(row["job"], row["oversubscription"], row["job_placement"]): row["traced_step_time_s"]
             for row in summary["traces"] if row["fabric_routing"] == "spray"}

    def costs(placement):
        return {job: steps[job, 4, placement] / steps[job, 1, placement] - 1 for job, _, _ in steps}

    assert [job for job, cost in costs("packed").items() if cost > 0.005] == ["experts"]
    assert min(costs("random").values()) > 0.02 and max(costs("random"), key=costs("random").get) == "sharded"
    assert "starved" in [tenant["verdict"] for tenant in hogging["datasets"]]
