"""tools/bench against another build."""
import re
import sys

from harness import ENVIRONMENT, RANKSWEEP, REPORT, ROOT, call


def bench(folder, *arguments, **options):
    return call(ROOT / "tools" / "bench", "--smoke", "--folder", folder, *arguments,
                env={**ENVIRONMENT, "RANKSWEEP_PYTHON": sys.executable}, **options)


def test_a_baseline_that_traces_four_steps_has_a_larger_file(tmp_path):
    assert "is missing" in bench(tmp_path, "trace", "--baseline", tmp_path, status=2).stderr
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "ranksweep-report").symlink_to(REPORT)
    program = tmp_path / "bin" / "ranksweep"
    program.write_text(f'#!/bin/sh\n[ "$1" = trace ] && set -- "$@" --set trace.steps=4\nexec "{RANKSWEEP}" "$@"\n')
    program.chmod(0o755)
    shown = bench(tmp_path, "trace", "--baseline", tmp_path).stdout
    assert "CPU time over the baseline's" in shown
    assert 0.2 < float(re.search(r"file size over the baseline's +([\d.]+)", shown)[1]) < 0.4
