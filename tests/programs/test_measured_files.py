"""Finding, naming and reading measured files, as people really save them."""
import gzip
import json

import pytest
from harness import needs_shared, report, report_json
from measurements import SAMPLES, by_name, write, write_events

ROWS = [("a", 1250.5), ("b", 12.25), ("a", 3.0), ("b", 7.75)]
CLEAN = "name,latency_ms\n" + "".join(f"{name},{value}\n" for name, value in ROWS)
RECORDS = [{"name": name, "latency_ms": value} for name, value in ROWS]
LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
SAME_AS_CLEAN = {
    "semicolons.csv": EUROPEAN,
    "thousands.csv": EUROPEAN.replace("1250", "1.250"),
    "tabs.tsv": CLEAN.replace(",", "\t"),
    "tabs-and-commas.txt": EUROPEAN.replace(";", "\t"),
    "mark.csv": "\ufeff" + CLEAN,
    "utf16.csv": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "returns.csv": CLEAN.replace("\n", "\r"),
    "title.csv": "Latencies, March\n\n" + CLEAN,
    "padded-title.csv": "Latencies,\n,\n" + CLEAN,
    "details.csv": "Exported by,me\nRows,4\n\n" + CLEAN,
    "sep.csv": "sep=;\n" + EUROPEAN,
    "blanks.csv": CLEAN.replace("\n", "\n\n") + ",\n",
    "names.csv": CLEAN.replace("name,latency_ms", " Name , Latency (ms)"),
    "units-row.csv": CLEAN.replace("latency_ms", "latency\n,ms"),
    "units-in-cells.csv": CLEAN.replace("5\n", "5 ms\n"),
    "quoted.csv": '"name","latency_ms"\n' + "".join(f'"{name}", "{value:,}"\n' for name, value in ROWS),
    "trailing.csv": CLEAN.replace("\n", ",\n").replace("ms,", "ms"),
    "total.csv": CLEAN + "Total,1273.5\n",
    "joined.csv": CLEAN.replace("a,3.0", "name,latency_ms\n# second day\na,3.0"),
    "numpy.csv": "# " + CLEAN,
    "unended.csv": CLEAN.rstrip(),
    "packed.csv.gz": gzip.compress(CLEAN.encode()),
    "lines.jsonl": LINES,
    "lines.jsonl.gz": gzip.compress(LINES[:40].encode()) + gzip.compress(LINES[40:].encode()),
    "utf16.jsonl": LINES.encode("utf-16"),
    "texts.jsonl": LINES.replace("12.25", '"12.25"'),
    "records.json": json.dumps(RECORDS, indent=1),
    "wrapped.json": "// a remark\n" + json.dumps({"version": 1, "results": RECORDS}).replace("}]", "},]"),
    "columns.json": json.dumps({"name": [row[0] for row in ROWS], "latency_ms": [row[1] for row in ROWS]}),
    "pandas.json": json.dumps({key: dict(enumerate(row[key] for row in RECORDS)) for key in RECORDS[0]}),
}


def first_dataset(*arguments):
    result = report_json("stats", *arguments)
    return {**result["datasets"][0], "warnings": " ".join(result["warnings"])}


@pytest.mark.parametrize("name", SAME_AS_CLEAN)
def test_each_way_to_save_a_table_reads_the_same(tmp_path, name):
    found = report_json("stats", write(tmp_path / name, SAME_AS_CLEAN[name]), "--group-by", "name")
    figures = [(one["name"], one["count"], one["mean"], one["missing"]) for one in found["datasets"]]
    assert (found["column"], figures) == ("latency_ms", [("a", 2, 626.75, 0), ("b", 2, 10, 0)])


@pytest.mark.parametrize("content, options", [
    ("1.5\n2.5\n", []), ("latency_ms\n1,5\n2,5\n", []), ("1,5\n2,5\n", ["--decimal", "comma"]), ("0,1.5\n1,2.5\n", []),
    ("n;latency_ms\n0;1,500\n1;2,500\n", []), ("n\tlatency_ms\n0\t1,500\n1\t2,500\n", ["--decimal", "comma"]),
    ("iter,8,16\n0,1.5,9\n1,2.5,9\n", ["--column", 8]),
])
def test_bare_columns_and_decimal_commas(tmp_path, content, options):
    assert first_dataset(write(tmp_path / "t.csv", content), *options)["mean"] == 2


