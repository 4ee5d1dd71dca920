"""The main path of both pages, in Firefox."""
import json

import pytest
from browser import HOSTILE, started_firefox
from harness import ranksweep, ranksweep_json, report_json
from page_inputs import TRACE, html, write_series


@pytest.fixture(scope="module")
def firefox():
    with started_firefox() as opened:
        yield opened


def test_a_sweep_decides_draws_and_filters(firefox, sweep_and_page):
    file, page = sweep_and_page
    firefox.open(page)
    assert len(firefox.charts()) == 8 and firefox.all("img") == []
    firefox.choose("model", HOSTILE)
    firefox.choose("filter_from", "4")
    best = report_json("best", file, "--top", 1, "--group-by", "model", "--where", "tp >= 4")[0]
    assert [card.get_attribute("data-point") for card in firefox.all("[data-model]")] == [str(best["point"])]
    assert f"--tensor-model-parallel-size {best['tp']}\n" in firefox.text(".answer pre")


def test_a_trace_zooms_and_measurements_draw(firefox, tmp_path):
    ranksweep("trace", *TRACE, "-o", tmp_path / "trace.h5")
    series = write_series(tmp_path / "one.csv", [("a", value) for value in range(1, 50)])
    firefox.open(html(tmp_path, tmp_path / "trace.h5", series))
    assert "rank 5 straggles" in firefox.text(".headline") and len(firefox.charts()) == 8
    before = firefox.picture("Timeline")
    firefox.press("Zoom in")
    assert firefox.picture("Timeline") != before


def test_the_analyzer_estimates_searches_and_reads_a_config(firefox, analyzer_page, tmp_path):
    def check_agrees():
        firefox.settle()
        (tmp_path / "spec.yaml").write_text(firefox.text(".results pre"))
        shown = json.loads(firefox.one("#findings").get_attribute("data-answer"))["figures"]
        expected = ranksweep_json("estimate", tmp_path / "spec.yaml")
        assert shown["step_time_s"] == pytest.approx(expected["step_time_s"], rel=1e-12)
        return expected

    firefox.open(analyzer_page, "model=llama-3-70b&pool1=h100-sxm&pool1.gpus=16&global_batch=64")
    firefox.one("[name=model]").send_keys("llama-3-8b")
    firefox.type("seq_len", "4,096")
    typed = check_agrees()
    assert (typed["model"], typed["seq_len"], typed["fits"]) == ("llama-3-8b", 4096, False)
    firefox.press("Find the best layout")
    assert check_agrees()["fits"]
    (tmp_path / "config.json").write_text('{"model_type": "llama", "num_hidden_layers": 16}')
    firefox.one("input[type=file]").send_keys(str(tmp_path / "config.json"))
    assert check_agrees()["layers"] == 16
