"""The rules for writing files and standard streams, held against every command of both programs."""
import contextlib
import json
import os
import re
import resource
import shutil
import signal
import stat
import subprocess
from pathlib import Path

import pytest

from harness import ENVIRONMENT, RANKSWEEP, REPORT, ROOT, call, ranksweep
from sweeps import BENCH, bytes_in, wait_until

JOB = {"cluster": "4 x a100-sxm-80gb", "training": {"seq_len": 256, "global_batch": 4}, "layout": {"tp": 2, "pp": 2}}
MODEL = {"family": "gpt", "layers": 4, "hidden": 512, "heads": 8, "vocab": 32000}
CONFIG = {"model_type": "llama", "num_hidden_layers": 4, "hidden_size": 512, "intermediate_size": 2048,
          "num_attention_heads": 8, "vocab_size": 32000}
LATENCIES = "latency_ms\n" + "".join(f"{10 + step % 7}\n" for step in range(40))
TEXTS = {
    "spec.yaml": json.dumps({"model": MODEL, **JOB}),
    "naming.yaml": json.dumps({"model": "./hf", "profile": "profile.yaml", **JOB}),
    "hf/config.json": json.dumps(CONFIG),
    "profile.yaml": "devices: {ampere: {gemm_efficiency: 0.7}}\n",
    "job.args": "--num-layers 4 --hidden-size 512 --num-attention-heads 8 --seq-length 256 --vocab-size 32000 "
                "--global-batch-size 4 --micro-batch-size 1\n",
    "train.log": "".join(f" iteration {step}/ 20 | elapsed time per iteration (ms): 12.5 |\n" for step in range(1, 21)),
    "runs.csv": "".join((ROOT / "sweeps" / "megatron-papers.csv").read_text().splitlines(keepends=True)[:2]),
    "naming.csv": "model,device,gpus,seq_len,global_batch,step_time_s\nhf/config.json,a100-sxm-80gb,4,256,4,0.01\n",
    "shared/a.csv": LATENCIES,
    "shared/deep/b.csv": LATENCIES,
    "solo/a.csv": LATENCIES,
    "bin/sbatch": '#!/bin/sh\necho "$@" >> sbatch-calls\necho 7\n',
}

CALIBRATE = [RANKSWEEP, "calibrate", "--no-cross-validation"]
# Each of these writes the name that follows it.
FILE_WRITERS = {
    "run": [RANKSWEEP, "run", "spec.yaml", "-o"],
    "plan -o": [RANKSWEEP, "plan", "spec.yaml", "-o"],
    "trace": [RANKSWEEP, "trace", "spec.yaml", "-o"],
    "trace --from": [RANKSWEEP, "trace", "--from", "sweep.h5", "-o"],
    "merge": [RANKSWEEP, "merge"],
    "submit": [RANKSWEEP, "submit", "run", "spec.yaml", "--array", 1, "-o"],
    "calibrate": [*CALIBRATE, "runs.csv", "-o"],
    "html": [REPORT, "html", "shared", "-o"],
    "analyzer": [REPORT, "analyzer", "-o"],
    "export results": [REPORT, "export", "sweep.h5", "--to", "csv", "-o"],
    **{f"export {to}": [REPORT, "export", "traces.h5", "--trace", 0, "--to", to, "-o"]
       for to in ["perfetto", "goal", "matrix"]},
}
# These write a folder, and that file is one of those in it.
FOLDER_WRITERS = {
    f"export {to} {traces}": ([REPORT, "export", "traces.h5", "--traces", traces, "--to", to, "-o"], member)
    for to, traces, member in [
        ("csv", "0", "compute_timeseries.csv"), ("chakra", "0", "groups.json"), ("kineto", "0", "rank-1.json"),
        ("kineto", "0-1", "trace-1/rank-1.json"), ("perfetto", "0-1", "trace-1.json"), ("goal", "0-1", "trace-1.goal")]}