@pytest.mark.parametrize("name, content, words", [
    ("t.csv", "1,5\n2,5\n", "--decimal comma"),
    ("t.csv", "n\tlatency_ms\n0\t1,500\n", "t.csv:2: latency_ms: '1,500' may have a decimal comma"),
    ("t.csv", CLEAN + "c,about 5\n" + "c,1\n", "t.csv:6: latency_ms: 'about 5' is not a number"),
    ("t.csv", CLEAN + "c,1,2\n", "t.csv:6: this row has 3 cells"),
    ("t.csv", CLEAN + '"c,1\nc,2\n', "t.csv:6: a quote opens"),
    ("t.csv", "name,latency_ms\n", "no rows"),
    ("t.csv", "", "empty"),
    ("t.txt", "0 1.5\n1 2.5\n", "no commas, semicolons, tabs or bars"),
    ("t.csv", "x,y\n1,2\n", "--column: x, y"),
    ("t.csv", "name,latency_ms\na,\nb,NA\n", "all 2 values of latency_ms are missing"),
    ("t.csv", b"PK\x03\x04\x00", "save the table as CSV"),
    ("t.csv", ",".join(["1"] * 20_000), "limit of 10,000 columns"),
    ("t.jsonl", LINES + "{oops}\n" + LINES, "t.jsonl:5: not valid JSON"),
    ("t.jsonl", LINES.replace("3.0", '"fast"'), "t.jsonl:3: latency_ms: 'fast' is not a number"),
    ("t.json", '{\n"step_times": [1,\n2 3]}', "line 3"),
    ("t.json", "[" * 100_000 + "]" * 100_000, "limit of 64 levels"),
    ("t.log", "starting\n", "no line has a step time"),
    ("t.h5", "text", "t.h5"),
], ids=lambda value: str(value)[:24])
def test_bad_files_are_refused_with_the_cause(tmp_path, name, content, words):
    assert words in report("stats", write(tmp_path / name, content), status=2).stderr


def test_a_line_past_the_limit_is_refused(tmp_path):
    path = write(tmp_path / "t.json.gz", gzip.compress(b"1" * (1 << 20)) * 4096)
    assert "the limit for one line is 256 MiB" in report("stats", path, status=2).stderr


@pytest.mark.parametrize("name, content", [
    ("t.csv", "iter,latency_ms,x\n0,2,a\n1,,a\n2,NaN,a\n3,#DIV/0!,a\n4,4,a\n5,1"),
    ("t.jsonl", '{"latency_ms": 2}\n{"latency_ms": null}\n{"latency_ms": NaN}\n{}\n{"latency_ms": 4}\n{"lat'),
])
def test_missing_values_and_a_torn_line_are_counted(tmp_path, name, content):
    found = first_dataset(write(tmp_path / name, content))
    assert (found["count"], found["mean"], found["missing"]) == (2, 3, 3)
    assert "3 missing values" in found["warnings"] and "1 torn last line" in found["warnings"]


def test_a_cut_gzip_file_gives_its_whole_lines_and_a_warning(tmp_path):
    packed = gzip.compress(b"latency_ms\n" + b"1234.5\n" * 100, compresslevel=0)
    found = first_dataset(write(tmp_path / "t.csv.gz", packed[:-40]))
    assert (found["count"], found["min"]) == (95, 1234.5) and "stops early" in found["warnings"]


def test_rows_survive_the_ends_of_blocks(tmp_path):
    rows = range(60_000)
    table = "note,value\r\n" + "".join(f'"x\r\n{row % 3}",{row}\r\n' for row in rows) + "x,oops\r\n"
    assert "t.csv:120002:" in report("stats", write(tmp_path / "t.csv", table), status=2).stderr
    found = report_json("stats", write(tmp_path / "t.csv", table[:-8]), "--group-by", "note")["datasets"]
    assert [(one["count"], one["mean"]) for one in found] == [(20_000, 29_998.5 + shift) for shift in range(3)]
    lines = "".join(f'{{"value": {row}}}\n' for row in rows) + '{"value": 0, "late": {"watts": 5}}\n'
    assert first_dataset(write(tmp_path / "t.jsonl", lines))["count"] == 60_001
    assert first_dataset(tmp_path / "t.jsonl", "--column", "late.watts")["missing"] == 60_000


def test_standard_input_can_be_read():
    assert report_json("stats", "/dev/stdin", input=LINES)["datasets"][0]["count"] == 4


def test_folders_patterns_and_names(tmp_path):
    for folder in ("x/t_10", "x/t_2", "y/t_2"):
        write_events(tmp_path / folder, [1, 2])

    def names(*arguments):
        return list(by_name(report_json("stats", *arguments, cwd=tmp_path)))

    assert names("x") == ["t_2", "t_10"]
    assert names("**/events.jsonl") == names(".") == names(f"{tmp_path}/**") == ["x/t_2", "t_10", "y/t_2"]
    assert names("x", "--name-from", "file") == ["t_2/events", "t_10/events"]
    assert names("one=x/t_2", "one=y/t_2", "all=x") == ["one", "one#2", "all/t_2", "all/t_10"]
    assert names("x", "--name-regex", r"t_(\d+)") == ["2", "10"]
    assert names(".", "--datasets", "y/*,t_10") == ["t_10", "y/t_2"]
    for arguments, words in [(["z"], "no such file"), (["*.csv"], "no file matches"),
                             (["x", "--datasets", "t_3"], "t_2"),
                             (["x", "--name-regex", "q"], "does not match"),
                             (["x", "--column", "latency"], "latency_ms"),
                             (["x", "--where", "iter > 5"], "passes --where"),
                             (["x", "--warmup", 2], "leaves no rows")]:
        assert words in report("stats", *arguments, cwd=tmp_path, status=2).stderr


