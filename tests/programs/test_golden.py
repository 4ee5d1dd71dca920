"""No result moves unless tools/golden has rewritten the table on purpose."""
import csv
import gzip
import sys

from harness import ROOT, call

sys.path.append(str(ROOT / "tests" / "golden"))
import golden  # noqa: E402


def test_results_equal_the_golden_table():
    call(sys.executable, "-B", golden.__file__, "--check")


def test_the_table_covers_every_choice():
    with gzip.open(golden.POINTS, "rt") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) > 3000
    wanted = {"stack": 4, "schedule": 5, "dtype": 5, "recompute": 3, "zero": 4, "placement": 2, "split": 4,
              "bottleneck": 5, "moe_dispatcher": 2, "cp_comm": 2, "rank_order": 2, "vpp": 4}
    for column, values in wanted.items():
        assert len({row[column] for row in rows}) >= values, column


def test_a_move_is_reported_with_its_size_and_place():
    before = {"dense/gpipe/0 tp=1": {"mfu": "0.5", "fits": "True"}, "dense/1f1b/0 tp=1": {"mfu": "0.4", "fits": "True"}}
    after = {"dense/gpipe/0 tp=1": {"mfu": "0.55", "fits": "True"},
             "dense/1f1b/0 tp=1": {"mfu": "0.40000000000001", "fits": "True"}}
    [message] = golden.differences("points", before, after)
    assert "mfu moved in 1 of 2 points, by 0.1 (median) to 0.1" in message
    assert "0.5 to 0.55 in dense/gpipe/0 tp=1" in message
    assert list(golden.differences("points", before, before)) == []