WRITERS = {**FILE_WRITERS, **{name: words for name, (words, _) in FOLDER_WRITERS.items()}}
JOBS = ["run", "plan -o", "trace", "trace --from", "merge"]  # They keep their unfinished work in out.parts.
PRINTERS = {
    "estimate": [RANKSWEEP, "estimate", "spec.yaml"],
    "plan": [RANKSWEEP, "plan", "spec.yaml"],
    "diagnose": [RANKSWEEP, "diagnose", "train.log", "--megatron-args", "job.args", "--cluster", "4 x a100-sxm-80gb"],
    "ranks": [RANKSWEEP, "ranks"],
    "validate": [RANKSWEEP, "validate", "runs.csv"],
    "status": [RANKSWEEP, "status", "sweep.h5"],
    **{name: [RANKSWEEP, name] for name in ["devices", "models", "schema", "--help", "--version", "--bash-completion"]},
    **{name: [REPORT, name, "sweep.h5"] for name in ["summary", "best"]},
    **{name: [REPORT, name, "shared"] for name in ["stats", "fairness", "significance"]},
    "tenancy": [REPORT, "tenancy", "shared", "--batch", 4, "--seq-len", 256],
    "hogging": [REPORT, "hogging", "shared/a.csv", "--baseline", "solo"],
    "per-core": [REPORT, "per-core", "traces.h5", "--trace", 0],
}
COMMANDS = {**PRINTERS, **{name: [*words, "out"] for name, words in WRITERS.items()}}
SILENT = ["merge", "html", "analyzer"]  # They print nothing on standard output.
SIGNALS = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]


@pytest.fixture(scope="module", name="inputs")
def small_inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    for name, text in TEXTS.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    (folder / "bin" / "sbatch").chmod(0o755)
    ranksweep("run", "spec.yaml", "-o", "sweep.h5", cwd=folder)
    ranksweep("run", "spec.yaml", "-o", "ready", "--no-merge", cwd=folder)
    ranksweep("trace", "spec.yaml", "--set", "trace={steps: 2, jitter: 1%, seed: [1, 2]}", "-o", "traces.h5",
              cwd=folder)
    return folder


@pytest.fixture(autouse=True)
def work_among_the_inputs(inputs, tmp_path, monkeypatch, request):
    """Each test runs in its own copy, with a stand-in for sbatch first on PATH."""
    monkeypatch.chdir(shutil.copytree(inputs, tmp_path / "work"))
    monkeypatch.setitem(ENVIRONMENT, "PATH", f"{inputs / 'bin'}:{ENVIRONMENT['PATH']}")
    if "name" in request.fixturenames and request.getfixturevalue("name") == "merge":
        os.rename("ready.parts", "out.parts")


def snapshot():
    """Every entry under the working folder, with its identity and what it holds."""
    def describe(path):
        status = path.lstat()
        return status.st_mode, status.st_ino, path.read_bytes() if stat.S_ISREG(status.st_mode) else None

    return {path: describe(path) for path in Path().rglob("*")}


def partials():
    return [name for folder in [".", "out"] if os.path.isdir(folder)
            for name in Path(folder).iterdir() if name.suffix == ".partial"]


def refusal(*words):
    """The message of a command that must exit 2 before its work, and change nothing."""
    before = snapshot()
    done = call(*words, status=2, timeout=60)
    assert snapshot() == before
    assert not done.stdout and "Computing" not in done.stderr
    return done.stderr


def make_node(path, kind):
    if kind == "folder":
        return os.mkdir(path)
    if kind.endswith("link"):
        Path("target").write_text("mine")
        return os.symlink(os.path.abspath("target" if kind == "link" else "absent"), path)
    mode, minor = {"pipe": (stat.S_IFIFO, 0), "socket": (stat.S_IFSOCK, 0), "device": (stat.S_IFCHR, 3),
                   "full device": (stat.S_IFCHR, 7)}[kind]
    try:
        return os.mknod(path, mode | 0o600, os.makedev(1, minor))
    except PermissionError:
        return pytest.skip("making a device node needs root")


