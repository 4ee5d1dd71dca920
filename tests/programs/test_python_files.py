"""The package's readers of result files, against h5py in the same process."""
import gc
import os

import h5py
import numpy as np
import pandas as pd
import pytest
from harness import ROOT
from package import POINT, SWEEP, rs


def with_h5py(path, table="results"):
    def column_of(dataset):
        if "names" in dataset.attrs:
            return pd.Categorical.from_codes(dataset[:], dataset.file[dataset.attrs["names"]].asstr()[:])
        if codes := h5py.check_enum_dtype(dataset.dtype):
            return pd.Categorical.from_codes(dataset[:], sorted(codes, key=codes.get))
        return dataset[:]

    with h5py.File(path) as file:
        return pd.DataFrame({name: column_of(dataset) for name, dataset in file[table].items()})


def check_same(ours, theirs):
    assert list(ours) == list(theirs) and list(ours.index) == list(theirs.index)
    assert [name for name in ours if not ours[name].equals(theirs[name])] == []


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """More rows than a chunk holds, as one file and as three shards."""
    folder = tmp_path_factory.mktemp("large")
    spec = {**SWEEP, "training": {"seq_len": {"from": 1024, "to": 20000, "step": 8}, "global_batch": 64}}
    rs.run(spec, folder / "one.h5")
    rs.run(spec, folder / "three.h5", shards=3)
    expected = with_h5py(folder / "one.h5")
    assert len(expected) > 100_000
    return folder, expected


@pytest.mark.parametrize("name", ["one.h5", "three.h5"])
def test_read_gives_the_columns_and_rows_that_are_asked_for(large, name):
    folder, expected = large
    whole = rs.read(folder / name)
    check_same(whole, expected)
    assert {whole[column].dtype.name for column in ("model", "recompute", "bottleneck")} == {"category"}
    columns, where = ["mfu", "model", "fits"], "recompute == full and tp >= 4 and seq_len > 19000"
    wanted = expected[(expected.recompute == "full") & (expected.tp >= 4) & (expected.seq_len > 19000)][columns]
    check_same(rs.read(folder / name, columns=columns, where=where), wanted)
    pieces = list(rs.read_pieces(folder / name, columns, where, rows=1000))
    check_same(pd.concat(pieces), wanted)
    assert len(pieces) > 3 and all(0 < len(piece) <= 1000 for piece in pieces)
    check_same(rs.read(folder / name, columns, "tp == 7"), wanted.iloc[:0])


def test_a_column_that_is_not_asked_for_is_not_read(large, tmp_path):
    folder, expected = large
    contents = bytearray((folder / "one.h5").read_bytes())
    with h5py.File(folder / "one.h5") as file:
        chunk = file["results/mfu"].id.get_chunk_info(1)
    contents[chunk.byte_offset + chunk.size // 2] ^= 0xff
    (tmp_path / "damaged.h5").write_bytes(contents)
    check_same(rs.read(tmp_path / "damaged.h5", ["tp"]), expected[["tp"]])
    check_same(rs.read(tmp_path / "damaged.h5", ["mfu"], "point < 5"), expected[["mfu"]][:5])
    with pytest.raises(rs.InputError, match="damaged.h5"):
        rs.read(tmp_path / "damaged.h5", ["mfu"])


def test_h5py_and_the_package_share_a_process_and_a_file(large):
    folder, expected = large
    with h5py.File(folder / "one.h5") as file:
        check_same(rs.read(folder / "one.h5", ["tp"]), expected[["tp"]])
        assert np.array_equal(file["results/tp"][:], expected.tp)
        with pytest.raises(KeyError, match="doesn't exist"):
            file["results/absent"]
    pieces = rs.read_pieces(folder / "one.h5", ["tp"], rows=50_000)
    first = next(pieces)
    check_same(with_h5py(folder / "one.h5"), expected)
    check_same(pd.concat([first, *pieces]), expected[["tp"]])


def test_bad_requests_are_named(large, tmp_path):
    folder, _ = large
    for name in "three.h5", "three.shard-0.h5", "three.shard-2.h5":
        os.link(folder / name, tmp_path / name)
    for mistake, words in [(lambda: rs.read(folder / "one.h5", ["mfv"]), "'mfu'"),
                           (lambda: rs.read(folder / "one.h5", where="tq > 1"), "'tp'"),
                           (lambda: rs.read_pieces(folder / "one.h5", rows=0), "at least 1"),
                           (lambda: rs.read_trace(folder / "one.h5"), "no traces"),
                           (lambda: rs.read(tmp_path / "three.h5"), "three.shard-1.h5")]:
        with pytest.raises(rs.InputError, match=words):
            mistake()


def test_files_of_the_first_release_open():
    paths = sorted((ROOT / "tests" / "fixtures").rglob("*.h5"))
    assert paths
    for path in paths:
        stored = with_h5py(path)
        check_same(rs.read(path)[stored.columns], stored)


def test_a_trace_gives_a_ranks_or_a_steps_events():
    job = rs.trace({**POINT, "trace": {"steps": 2, "ranks": [0, 5]}})
    compute, messages = (with_h5py(job.path, f"traces/0/{table}") for table in ("compute", "messages"))
    check_same(job.compute(), compute)
    check_same(job.compute(rank=5, step=1), compute[(compute["rank"] == 5) & (compute.step == 1)])
    check_same(job.messages(step=0), messages[messages.step == 0])
    check_same(job.messages(5, columns=["start_ns"], where="wire_bytes > 1e6"),
               messages[(messages.src_rank == 5) & (messages.wire_bytes > 1e6)][["start_ns"]])
    assert job.summary["step_time_s"] == rs.estimate(POINT)["step_time_s"] and len(job.groups) > 8
    for arguments, words in [({"rank": 8}, "no rank 8"), ({"step": 2}, "no step 2"), ({"rank": 1}, "not written")]:
        with pytest.raises(rs.InputError, match=words):
            job.compute(**arguments)
    path = job.path
    del job
    gc.collect()
    assert not os.path.exists(path)
