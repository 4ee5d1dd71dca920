#!/usr/bin/python3
"""Lists the tests that did not run, from the JUnit reports of the last ctest run, and fails if one has no excuse.

    tools/check_skips.py BUILD [CTEST_ARGUMENT...]

A test may skip only because it needs ../shared, while that folder is absent, and its reason must name the folder.
"""
import json
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

SHARED = Path(__file__).resolve().parents[2] / "shared"


def faults_in(report: Path, has_shared: bool) -> list[str]:
    if not report.is_file():
        return [f"{report.stem} left no report, so it did not run"]
    cases = list(ElementTree.parse(report).iter("testcase"))
    faults = [] if cases else [f"{report.stem} has no tests"]
    for case in cases:
        name = f"{report.stem}: {case.get('name')}"
        # pytest reports an expected failure as skipped too.
        skipped = case.find("skipped")
        if case.get("status") == "notrun":
            faults.append(f"{name} is disabled")
        elif skipped is not None:
            reason = " ".join((skipped.text or skipped.get("message") or "").split())
            if has_shared or "../shared" not in reason:
                faults.append(f"{name} was skipped: {reason}")
            else:
                print(f"{name} was skipped: {reason}")
    return faults


def main(build: str, *ctest_arguments: str) -> int:
    listing = subprocess.check_output(["ctest", "--test-dir", build, "--show-only=json-v1", *ctest_arguments])
    reports = [Path(build, "test-reports", f"{test['name']}.xml") for test in json.loads(listing)["tests"]]
    faults = [fault for report in reports for fault in faults_in(report, SHARED.is_dir())]
    if not reports:
        faults.append(f"{build} has no tests")
    for fault in faults:
        print(f"check_skips: {fault}", file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 1 else __doc__)