def status_of(words, **options):
    return subprocess.run([str(word) for word in words], env=ENVIRONMENT, timeout=120, **options).returncode


@contextlib.contextmanager
def started(words, ignored=None):
    def set_signals():
        for number in SIGNALS:
            signal.signal(number, signal.SIG_IGN if number == ignored else signal.SIG_DFL)

    with subprocess.Popen([str(word) for word in words], env=ENVIRONMENT, preexec_fn=set_signals) as process:
        try:
            yield process
        finally:
            process.kill()


def written():
    """The bytes of the output, be it a file or a folder."""
    return {path: path.read_bytes() for path in [Path("out"), *Path("out").rglob("*")] if path.is_file()}


@pytest.mark.parametrize("program", [RANKSWEEP, REPORT], ids=lambda path: path.name)
def test_the_tables_here_hold_every_command(program):
    listed = set(re.findall(r"^  ([a-z][a-z-]+) ", call(program, "--help").stdout, re.MULTILINE))
    assert listed == {words[1] for words in COMMANDS.values() if words[0] == program and words[1][0] != "-"}
    writing = {name for name in listed if "--force" in call(program, name, "--help").stdout}
    assert writing == {words[1] for words in WRITERS.values() if words[0] == program}


READS = [
    *[([RANKSWEEP, *command, *options], source)
      for command in [["run"], ["trace"], ["submit", "run"]]
      for options, source in [
          (["spec.yaml"], "spec.yaml"),
          (["spec.yaml", "--profile", "profile.yaml"], "profile.yaml"),
          (["naming.yaml"], "profile.yaml"),
          (["naming.yaml"], "hf/config.json"),
          (["spec.yaml", "--model", "hf/config.json"], "hf/config.json"),
          (["--megatron-args", "job.args", "--cluster", JOB["cluster"]], "job.args")]],
    ([RANKSWEEP, "run", "spec.yaml", "--no-merge"], "spec.yaml"),
    ([RANKSWEEP, "run", "spec.yaml", "--task", "0/2"], "spec.yaml"),
    ([RANKSWEEP, "trace", "--from", "sweep.h5"], "sweep.h5"),
    ([*CALIBRATE, "runs.csv"], "runs.csv"),
    ([*CALIBRATE, "runs.csv", "--profile", "profile.yaml"], "profile.yaml"),
    ([*CALIBRATE, "runs.csv", "naming.csv"], "hf/config.json"),
    ([REPORT, "html", "sweep.h5", "shared/a.csv"], "shared/a.csv"),
    ([REPORT, "html", "mine=shared/a.csv"], "shared/a.csv"),
    ([REPORT, "html", "shared"], "shared/deep/b.csv"),
    ([REPORT, "html", "sh*/**/*.csv"], "shared/deep/b.csv"),
    ([REPORT, "html", "shared/a.csv", "--baseline", "solo"], "solo/a.csv"),
    ([REPORT, "analyzer", "--profile", "profile.yaml"], "profile.yaml"),
    ([REPORT, "export", "sweep.h5", "--to", "csv"], "sweep.h5"),
    ([REPORT, "export", "traces.h5", "--to", "csv", "--results"], "traces.h5"),
    *[([REPORT, "export", "traces.h5", "--trace", 0, "--to", to], "traces.h5")
      for to in ["csv", "chakra", "kineto", "perfetto", "goal"]],
]


@pytest.mark.parametrize("words, source", READS, ids=[" ".join(map(str, words[1:])) for words, _ in READS])
def test_an_input_is_never_replaced_under_any_name(words, source):
    os.symlink(source, "soft")
    os.link(source, "hard")
    os.symlink(".", "here")
    for name in [source, f"./{source}", os.path.abspath(source), f"here/{source}", "soft", "hard"]:
        assert "is the input" in refusal(*words, "-o", name, "--force")
    assert "is the input" in refusal(*words, "-o", source)


