"""Each way to install gives programs that run the main job from any folder, and need no checkout."""
import filecmp
import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import BUILD, ROOT, call, ranksweep_json

REFERENCE_JOB = ROOT / "sweeps" / "reference-job.yaml"


def cache_entry(name):
    found = re.search(rf"^{name}:\w+=(.*)$", (BUILD / "CMakeCache.txt").read_text(), re.MULTILINE)
    return found[1] if found else ""


def check_main_job(prefix, folder, under=()):
    folder.mkdir()
    spec = prefix / "share" / "ranksweep" / "sweeps" / "quickstart.yaml"
    call(*under, "mpirun", "-n", 2, prefix / "bin" / "ranksweep", "run", spec, "-o", "out.h5", "--threads", 1,
         cwd=folder)
    report = call(*under, prefix / "bin" / "ranksweep-report", "best", "out.h5", "--format", "json", cwd=folder)
    best = json.loads(report.stdout)
    assert len(best) == 10 and all(point["fits"] for point in best)


def check_contents(prefix, folder):
    for program in (prefix / "bin").iterdir():
        assert str(BUILD) not in call("readelf", "--dynamic", program).stdout
        script = prefix / "share" / "bash-completion" / "completions" / f"{program.name}.bash"
        assert program.name in call("bash", "-c", 'source "$0" && complete -p', script).stdout
    data = prefix / "share" / "ranksweep"
    assert "layout" in json.loads((data / "ranksweep.schema.json").read_text())["properties"]
    assert (data / "slurm" / "sweep.sbatch").is_file()
    assert (prefix / "share" / "doc" / "ranksweep" / "docs" / "spec.md").is_file()
    if cache_entry("RANKSWEEP_WASM_WORKS") and cache_entry("RANKSWEEP_ANALYZER") == "ON":
        call(prefix / "bin" / "ranksweep-report", "analyzer", "-o", folder / "fresh.html")
        assert filecmp.cmp(data / "analyzer.html", folder / "fresh.html", shallow=False)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """An installation that was moved afterwards."""
    folder = tmp_path_factory.mktemp("install")
    call("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved here")


def test_cmake_install(prefix, tmp_path):
    check_contents(prefix, tmp_path)
    check_main_job(prefix, tmp_path / "work")


def test_an_installation_needs_neither_checkout_nor_build(prefix, tmp_path):
    hide = 'mount -t tmpfs tmpfs "$1"; mount -t tmpfs tmpfs "$2"; shift 2; exec "$@"'
    hidden = ["unshare", "--map-root-user", "--mount", "bash", "-ec", hide, "-", BUILD, ROOT]
    if subprocess.run([*hidden, "true"], capture_output=True).returncode != 0:
        pytest.skip("hiding the checkout needs a tmpfs in a private namespace")
    assert call(*hidden, "ls", "-A", ROOT).stdout == ""
    check_main_job(prefix, tmp_path / "work", hidden)


def test_another_project_calls_the_estimate(prefix, tmp_path):
    shutil.copytree(ROOT / "tests" / "consumer" / "project", tmp_path / "source")
    call("cmake", "-S", tmp_path / "source", "-B", tmp_path / "build", f"-DCMAKE_PREFIX_PATH={prefix}",
         f"-DCMAKE_CXX_COMPILER={cache_entry('CMAKE_CXX_COMPILER') or 'c++'}")
    call("cmake", "--build", tmp_path / "build")
    consumer = tmp_path / "build" / "consumer"
    row = dict(line.split("=", 1) for line in call(consumer, REFERENCE_JOB, "layout.zero=0,1").stdout.splitlines())
    expected = ranksweep_json("estimate", REFERENCE_JOB, "--set", "layout.zero=1")
    assert float(row["step_time_s"]) == expected["step_time_s"]
    assert float(row["steps_per_hour"]) == pytest.approx(3600 / expected["step_time_s"], rel=1e-5)
    assert (row["bottleneck"], row["fits"], row["cost"]) == (expected["bottleneck"], "true", "")
    assert "unknown key 'tq'" in call(consumer, REFERENCE_JOB, "layout.tq=2", status=2).stderr


@pytest.mark.skipif(not shutil.which("dpkg-shlibdeps"), reason="dpkg-shlibdeps is absent")
def test_debian_package(tmp_path):
    call("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path)
    [package] = tmp_path.glob("ranksweep_*.deb")
    depends = {entry.split()[0] for entry in call("dpkg-deb", "--field", package, "Depends").stdout.split(",")}
    assert "openmpi-bin" in depends
    call("dpkg-deb", "--extract", package, tmp_path / "root")
    prefix = tmp_path / "root" / "usr"
    needed = {name for binary in [*prefix.glob("bin/*"), *prefix.rglob("libranksweep.so")]
              for name in re.findall(r"\(NEEDED\).*\[(.*)\]", call("readelf", "--dynamic", binary).stdout)}
    owners = call("dpkg-query", "--search", *(f"*/{name}" for name in needed)).stdout.splitlines()
    assert {Path(line.split()[-1]).name for line in owners if line.split(":")[0] in depends} == needed
    check_contents(prefix, tmp_path)
    check_main_job(prefix, tmp_path / "work")
