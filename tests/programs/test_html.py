"""The HTML report in a real browser: what it draws, and what its controls do."""
import struct
from xml.etree import ElementTree

import numpy as np
import pytest
from browser import HOSTILE, started_browser
from harness import ranksweep, ranksweep_json, report_json
from page_inputs import TRACE, html, write_benchmark, write_series, write_sweep
from scenarios import JOB, shared_file

ActionChains = pytest.importorskip("selenium.webdriver").ActionChains
FAIRNESS = ["Mean ± standard deviation", "Spread of each dataset", "Variation within each dataset", "Pairwise p-values"]
DISTRIBUTIONS = ["Histogram", "Density", "Box plots", "Datasets side by side"]


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    with started_browser(tmp_path_factory.mktemp("downloads")) as browser:
        yield browser


@pytest.fixture
def browser(opened):
    yield opened
    opened.check_quiet()


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    file = write_sweep(tmp_path_factory.mktemp("sweep"))
    return file, html(file.parent, file)


def whole(text):
    return int(text.replace(",", ""))


def check_shows_best(browser, file, *query):
    best = report_json("best", file, "--top", 1, *query)[0]
    headline = browser.text(".headline").replace("\xa0", " ")
    assert headline == f"Fastest layout: TP {best['tp']} × PP {best['pp']} × DP {best['dp']}"
    assert whole(browser.rows("Best layouts")[0]["Throughput (tokens/s)"]) == round(best["tokens_per_s"])


def test_a_sweep_leads_with_its_best_layout(browser, sweep):
    file, page = sweep
    browser.open(page)
    check_shows_best(browser, file)
    assert sorted(browser.charts()) == [
        "Bottleneck map", "Parallel coordinates", "Scaling", "Throughput against cost", "Throughput against memory",
        "Where the memory goes", "Where the step's time goes"]
    assert HOSTILE in [row["Model"] for row in browser.rows("Best layouts")]
    assert f"html {file} -o" in browser.text("pre.wrapped")
    browser.check_fits_a_phone()


def test_menus_and_ranges_filter_a_sweep(browser, sweep):
    file, page = sweep
    browser.open(page)
    titles = browser.charts()
    before = [browser.picture(title) for title in titles]
    browser.choose("model", "llama-3-8b")
    browser.choose("filter_from", "4")
    check_shows_best(browser, file, "--where", "model == llama-3-8b and tp >= 4")
    assert [title for title, old in zip(titles, before) if browser.picture(title) == old] == []
    browser.choose("filter_column", "Peak memory (GiB)")
    browser.one("input[name=filter_to]").send_keys("\b" * 10 + "30\n")
    check_shows_best(browser, file, "--where", "model == llama-3-8b and tp >= 4 and peak_memory_gib <= 30")
    browser.press("Clear all")
    check_shows_best(browser, file)


def test_dragging_along_a_rail_filters(browser, sweep):
    browser.open(sweep[1])
    canvas = browser.canvas("Parallel coordinates")
    browser.script("arguments[0].scrollIntoView({block: 'center'})", canvas)
    # The first rail is the model's. The drag covers its right half, which is the second model.
    top = 20 - canvas.size["height"] // 2
    drag = ActionChains(browser.driver, duration=0).move_to_element_with_offset(canvas, 150, top)
    drag.click_and_hold().move_by_offset(60, 0).release().perform()
    assert browser.text(".chip") == f"Model: {HOSTILE} ×"
    assert {row["Model"] for row in browser.rows("Best layouts")} == {HOSTILE}


def test_the_table_sorts_and_gives_launch_arguments_by_keyboard(browser, sweep):
    browser.open(sweep[1])
    browser.button("Peak memory (GiB)").send_keys("\n")
    rows = browser.rows("Best layouts")
    memory = [float(row["Peak memory (GiB)"]) for row in rows]
    assert memory == sorted(memory) and memory[0] < memory[-1]
    for line, row in list(zip(browser.all("tr.pickable"), rows))[::3]:
        line.send_keys("\n")
        assert f"--tensor-model-parallel-size {row['TP']}\n" in browser.text("pre.arguments")
        assert f"--micro-batch-size {row['Microbatch']}\n" in browser.text("pre.arguments")


def test_the_map_and_the_curves_follow_their_menus(browser, sweep):
    browser.open(sweep[1])
    for title, menu, choice in [("Bottleneck map", "map_y", "ZeRO"), ("Scaling", "scaling_y", "MFU")]:
        before = browser.picture(title)
        browser.choose(menu, choice)
        assert browser.picture(title) != before


def svg_texts(contents):
    root = ElementTree.fromstring(contents)
    assert {element.tag.split("}")[1] for element in root.iter()} <= {"svg", "g", "path", "text", "clipPath"}
    return [element.text for element in root.iterfind(".//{*}text")]


def test_charts_save_as_svg_and_png(browser, sweep):
    browser.open(sweep[1])
    browser.choose("scaling_by", "Model")
    texts = svg_texts(browser.saved("Scaling", "SVG"))
    assert {"Scaling", "Throughput (tokens/s)", HOSTILE} <= set(texts)
    picture = browser.saved("Throughput against memory", "PNG")
    assert picture.startswith(b"\x89PNG") and struct.unpack(">I", picture[16:20]) == (1440,)


def test_a_sweep_in_which_nothing_fits_shows_the_nearest_miss(browser, tmp_path):
    ranksweep("run", "--model", "llama-3-70b", "--cluster", "1 x rtx-4090", "--seq-len", 512, "--global-batch", 1,
              "-o", tmp_path / "one.h5")
    browser.open(html(tmp_path, tmp_path / "one.h5"))
    assert browser.text(".headline") == "No layout fits in memory"
    assert browser.charts() == ["Where the step's time goes", "Where the memory goes"]