def test_two_ranks_refuse_once():
    assert refusal("mpirun", "-n", 2, *WRITERS["run"], "spec.yaml", "--force").count("is the input") == 1


@pytest.mark.parametrize("name", ["run", "trace", "calibrate", "export results"])
def test_an_input_read_through_a_link_is_never_replaced(name):
    source = next(word for word in WRITERS[name][2:] if os.path.isfile(word))
    os.rename(source, "out")
    os.symlink("out", source)
    assert f"out is the input {source}" in refusal(*WRITERS[name], "out", "--force")


@pytest.mark.parametrize("name", FOLDER_WRITERS)
def test_an_input_inside_the_output_folder_is_never_replaced(name):
    words, member = FOLDER_WRITERS[name]
    call(*words, "out")
    os.unlink(f"out/{member}")
    os.link("traces.h5", f"out/{member}")
    assert f"out/{member} is the input" in refusal(*words, "out", "--force")


@pytest.mark.parametrize("member", ["plan", "scratch-spec.yaml"])
def test_an_input_among_the_parts_is_never_removed(member):
    os.mkdir("out.parts")
    shutil.copy("spec.yaml", f"out.parts/{member}")
    assert "is the input" in refusal(RANKSWEEP, "run", f"out.parts/{member}", "-o", "out", "--force")


KINDS = {"pipe": "a named pipe", "socket": "a socket", "device": "a device", "link": "a symbolic link",
         "dangling link": "a symbolic link", "folder": "a folder"}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", FILE_WRITERS)
def test_only_a_regular_file_is_replaced(name, kind):
    make_node("out", kind)
    assert f"out is {KINDS[kind]}" in refusal(*WRITERS[name], "out", "--force")


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", FOLDER_WRITERS)
def test_a_folder_replaces_only_regular_files_inside_it(name, kind):
    words, member = FOLDER_WRITERS[name]
    if kind != "folder":
        make_node("taken", kind)
        assert f"taken is {KINDS[kind]}" in refusal(*words, "taken", "--force")
    call(*words, "out")
    os.unlink(f"out/{member}")
    make_node(f"out/{member}", kind)
    assert f"out/{member} is {KINDS[kind]}" in refusal(*words, "out", "--force")


@pytest.mark.parametrize("name, path", [
    ("run", "out.parts"), ("run", "out.parts/plan"), ("merge", "out.parts/published"), ("submit", "out.job"),
    ("submit", "out.job/submitted"), ("export kineto 0-1", "out/trace-1")])
def test_what_a_command_writes_on_the_way_follows_the_same_rules(name, path):
    Path(path).parent.mkdir(exist_ok=True)
    make_node(path, "pipe")
    assert f"{path} is a named pipe" in refusal(*WRITERS[name], "out", "--force")


@pytest.mark.parametrize("pattern", ["spec-*.yaml", "run-*.sbatch", "merge-*.sbatch"])
def test_submit_checks_every_file_before_it_calls_sbatch(pattern):
    call(*COMMANDS["submit"])
    (path,) = Path("out.job").glob(pattern)
    path.unlink()
    make_node(path, "pipe")
    assert "is a named pipe" in refusal(*COMMANDS["submit"])


def test_a_jobs_saved_spec_can_be_submitted_again():
    call(*COMMANDS["submit"])
    (spec,) = Path("out.job").glob("spec-*.yaml")
    before = snapshot()[spec]
    ranksweep("submit", "run", spec, "-o", "out")
    assert snapshot()[spec] == before
    assert len(Path("sbatch-calls").read_text().splitlines()) == 3


@pytest.mark.parametrize("name", sorted(WRITERS.keys() - {"submit"}))
def test_only_force_replaces_a_file(name):
    path = Path("out", FOLDER_WRITERS[name][1]) if name in FOLDER_WRITERS else Path("out")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("mine")
    assert "--force" in refusal(*COMMANDS[name])
    call(*COMMANDS[name], "--force")
    assert path.stat().st_size > len("mine") and not partials()


