"""`--shards`: several ordinary files that read as one."""
import json
import shutil
import signal

import h5py
import numpy as np
import pytest
from harness import RANKSWEEP, ROOT, call, ranksweep, report
from scenarios import TWO_JOBS
from sweeps import BENCH, MEDIUM, assert_same, bytes_in, contents, parts_of, started, wait_until

QUICKSTART = ROOT / "sweeps" / "quickstart.yaml"
JOBS = {
    "all": ["run", QUICKSTART],
    "best": ["run", QUICKSTART, "--set", "keep={best: 3}"],
    "corpus": ["trace", ROOT / "sweeps" / "reference-job.yaml", "--set", "trace={jitter: 2%, seed: [1, 2, 3, 4, 5]}",
               "--set", "trace.ranks=0-3"],
    "fabric": ["trace", "../jobs.yaml"],
}
REPORTS = {
    "all": [["summary"], ["best", "--top", 20], ["best", "--emit", "megatron"], ["stats", "--column", "mfu"]],
    "best": [["summary"], ["best", "--top", 20]],
    "corpus": [["summary", "--trace", 4], ["stats", "--trace", 3], ["fairness", "--trace", 4]],
    "fabric": [["summary", "--trace", 5], ["hogging", "--trace", 7], ["tenancy", "--trace", 2]],
}


def shards_of(output):
    return sorted(output.parent.glob(f"{output.stem}.shard-*.h5"))


@pytest.fixture
def folders(tmp_path):
    (tmp_path / "jobs.yaml").write_text(json.dumps({**TWO_JOBS, "trace": {"seed": [1, 2, 3, 4], "jitter": "2%",
                                                                          "ranks": "0-1"}}))
    for name in ("one", "many"):
        (tmp_path / name).mkdir()
    return tmp_path / "one", tmp_path / "many"


@pytest.mark.parametrize("kind", JOBS)
def test_shards_report_and_join_as_the_one_file(folders, kind):
    one, many = folders
    ranksweep(*JOBS[kind], "-o", "out.h5", cwd=one)
    ranksweep(*JOBS[kind], "-o", "out.h5", "--shards", 3, cwd=many, ranks=2)
    assert sorted(file.name for file in many.iterdir()) == ["out.h5", *(f"out.shard-{n}.h5" for n in range(3))]
    moved = many.rename(many.with_name("moved"))
    for command, *options in REPORTS[kind]:
        found, expected = (report(command, "out.h5", *options, cwd=folder).stdout for folder in (moved, one))
        assert found == expected, command
    ranksweep("merge", moved / "out.h5", "-o", moved / "joined.h5")
    assert_same(moved / "joined.h5", one / "out.h5")


def test_stock_h5py_reads_each_shard_as_a_slice_of_the_table(tmp_path):
    ranksweep("run", QUICKSTART, "-o", tmp_path / "one.h5")
    ranksweep("run", QUICKSTART, "-o", tmp_path / "out.h5", "--shards", 4)
    with h5py.File(tmp_path / "out.h5") as index:
        names = index["inputs/shards"].asstr()[0].split("\n")
    shards = [contents(tmp_path / name) for name in names]
    whole = {name: values for name, values in contents(tmp_path / "one.h5").items() if name.startswith("results/")}
    assert len(shards) == 4 and len(whole) > 100
    for name, values in whole.items():
        np.testing.assert_array_equal(np.concatenate([shard[name] for shard in shards]), values, err_msg=name)
    assert f"{len(shards[1]['results/mfu']):,} points" in report("summary", tmp_path / names[1]).stdout


def test_a_missing_swapped_or_foreign_shard_is_an_error(tmp_path):
    output, other = tmp_path / "out.h5", tmp_path / "other.h5"
    ranksweep("run", QUICKSTART, "-o", output, "--shards", 2)
    ranksweep("run", QUICKSTART, "-o", other, "--shards", 2, "--set", "training.seq_len=2048")
    first, second = shards_of(output)
    second.unlink()
    assert "needs all 2 of its shards" in report("best", output, status=2).stderr
    for wrong in (first, shards_of(other)[1]):
        shutil.copy(wrong, second)
        assert "is not shard 1" in report("best", output, status=2).stderr


