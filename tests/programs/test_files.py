"""Every reader refuses a damaged or newer file, and opens the files of earlier releases."""
import random
import shutil
import subprocess

import h5py
import pytest
from harness import REPORT, ROOT, ranksweep, report, report_json
from sweeps import SMALL, contents

FIXTURES = ROOT / "tests" / "fixtures"
FIXTURE = FIXTURES / "sweep-v1.h5"


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    path = tmp_path_factory.mktemp("files") / "sound.h5"
    ranksweep("run", *SMALL, "-o", path)
    return path


def cut_short(path):
    path.write_bytes(path.read_bytes()[:-100])


def corrupt_a_chunk(path):
    with h5py.File(path) as file:
        chunk = file["results/tokens_per_s"].id.get_chunk_info(0)
    with path.open("r+b") as raw:
        raw.seek(chunk.byte_offset + chunk.size // 2)
        raw.write(b"damage")


def lose_a_chunk(path):
    with h5py.File(path, "r+") as file:
        shape = file["results/tokens_per_s"].shape
        del file["results/tokens_per_s"]
        file.create_dataset("results/tokens_per_s", shape, "f8", shuffle=True, compression="gzip")


def make_newer(path):
    with h5py.File(path, "r+") as file:
        file.attrs["format_version"] = 2


@pytest.mark.parametrize("damage, words", [
    (cut_short, "truncated"),
    (corrupt_a_chunk, "damaged"),
    (lose_a_chunk, "damaged"),
    (make_newer, "format version 2"),
    (lambda path: path.write_bytes(b""), "empty"),
])
def test_every_reader_notices_damage(sound, tmp_path, damage, words):
    path = tmp_path / "damaged.h5"
    shutil.copy(sound, path)
    damage(path)
    for command in (["summary"], ["best"], ["stats", "--column", "tokens_per_s"], ["html", "-o", "page.html"],
                    ["export", "--to", "csv", "-o", "rows.csv"]):
        done = report(command[0], path, *command[1:], status=2, cwd=tmp_path)
        assert words in done.stderr.replace(str(tmp_path), "") and "damaged.h5" in done.stderr, command
    assert list(tmp_path.iterdir()) == [path]


def test_a_flipped_bit_anywhere_is_an_error_or_changes_no_figure(sound, tmp_path):
    chance = random.Random(1)
    data, path = sound.read_bytes(), tmp_path / "flipped.h5"
    arguments = ["best", "--top", "20", "--format", "csv"]
    expected = report(*arguments, sound).stdout
    # HDF5 keeps no checksum for its heap of strings, so that gets flips of its own.
    heap = data.index(b"GCOL")
    refused = 0
    for offset in chance.sample(range(len(data)), 40) + chance.sample(range(heap, heap + 400), 40):
        path.write_bytes(data[:offset] + bytes([data[offset] ^ 1 << chance.randrange(8)]) + data[offset + 1:])
        done = subprocess.run([REPORT, *arguments, path], capture_output=True, text=True, errors="replace", timeout=20)
        assert (done.returncode, done.stdout) in [(2, ""), (0, expected)], f"at byte {offset}: {done.stderr}"
        refused += done.returncode == 2
    assert refused >= 30


def test_a_sweep_of_format_version_1_still_opens():
    columns = contents(FIXTURE)
    best = (columns["results/tokens_per_s"] * columns["results/fits"]).argmax()
    (found,) = report_json("best", FIXTURE, "--top", 1)
    assert (found["model"], found["tp"]) == ("llama-3-8b", columns["results/tp"][best])
    assert found["step_time_s"] == columns["results/step_time_s"][best]
    assert "llama-3-8b" in report("summary", FIXTURE).stdout
    assert "--num-layers 32" in report("best", FIXTURE, "--emit", "megatron").stdout  # loads the stored spec


def traced_layout(source, folder):
    """The layout and the estimate of the source's best row, as a new trace of it has them."""
    path = folder / f"from-{source.name}"
    ranksweep("trace", "--from", source, "--set", "trace.steps=1", "-o", path)
    columns = contents(path)
    return {key: columns[f"results/{key}"][0] for key in ["tp", "pp", "dp", "micro_batch", "recompute", "step_time_s"]}


@pytest.mark.parametrize("fixture", sorted(FIXTURES.glob("*.h5")), ids=lambda path: path.name)
def test_every_fixture_gives_a_launch_command_and_a_trace(fixture, tmp_path):
    columns = contents(fixture)
    best = (columns["results/tokens_per_s"] * columns["results/fits"]).argmax()
    traced = traced_layout(fixture, tmp_path)
    for key in ["tp", "pp", "dp", "micro_batch", "recompute"]:
        assert traced[key] == columns[f"results/{key}"][best], key
    emitted = report("best", fixture, "--top", 1, "--emit", "megatron").stdout
    assert f"--micro-batch-size {traced['micro_batch']}\n" in emitted


def test_a_row_depends_neither_on_its_number_nor_on_columns_that_hold_defaults(tmp_path):
    changed = tmp_path / "changed.h5"
    shutil.copy(FIXTURE, changed)
    with h5py.File(changed, "r+") as file:
        file["results/point"][...] = file["results/point"][...] + 10**6
        del file["results/cp_comm"]
    assert traced_layout(changed, tmp_path) == traced_layout(FIXTURE, tmp_path)
    before, after = (report("best", path, "--top", 1, "--emit", "megatron").stdout for path in [FIXTURE, changed])
    assert after == before.replace("# Point 1,", "# Point 1000001,")