@pytest.mark.parametrize("name", sorted(WRITERS.keys() - {"merge"}))
def test_a_place_that_cannot_be_written_is_refused_first(name):
    assert "absent/out: cannot write in " in refusal(*WRITERS[name], "absent/out")
    assert "too long" in refusal(*WRITERS[name], "x" * 300)
    assert "name " in refusal(*WRITERS[name], "")


def test_a_link_to_a_folder_is_written_through():
    os.mkdir("elsewhere")
    os.symlink("elsewhere", "out")
    call(*COMMANDS["export csv 0"])
    call(*WRITERS["run"], "out/sweep.h5")
    assert sorted(os.listdir("elsewhere")) == ["compute_timeseries.csv", "messages_timeseries.csv", "sweep.h5"]
    assert os.path.islink("out")


@pytest.fixture(scope="module", name="long_trace")
def trace_that_is_slow_to_export(tmp_path_factory):
    path = tmp_path_factory.mktemp("long") / "long.h5"
    ranksweep("trace", ROOT / "sweeps" / "reference-job.yaml", "--set", "trace.steps=4", "-o", path)
    return path


def stop_while_it_writes(process):
    """Leaves the process stopped, with some of its output staged."""
    def has_staged_bytes():
        with contextlib.suppress(FileNotFoundError):
            return any(file.stat().st_size for folder in partials() for file in folder.iterdir())
        return False

    wait_until(has_staged_bytes, seconds=60)
    process.send_signal(signal.SIGSTOP)
    assert partials()


@pytest.mark.parametrize("number", SIGNALS, ids=lambda number: number.name)
@pytest.mark.parametrize("earlier", [False, True])
@pytest.mark.parametrize("to", ["csv", "chakra", "kineto", "perfetto", "goal"])
def test_an_interrupted_export_leaves_everything_as_it_was(long_trace, to, earlier, number):
    if earlier:
        call(REPORT, "export", "traces.h5", "--trace", 0, "--to", to, "-o", "out")
    before = snapshot()
    with started([REPORT, "export", long_trace, "--to", to, "-o", "out", "--force"]) as process:
        stop_while_it_writes(process)
        process.send_signal(number)
        process.send_signal(signal.SIGCONT)
        assert process.wait(60) == -number
    assert snapshot() == before


def test_an_export_under_nohup_goes_on(long_trace):
    with started([REPORT, "export", long_trace, "--to", "kineto", "--steps", 0, "-o", "out"], signal.SIGHUP) as process:
        stop_while_it_writes(process)
        process.send_signal(signal.SIGHUP)
        process.send_signal(signal.SIGCONT)
        assert process.wait(120) == 0
    assert len(os.listdir("out")) == 128 and not partials()


@pytest.mark.parametrize("number", SIGNALS, ids=lambda number: number.name)
@pytest.mark.parametrize("name", ["calibrate", "html", "analyzer", "export results"])
def test_a_signal_leaves_a_small_output_whole_or_absent(name, number):
    """These write for a moment only, so the signal may also come too late."""
    call(*COMMANDS[name])
    whole = written()
    os.unlink("out")
    with started(COMMANDS[name]) as process:
        wait_until(lambda: partials() or process.poll() is not None, pause=0)
        process.send_signal(number)
        assert process.wait(60) in (0, -number)
    assert not partials() and written() in ({}, whole)


@pytest.mark.parametrize("number", SIGNALS, ids=lambda number: number.name)
def test_an_interrupted_run_keeps_only_its_finished_blocks(number):
    with started([RANKSWEEP, "run", *BENCH, "--threads", 1, "-o", "out"]) as process:
        wait_until(lambda: bytes_in("out", "blocks-*"))
        process.send_signal(number)
        assert process.wait(60) == 75
    assert not os.path.exists("out") and not partials()
    assert {name.split("-")[0] for name in os.listdir("out.parts")} == {"plan", "lock", "blocks"}


