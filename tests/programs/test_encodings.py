"""Every reader takes a text in every encoding, and keeps its letters. Python's codecs write the files."""
import gzip
import json
import subprocess

import pytest
from harness import ENVIRONMENT, RANKSWEEP, REPORT, ROOT, ranksweep_json, report, report_json

NAME = "Měření 実験 🚀"
SPEC = f"""# A remark
model: {{name: {NAME}, family: gpt, layers: 8, hidden: 1024, heads: 8, vocab: 51200}}
cluster: 8 x h100-sxm
training: {{seq_len: 1024, global_batch: 16}}
layout: {{tp: 2}}
"""
RUNS = "\n".join((ROOT / "sweeps" / "megatron-papers.csv").read_text().splitlines()[:2]).replace("1.7B-scaling", NAME)
TABLE = f"name,latency_ms\n{NAME},1.5\n{NAME},2.5\n"
LINES = "".join(json.dumps({"name": NAME, "latency_ms": ms}, ensure_ascii=False) + "\n" for ms in (1.5, 2.5))
ENCODINGS = ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]


def saved(path, content):
    path.write_bytes(content)
    return path


def groups_of(found):
    return [(each["name"], each["count"], each["mean"]) for each in found["datasets"]]


def groups(path, **options):
    return groups_of(report_json("stats", path, "--group-by", "name", **options))


def piped(content, *command):
    done = subprocess.run([*command, "--format", "json"], input=content, capture_output=True, env=ENVIRONMENT)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.fixture(scope="module")
def estimate():
    found = piped(SPEC.encode(), RANKSWEEP, "estimate", "/dev/stdin")
    assert found["model"] == NAME
    return found


@pytest.mark.parametrize("mark, line_end", [("", "\n"), ("\ufeff", "\r\n"), ("", "\r")], ids=["lf", "mark-crlf", "cr"])
@pytest.mark.parametrize("encoding", ENCODINGS)
def test_every_reader_takes_every_encoding(tmp_path, estimate, encoding, mark, line_end):
    def encoded(text):
        return (mark + text).replace("\n", line_end).encode(encoding)

    assert ranksweep_json("estimate", saved(tmp_path / "s.yaml", encoded(SPEC))) == estimate
    runs = ranksweep_json("validate", saved(tmp_path / "runs.csv", encoded(RUNS)))["runs"]
    assert [run["id"] for run in runs] == [NAME]
    assert groups(saved(tmp_path / "t.csv.gz", gzip.compress(encoded(TABLE)))) == [(NAME, 2, 2)]
    assert groups_of(piped(encoded(LINES), REPORT, "stats", "/dev/stdin", "--group-by", "name")) == [(NAME, 2, 2)]


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_an_unmarked_file_may_start_with_one_latin_letter(tmp_path, encoding):
    assert groups(saved(tmp_path / "t.csv", f"Měření\n\n{TABLE}".encode(encoding))) == [(NAME, 2, 2)]


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_a_file_of_many_blocks_is_read_to_its_end(tmp_path, encoding):
    table = "name,latency_ms\r\n" + "a,1\r\n" * 300_000 + f"{NAME},7\r\n"
    assert sorted(groups(saved(tmp_path / "t.csv", table.encode(encoding)))) == [(NAME, 1, 7), ("a", 300_000, 1)]


def test_latin_1_letters_do_not_stop_a_reader(tmp_path, estimate):
    assert ranksweep_json("estimate", saved(tmp_path / "s.yaml", b"# Gr\xf6\xdfe\n" + SPEC.encode())) == estimate
    table = "name,latency_ms\n# 5 µs\nRené,1\nRené,3\nRenè,5\n".encode("latin-1")
    found = groups(saved(tmp_path / "t.csv", table), errors="backslashreplace")  # a warning quotes the bytes as typed
    assert sorted(found) == [("Ren\ufffd", 1, 5), ("Ren\ufffd", 2, 2)]


@pytest.mark.parametrize("content, words", [
    ("a\n1\n".encode("utf-16")[:-1], "t.csv: byte 8 is not valid UTF-16LE; save it as UTF-8"),
    ("a\n🚀".encode("utf-16-be")[:-2], "t.csv: byte 4 is not valid UTF-16BE"),
    (bytes(100), "t.csv: not a text file"),
    ("a\n1\n\0".encode("utf-16"), "t.csv: not a text file"),
])
def test_torn_and_binary_files_are_refused(tmp_path, content, words):
    assert words in report("stats", saved(tmp_path / "t.csv", content), status=2).stderr