def test_a_trace_zooms_and_names_its_straggler(browser, tmp_path):
    ranksweep("trace", *TRACE, "-o", tmp_path / "trace.h5")
    browser.open(html(tmp_path, tmp_path / "trace.h5", "--ranks", "0,5"))
    assert "rank 5 straggles" in browser.text(".headline")
    assert browser.rows("Slowest ranks")[0]["rank"] == "5"
    assert browser.charts() == ["Timeline", "Time per pipeline stage", "Stragglers", "Traffic between ranks"]
    whole_trace = browser.picture("Timeline")
    browser.canvas("Timeline").send_keys("++++")
    browser.settle()
    assert any("backward" in text or "forward" in text for text in svg_texts(browser.saved("Timeline", "SVG")))
    browser.press("Reset the zoom")
    assert browser.picture("Timeline") == whole_trace
    browser.choose("timeline_ranks", "All 8")
    assert browser.picture("Timeline") != whole_trace
    browser.check_fits_a_phone()


def test_jobs_on_a_fabric_show_their_slowdowns_and_the_links(browser, tmp_path):
    path = shared_file(tmp_path, jobs=[{**JOB, "name": HOSTILE}, {**JOB, "name": "b"}], trace={"ranks": 0})
    summary = report_json("summary", path)
    browser.open(html(tmp_path, path))
    assert browser.charts()[:3] == ["Step time, alone and sharing", "Load of the busiest links", "Timeline"]
    assert f"{summary['jobs'][0]['sharing_slowdown']:.1%} longer than alone" in browser.text(".headline")
    assert [row["job"] for row in browser.rows("Jobs")] == [HOSTILE, "b"]
    assert summary["busiest_links"][0]["name"] == browser.rows("Busiest links")[0]["link"]
    assert summary["busiest_links"][0]["name"] in svg_texts(browser.saved("Load of the busiest links", "SVG"))
    browser.check_fits_a_phone()


def test_fairness_has_six_panels_and_the_verdicts_of_sharing(browser, tmp_path):
    random = np.random.default_rng(1)
    means = {"quick": 11, HOSTILE: 15, "slow": 19}
    rows = [(name, mean + noise) for name, mean in means.items() for noise in random.normal(0, 0.2, 50)]
    shared = write_series(tmp_path / "shared.csv", rows)
    solo = write_series(tmp_path / "solo.csv", [(name, value) for name in means for value in (9.9, 10.1)])
    browser.open(html(tmp_path, shared, "--group-by", "tenant", "--baseline", solo, "--title", HOSTILE))
    assert browser.charts() == ["Shared and solo", "Slowdowns", *FAIRNESS, *DISTRIBUTIONS]
    assert browser.driver.title == browser.text("h1") == HOSTILE
    verdicts = {row["tenant"]: row["verdict"] for row in browser.rows("Hogging: Latency (ms)")}
    assert verdicts == {"quick": "hogging", HOSTILE: "fair", "slow": "starved"}
    assert len(browser.rows("Tests")) == 4 and len(browser.rows("Fairness figures")) == 5
    before = browser.picture("Histogram")
    browser.choose("dataset", "tenant slow")
    assert browser.picture("Histogram") != before
    browser.check_fits_a_phone()


def test_values_that_never_vary_still_draw(browser, tmp_path):
    browser.open(html(tmp_path, write_series(tmp_path / "flat.csv", [("a", 5)] * 3)))
    assert browser.charts() == ["Histogram", "Box plots", "Datasets side by side"]


@pytest.mark.parametrize("devices, panels", [
    (["NVIDIA H100 80GB HBM3", "AMD Instinct MI300X"],
     ["Step time", "Throughput", "Throughput per core", "Memory", "Time per step", "Cores"]),
    (["Prototype A", "Prototype B"], ["Step time", "Throughput", "Memory", "Time per step"]),
])
def test_per_core_has_six_panels_or_four_without_cores(browser, tmp_path, devices, panels):
    files = [write_benchmark(tmp_path / f"run{index}.json", device, 2 + index) for index, device in enumerate(devices)]
    browser.open(html(tmp_path, *files))
    assert browser.charts() == panels + DISTRIBUTIONS
    assert "1.50×" in browser.text(".headline")


@pytest.mark.parametrize("kind", ["csv", "json"])
def test_a_validation_shows_predicted_against_measured(browser, tmp_path, kind):
    (tmp_path / "runs.csv").write_text(
        "id,model,device,gpus,seq_len,global_batch,tp,step_time_s,software_date\n"
        "first,llama-3-8b,h100-sxm,8,4096,16,4,2,newest\n"
        "second,llama-3-8b,a100-sxm-80gb,8,4096,16,4,3,newest\n")
    result = tmp_path / f"result.{kind}"
    result.write_text(ranksweep("validate", tmp_path / "runs.csv", "--format", kind).stdout)
    predicted = [ranksweep_step_time(device) for device in ("h100-sxm", "a100-sxm-80gb")]
    errors = [abs(time / measured - 1) for time, measured in zip(predicted, (2, 3))]
    browser.open(html(tmp_path, result))
    assert f"off by {100 * np.mean(errors):.1f}% on average, over 2 runs" in browser.text(".headline")
    assert browser.charts() == ["Step time", "Step time error by group"]
    browser.choose("device", "h100-sxm")
    assert [row["Run"] for row in browser.rows("Runs")] == ["first"]
    browser.check_fits_a_phone()


def ranksweep_step_time(device):
    return ranksweep_json("estimate", "--model", "llama-3-8b", "--cluster", f"8 x {device}", "--seq-len", 4096,
                          "--global-batch", 16, "--set", "layout.tp=4")["step_time_s"]