@contextlib.contextmanager
def broken(kind, streams):
    """Options for subprocess under which each of these streams fails."""
    numbers = [["stdin", "stdout", "stderr"].index(stream) for stream in streams]
    if kind == "closed":
        yield {"preexec_fn": lambda: [os.close(number) for number in numbers]}
        return
    if kind == "broken pipe":
        reading, descriptor = os.pipe()
        os.close(reading)
    else:
        make_node("../full", kind)
        descriptor = os.open("../full", os.O_WRONLY)
    yield dict.fromkeys(streams, descriptor)
    os.close(descriptor)


@pytest.mark.parametrize("kind, streams", [
    ("closed", "stdin stdout stderr"), ("closed", "stdout stderr"), ("closed", "stderr"),
    ("broken pipe", "stdout stderr"), ("full device", "stdout stderr")])
@pytest.mark.parametrize("name", COMMANDS)
def test_a_stream_that_fails_gives_a_status_and_spoils_no_file(name, kind, streams, inputs):
    with broken(kind, streams.split()) as options:
        assert status_of(COMMANDS[name], **options) == (1 if "stdout" in streams and name not in SILENT else 0)
        if name in ["run", "html"]:
            assert status_of(COMMANDS[name], **options) == 2, "the refusal of the second cannot be printed either"
    if name in WRITERS and name != "submit":
        found = written()
        os.rename("out", "../first")
        if name == "merge":
            shutil.copytree(inputs / "ready.parts", "out.parts")
        call(*COMMANDS[name])
        assert found and found == written()


def test_lost_output_is_reported_unless_its_reader_left():
    for kind, message in [("closed", "cannot write to standard output"), ("broken pipe", "^$")]:
        with broken(kind, ["stdout"]) as options:
            done = subprocess.run([RANKSWEEP, "devices"], stderr=subprocess.PIPE, text=True, **options)
        assert done.returncode == 1 and re.search(message, done.stderr)


def test_a_lost_warning_does_not_end_the_work():
    Path("profile.yaml").write_text("devices: {no-such-device: {gemm_efficiency: 0.7}}\n")
    words = [*COMMANDS["run"], "--profile", "profile.yaml", "--force"]
    assert "warning" in call(*words).stderr
    with broken("closed", ["stderr"]) as options:
        assert status_of(words, **options) == 0


def limited_to(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


@pytest.mark.parametrize("name", PRINTERS)
def test_a_file_size_limit_on_the_streams_gives_status_1(name):
    with open("log", "w") as log:
        assert status_of(COMMANDS[name], stdout=log, stderr=log, preexec_fn=limited_to(1)) == 1


@pytest.mark.parametrize("share", [0, 0.5, 0.999])
@pytest.mark.parametrize("name", WRITERS)
def test_a_file_size_limit_gives_status_1_and_keeps_the_earlier_output(name, share, inputs):
    call(*COMMANDS[name])
    files = written() or {path: path.read_bytes() for path in Path("out.job").iterdir()}
    limit = int(share * max(map(len, files.values())))
    if name == "submit":
        shutil.rmtree("out.job")
    if name == "merge":
        shutil.copytree(inputs / "ready.parts", "out.parts")
    before = snapshot()
    assert "File too large" in call(*COMMANDS[name], "--force", status=1, preexec_fn=limited_to(limit)).stderr
    after = snapshot()
    kept = "out.parts" if name in JOBS else "out.job"
    assert {path: entry for path, entry in after.items() if path.parts[0] != kept} == {
        path: entry for path, entry in before.items() if path.parts[0] != kept}
    assert not [path for path in after if path.suffix == ".partial" or path.name.startswith("scratch-")]
    call(*COMMANDS[name], "--force")
