"""CI's own checks fail when a test, a tool or a file is absent."""
import shutil
import subprocess
import sys

import pytest
from harness import BUILD, ENVIRONMENT, ROOT, call

PROJECT = f"""
cmake_minimum_required(VERSION 3.25)
project(sample CXX)
find_package(GTest REQUIRED)
find_package(fmt REQUIRED)
enable_testing()
include("{ROOT}/tools/cmake/testing.cmake")
add_executable(sample sample.cpp)
foreach(suite Passes LacksShared LacksTool Disabled Empty)
  ranksweep_gtest(g${{suite}} sample LABELS unit ARGS --gtest_filter=${{suite}}.*)
endforeach()
foreach(case passes lacks_shared lacks_tool is_known_to_fail)
  add_test(NAME py_${{case}} COMMAND "{sys.executable}" -m pytest --junitxml=test-reports/py_${{case}}.xml
    ${{PROJECT_SOURCE_DIR}}/test_sample.py::test_${{case}})
endforeach()
add_test(NAME silent COMMAND true)
"""
GOOGLE_TESTS = """
#include <gtest/gtest.h>
TEST(Passes, One) {}
TEST(LacksShared, One) { GTEST_SKIP() << "../shared is absent"; }
TEST(LacksTool, One) { GTEST_SKIP() << "no abacus"; }
TEST(Disabled, DISABLED_One) {}
"""
PYTHON_TESTS = """
import pytest
def test_passes(): pass
def test_lacks_shared(): pytest.skip("../shared is absent")
def test_lacks_tool(): pytest.importorskip("abacus")
def test_is_known_to_fail(): pytest.xfail("later")
"""


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    """A checkout with the real scripts, and a test for each way of not running."""
    folder = tmp_path_factory.mktemp("checks") / "checkout"
    (folder / "tools").mkdir(parents=True)
    for script in ["run-tests", "check_skips.py"]:
        shutil.copy(ROOT / "tools" / script, folder / "tools")
    for name, text in [("CMakeLists.txt", PROJECT), ("sample.cpp", GOOGLE_TESTS), ("test_sample.py", PYTHON_TESTS)]:
        (folder / name).write_text(text)
    call("cmake", "-S", folder, "-B", folder / "build")
    call("cmake", "--build", folder / "build")
    return folder


def run_tests(sample, pattern, strict="ON", status=0):
    environment = {**ENVIRONMENT, "RANKSWEEP_STRICT": strict}
    return call("tools/run-tests", "build", "-R", pattern, cwd=sample, env=environment, status=status)


def test_a_test_that_does_not_run_fails_a_strict_run(sample):
    run_tests(sample, "Tool|silent", strict="OFF")
    faults = run_tests(sample, ".", status=1).stderr.splitlines()
    assert [fault.removeprefix("check_skips: ").partition(" skipped: ")[0] for fault in faults] == [
        "gLacksTool: One was", "gDisabled: DISABLED_One is disabled", "gEmpty has no tests",
        "py_lacks_tool: test_lacks_tool was", "py_is_known_to_fail: test_is_known_to_fail was",
        "silent left no report, so it did not run"]


def test_only_its_absence_excuses_the_tests_of_shared(sample):
    pattern = "[Pp]asses|[Ss]hared"
    assert "gLacksShared: One was skipped" in run_tests(sample, pattern).stdout
    (sample.parent / "shared").mkdir()
    try:
        assert run_tests(sample, pattern, status=1).stderr.count("../shared is absent") == 2
    finally:
        (sample.parent / "shared").rmdir()


def refusals(source, build, *options):
    errors = call("cmake", "-S", source, "-B", build, "-DRANKSWEEP_STRICT=ON", *options, status=1).stderr
    return " ".join(errors.split())


def test_a_strict_build_leaves_nothing_out(tmp_path):
    missing = ["-DCMAKE_DISABLE_FIND_PACKAGE_GTest=ON", "-DRANKSWEEP_WASM_COMPILER=OFF", "-DRANKSWEEP_CHART_JS=OFF",
               "-DPROTOZERO_INCLUDE_DIR=OFF"]
    errors = refusals(ROOT, tmp_path, *missing)
    for tool in ["GoogleTest", "Without a WebAssembly toolchain", "Chart.js", "protozero"]:
        assert f"RANKSWEEP_STRICT: {tool}" in errors
    call("cmake", tmp_path, "-DRANKSWEEP_STRICT=OFF")


def test_a_strict_build_needs_python_and_tests_for_each_library(tmp_path):
    source = tmp_path / "source"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns("build", "build-*", ".*"))
    (source / "tests" / "io" / "text").rename(source / "tests" / "io" / "words")
    errors = refusals(source, tmp_path / "build", "-DRANKSWEEP_PYTHON=OFF")
    assert "RANKSWEEP_STRICT: No Python" in errors
    assert "src/io/text has no unit tests" in errors
    assert "words/text_test.cpp is in no library's folder" in errors


def test_the_lint_fails_when_it_finds_no_files(tmp_path):
    (tmp_path / "tools").mkdir()
    shutil.copy(ROOT / "tools" / "lint", tmp_path / "tools")
    call("git", "init", tmp_path)
    assert "found no files" in call(tmp_path / "tools" / "lint", stdin=subprocess.DEVNULL, status=1).stderr


@pytest.mark.parametrize("name", ["packs_avx2", "packs_avx512"])
def test_code_for_wide_registers_shares_no_function_with_other_files(name):
    """The linker could choose its copy, which would then crash a processor without those registers."""
    (compiled,) = list(BUILD.glob(f"src/core/training/**/{name}.cpp.o")) or pytest.skip("this build has no wide packs")
    symbols = subprocess.run(["nm", "--demangle", "--defined-only", compiled], capture_output=True, text=True,
                             check=True).stdout.splitlines()
    assert [line for line in symbols if " W " in line and "PacksOf<double __vector(" not in line] == []
