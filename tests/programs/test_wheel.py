"""A wheel, built as pyproject.toml says, in a fresh virtual environment that cannot see the checkout."""
import importlib.util
import json
import os
import shutil
import sys

import pytest
from harness import BUILD, ENVIRONMENT, ROOT, call, ranksweep_json

BACK_END = BUILD / "test-tools" / "wheel"  # tools/setup fills it
JOB = ["--model", "llama-3-8b", "--cluster", "8 x h100-sxm", "--seq-len", "4096", "--global-batch", "64"]
USE = """
import json, pathlib, ranksweep
job = dict(model="llama-3-8b", cluster="8 x h100-sxm", seq_len=4096, global_batch=64)
files = [each.name for each in pathlib.Path(ranksweep.__file__).parent.iterdir()]
print(json.dumps([ranksweep.__file__, files, ranksweep.sweep(**job, set={"layout.tp": [2, 4]}).dp.tolist(),
                  ranksweep.plan(**job).step_time_s.tolist()]))
"""


def test_an_installed_wheel_sweeps_and_plans(tmp_path):
    if not (importlib.util.find_spec("scikit_build_core") or (BACK_END / "scikit_build_core").is_dir()):
        pytest.skip("building a wheel needs scikit-build-core")
    source, environment = tmp_path / "source", tmp_path / "environment"
    shutil.copytree(ROOT, source, ignore=lambda folder, names: [
        name for name in names if folder == str(ROOT) and name.startswith((".git", "build"))])
    # Unoptimised and without the analyzer, it compiles in a fraction of the time.
    quickly = ["cmake.build-type=None", "cmake.define.RANKSWEEP_OPTIMIZE=-O0", "cmake.define.RANKSWEEP_ANALYZER=OFF",
               "cmake.define.CMAKE_UNITY_BUILD_BATCH_SIZE=0"]
    clean = {name: value for name, value in ENVIRONMENT.items() if name != "PYTHONPATH"}
    call(sys.executable, "-m", "pip", "wheel", "--no-build-isolation", "--no-deps", "--no-index", "-w", tmp_path,
         source, *(f"--config-settings={setting}" for setting in quickly), timeout=None,
         env={**clean, "PYTHONPATH": str(BACK_END), "CMAKE_BUILD_PARALLEL_LEVEL": str(os.cpu_count())})
    shutil.rmtree(source)

    # NumPy, pandas and Matplotlib come from the system, so that no package index is needed.
    call(sys.executable, "-m", "venv", "--system-site-packages", environment)
    programs = environment / "bin"
    call(programs / "pip", "install", "--no-index", *tmp_path.glob("ranksweep-*.whl"), env=clean)
    place, files, replicas, times = json.loads(call(programs / "python", "-c", USE, env=clean, cwd=tmp_path).stdout)
    assert place.startswith(str(environment)) and {"py.typed", "_core.pyi"} <= set(files)
    assert replicas == [4, 2] and times == [row["step_time_s"] for row in ranksweep_json("plan", *JOB)]
    call(programs / "ranksweep", "run", *JOB, "--set", "layout.tp=4", "-o", tmp_path / "one.h5")
    assert json.loads(call(programs / "ranksweep-report", "best", tmp_path / "one.h5", "--format", "json").stdout)
