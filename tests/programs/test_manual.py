"""Runs the manual's examples, and follows its links."""
import os
import re
import sys

import pytest

from harness import BUILD, ENVIRONMENT, ROOT, call

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples_of(page):
    return re.findall(r"^```(sh|python)\n(.*?)^```$", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", [page for page in PAGES if examples_of(page)], ids=lambda page: page.name)
def test_examples_run(page, tmp_path):
    (tmp_path / "sweeps").symlink_to(ROOT / "sweeps")
    environment = {**ENVIRONMENT, "PATH": f"{BUILD / 'bin'}:{os.environ['PATH']}",
                   "PYTHONPATH": str(BUILD / "python"), "MPLBACKEND": "Agg"}
    for language, code in examples_of(page):
        interpreter = ["bash", "-euo", "pipefail"] if language == "sh" else [sys.executable]
        call(*interpreter, "-c", code, cwd=tmp_path, env=environment)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)$", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-") for text in headings]