def test_a_shards_name_is_not_taken_without_force(tmp_path):
    taken = tmp_path / "out.shard-1.h5"
    taken.write_text("mine")
    assert "--force" in ranksweep("run", QUICKSTART, "-o", tmp_path / "out.h5", "--shards", 2, status=2).stderr
    assert taken.read_text() == "mine"
    ranksweep("run", QUICKSTART, "-o", tmp_path / "out.h5", "--shards", 2, "--force")
    assert h5py.is_hdf5(taken)


def test_sharded_work_resumes_after_tasks_and_a_kill(tmp_path):
    output, calm = tmp_path / "out.h5", tmp_path / "calm.h5"
    ranksweep("run", *MEDIUM, "-o", calm, "--shards", 4)
    command = ["run", *MEDIUM, "-o", output, "--shards", 4]
    ranksweep(*command, "--task", "1/4")
    assert "--shards 4" in ranksweep(*command[:-1], 2, status=2).stderr
    saved = bytes_in(output, "blocks-*")
    with started(*command, "--no-merge", "--threads", 1) as run:
        wait_until(lambda: run.poll() is not None or bytes_in(output, "blocks-*") > saved)
        run.kill()
    ranksweep(*command, ranks=3)
    assert len(shards_of(output)) == 4 and not parts_of(output).exists()
    for found, expected in zip(shards_of(output), shards_of(calm)):
        assert_same(found, expected)


@pytest.mark.parametrize("before", [None, "1/7"])
@pytest.mark.parametrize("shards", [2, 5])
def test_ranks_on_several_nodes_tell_each_other_where_the_blocks_are(tmp_path, shards, before):
    calm, output = tmp_path / "calm" / "out.h5", tmp_path / "out.h5"
    calm.parent.mkdir()
    command = ["run", *MEDIUM, "--shards", shards, "-o"]
    ranksweep(*command, calm)
    if before:
        ranksweep(*command, output, "--task", before)
    call("mpirun", "-n", 3, "env", "OMPI_COMM_WORLD_LOCAL_SIZE=1", RANKSWEEP, *command, output)
    for found, expected in zip(shards_of(output), shards_of(calm), strict=True):
        assert_same(found, expected)


def test_tasks_leave_a_merge_that_only_names_their_shards(tmp_path):
    output = tmp_path / "out.h5"
    for task in range(2):
        ranksweep("run", QUICKSTART, "-o", output, "--shards", 4, "--task", f"{task}/2")
    ranksweep("merge", output)
    assert "55,404 points" in report("summary", output).stdout


def test_a_signal_stops_a_sharded_run_with_its_work_saved(tmp_path):
    output = tmp_path / "out.h5"
    with started("run", *BENCH, "-o", output, "--shards", 8) as run:
        wait_until(lambda: bytes_in(output, "blocks-*") > 0)
        run.send_signal(signal.SIGTERM)
        assert "progress is saved" in run.communicate()[1]
    assert run.returncode == 75 and not output.exists() and not shards_of(output)


def test_one_large_setting_is_searched_in_slices_that_find_the_plans_best(tmp_path):
    job = ["--model", "qwen3-30b-a3b", "--cluster", "256 x h100-sxm", "--seq-len", 4096, "--global-batch", 1024]
    command = ["run", *job, "--set", "layout=auto", "--set", "keep={best: 5}"]
    alone = ranksweep(*command, "-o", tmp_path / "one.h5", "--threads", 1)
    assert "in 1 block" not in alone.stderr
    ranksweep(*command, "-o", tmp_path / "many.h5", "--task", "1/2")
    ranksweep(*command, "-o", tmp_path / "many.h5", ranks=3)
    assert_same(tmp_path / "many.h5", tmp_path / "one.h5")
    planned = json.loads(ranksweep("plan", *job, "--twins", "--no-retime", "--headroom", "0%", "--format",
                                   "json").stdout)
    assert list(contents(tmp_path / "one.h5")["results/tokens_per_s"]) == [each["tokens_per_s"] for each in planned]