def test_a_run_saved_twice_is_read_once(tmp_path):
    write_events(tmp_path / "run", [3.1234567, 1, 2])
    write(tmp_path / "run" / "m_latencies_ms.csv", "1.000000\n2.000000\n3.123457\n")
    write(tmp_path / "run" / "other_latencies_ms.csv", "1.0\n2.0\n4.0\n")
    write(tmp_path / "run" / "config.json", '{"seed": 1, "size": 2}')
    found = report_json("stats", tmp_path)
    assert [(one["name"], one["lag1"] is None) for one in found["datasets"]] == [("run", False),
                                                                                 ("other_latencies_ms", True)]
    write(tmp_path / "run" / "summary.txt", "avg_ms=2\n")
    assert len(report_json("stats", *(tmp_path / "run").glob("[ems]*"))["datasets"]) == 1
    assert "holds the same run" in found["warnings"][0] and "config.json" in found["warnings"][1]


def test_throughput_comes_from_the_file_its_name_or_the_options(tmp_path):
    events = write_events(tmp_path / "run", [1, 4])
    bare = write(tmp_path / "m_b8_ms.csv", "1\n4\n")
    table = write(tmp_path / "t.csv", "batch_size,step_time_s\n8,0.001\n2,0.001\n")
    for arguments in ([events], [events, "--batch", 3], [bare, "--batch", 8, "--seq-len", 125],
                      [table, "--seq-len", 125],
                      [bare, "--name-regex", r"(?P<model>\w)_b(?<batch>\d+)", "--seq-len", 125]):
        assert first_dataset(*arguments)["throughput"]["mean"] == 625_000
        assert first_dataset(*arguments, "--column", "throughput")["max"] == 1e6
    assert first_dataset(events, "--where", "tokens_per_s < 1M and model == m")["mean"] == 4
    assert "--batch and --seq-len" in report("stats", bare, "--column", "throughput", status=2).stderr
    assert [one["mean"] for one in report_json("stats", events, table)["datasets"]] == [2.5, 1]


def test_summary_lists_columns_and_datasets(tmp_path):
    found = report_json("summary", write(tmp_path / "t.csv", "gpu,watts,fan\na,1,\nb,3,7\n"))
    columns = by_name(found["files"][0], "columns")
    assert (columns["gpu"]["values"], columns["watts"]["max"], columns["fan"]["missing"]) == (["a", "b"], 3, 1)
    assert list(by_name(report_json("summary", tmp_path / "t.csv", "--column", "watts", "--group-by",
                                    "gpu"))) == ["a", "b"]


def test_names_stay_text_in_every_format(tmp_path):
    arguments = ["stats", write(tmp_path / "t.csv", "g,value\n=1+1,1\n<b>\x1b[2J,2\n"), "--group-by", "g", "--format"]
    assert "\n'=1+1," in report(*arguments, "csv").stdout
    assert "<b>" not in report(*arguments, "markdown").stdout
    assert "\x1b" not in report(*arguments, "table").stdout


def test_log_lines_of_each_kind(tmp_path):
    step = "\x1b[32m[7]: iteration {}/ 9 | elapsed time per iteration {} | global batch size: 4 | lm loss: 2.5E+00 |\n"
    log = ("  seq_length ....... 500\n" + step.format(1, "(ms): 4000.0") + "time (ms) | optimizer: 7.5\n"
           + 2 * step.format(2, "(s): 2.0") + step.format(3, "(ms): 1000.0/2333.3") + step.format(4,
                                                                                                  "(ms): 1234.5")[:64])
    path = write(tmp_path / "slurm-1.out", log)
    found = first_dataset(path)
    assert (found["count"], found["min"], found["p50"], found["throughput"]["max"]) == (3, 1, 2, 2000)
    assert "torn" in found["warnings"] and "repeat" in found["warnings"]
    assert first_dataset(path, "--column", "optimizer_ms")["mean"] == 7.5
    assert first_dataset(path, "--column", "lm_loss", "--where", "iter > 1")["count"] == 2
    glued = step.format(1, "(s): 1")[:-1] + step.format(2, "(s): 3").replace(" ", "\u00a0")
    assert first_dataset(write(tmp_path / "glued.log", glued))["mean"] == 2
    bar = "Epoch 0: 1%| | 1/99 [00:01<01:00, loss=3, global_step={}, train_step_timing in s={}]\r"
    assert first_dataset(write(tmp_path / "nemo.txt", bar.format(0, 1.5) * 2 + bar.format(1, 2.5)))["mean"] == 2


@needs_shared
def test_every_sample_log_is_read():
    found = report_json("stats", SAMPLES / "megatron" / "*.log")["datasets"]
    assert [(one["count"], one["max"]) for one in found] == [
        (count, pytest.approx(most, rel=1e-12))
        for count, most in [(20, 2.1522), (3, 5.8299), (1, 20.2891), (7, 107.53), (6, 0.03215), (1, 1.4608)]]
