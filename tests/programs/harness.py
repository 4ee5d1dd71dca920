"""Runs the built programs as a user would."""
import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("RANKSWEEP_BUILD", ROOT / "build"))
RANKSWEEP = BUILD / "bin" / "ranksweep"
REPORT = BUILD / "bin" / "ranksweep-report"
SHARED = ROOT.parent / "shared"
ENVIRONMENT = {
    **os.environ,
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
}

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the samples and measurements in ../shared are absent")


def call(*command, status=0, **options):
    """Runs a command and checks its exit status."""
    options.setdefault("env", ENVIRONMENT)
    options.setdefault("timeout", 600)
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, **options)
    assert done.returncode == status, f"exit {done.returncode}, not {status}:\n{done.stdout}\n{done.stderr}"
    return done


def ranksweep(*arguments, ranks=None, **options):
    launcher = ["mpirun", "-n", ranks] if ranks else []
    return call(*launcher, RANKSWEEP, *arguments, **options)


def report(*arguments, **options):
    return call(REPORT, *arguments, **options)


def ranksweep_json(*arguments, **options):
    return json.loads(ranksweep(*arguments, "--format", "json", **options).stdout)


def report_json(*arguments, **options):
    return json.loads(report(*arguments, "--format", "json", **options).stdout)
