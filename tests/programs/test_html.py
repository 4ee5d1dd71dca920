"""The HTML report of traces and measurements in a real browser: what it draws, and what its controls do."""
import numpy as np
import pytest
from browser import HOSTILE
from harness import ranksweep, ranksweep_json, report, report_json
from page_inputs import TRACE, html, write_benchmark, write_series
from scenarios import JOB, shared_file

ActionChains = pytest.importorskip("selenium.webdriver").ActionChains
FAIRNESS = ["Mean ± standard deviation", "Spread of each dataset", "Variation within each dataset", "Pairwise p-values"]
DISTRIBUTIONS = ["Histogram", "Density", "Box plots", "Mean and tail", "Datasets side by side"]


def test_a_trace_zooms_and_names_its_straggler(browser, tmp_path):
    ranksweep("trace", *TRACE, "-o", tmp_path / "trace.h5")
    browser.open(html(tmp_path, tmp_path / "trace.h5", "--ranks", "0,5"))
    assert "rank 5 straggles" in browser.text(".headline")
    assert browser.rows("Slowest ranks")[0]["rank"] == "5"
    assert browser.charts() == ["Timeline", "Time per pipeline stage", "Stragglers", "Traffic between ranks"]
    whole_trace = browser.picture("Timeline")
    browser.canvas("Timeline").send_keys("++++")
    browser.settle()
    assert any("backward" in text or "forward" in text for text in browser.texts_of("Timeline"))
    browser.press("Reset the zoom")
    assert browser.picture("Timeline") == whole_trace
    browser.choose("timeline_ranks", "All 8")
    assert browser.picture("Timeline") != whole_trace
    browser.check_fits_a_phone()


def test_a_large_trace_opens_on_its_straggler_names_its_slow_link_and_zooms_its_matrix(browser, tmp_path):
    ranksweep("trace", "--model", "llama-3.2-1b", "--cluster", "128 x h100-sxm", "--seq-len", 2048,
              "--global-batch", 64, "--set", "layout={tp: 2, pp: 2}", "-o", tmp_path / "trace.h5",
              "--set", "trace={stragglers: [{rank: 77, slowdown: 1.4}], slow_links: [{node: 3, slowdown: 4}]}")
    browser.open(html(tmp_path, tmp_path / "trace.h5"))
    assert browser.text(".headline").endswith("rank 77 straggles; the network link of node 3 is slow")
    assert "node 3 take 4 times as long" in browser.text(".answer")
    assert report_json("summary", tmp_path / "trace.h5")["slow_links"] == [{"rank": None, "node": 3, "slowdown": 4}]
    assert {"straggler: Rank 77 · stage 1", "slow link: Rank 24 · stage 0"} <= set(browser.texts_of("Timeline"))

    def ticks():
        return sorted({int(text) for text in browser.texts_of("Traffic between ranks") if text.isdigit()})

    assert ticks() == list(range(0, 128, 16))
    matrix = browser.canvas("Traffic between ranks")
    matrix.send_keys("++")
    browser.settle()
    assert 50 < ticks()[0] < ticks()[-1] < 78
    browser.press("Reset the zoom: traffic")
    browser.script("arguments[0].scrollIntoView({block: 'center'})", matrix)
    drag = ActionChains(browser.driver, duration=0).move_to_element_with_offset(matrix, -200, -190)
    drag.click_and_hold().move_by_offset(100, 80).release().perform()
    browser.settle()
    assert ticks()[-1] < 48


def test_a_name_before_a_file_only_labels_its_report(browser, sweep_and_page, tmp_path):
    ranksweep("trace", *TRACE, "-o", tmp_path / "trace.h5")
    for file in sweep_and_page[0], tmp_path / "trace.h5":
        browser.open(html(tmp_path, file))
        plain = browser.charts(), browser.text("article")
        browser.open(html(tmp_path, f"first try={file}"))
        assert (browser.charts(), browser.text("article")) == plain and browser.text("h1") == "first try"
    browser.open(html(tmp_path, f"plans={sweep_and_page[0]}", f"job={file}"))
    assert [heading.text for heading in browser.all("article > h2")] == ["plans", "job"]


def test_jobs_on_a_fabric_show_their_slowdowns_and_the_links(browser, tmp_path):
    path = shared_file(tmp_path, jobs=[{**JOB, "name": HOSTILE}, {**JOB, "name": "b"}], trace={"ranks": 0})
    summary = report_json("summary", path)
    browser.open(html(tmp_path, path))
    assert browser.charts()[:3] == ["Step time, alone and sharing", "Load of the busiest links", "Timeline"]
    assert f"{summary['jobs'][0]['sharing_slowdown']:.1%} longer than alone" in browser.text(".headline")
    assert [row["job"] for row in browser.rows("Jobs")] == [HOSTILE, "b"]
    assert summary["busiest_links"][0]["name"] == browser.rows("Busiest links")[0]["link"]
    assert summary["busiest_links"][0]["name"] in browser.texts_of("Load of the busiest links")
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


def write_tenants(folder, means):
    folder.mkdir(parents=True)
    for name, mean in means.items():
        write_series(folder / f"{name}.csv", [(name, mean + 0.01 * (row % 3 - 1)) for row in range(60)])
    return folder


def test_hogging_has_one_verdict_where_the_two_tests_differ(browser, tmp_path):
    # Slowdowns of 3.7, 4 and 4.3 are 0.3 from their mean, but within 6% of it in proportion.
    shared = write_tenants(tmp_path / "shared", {"a": 47, "b": 50, "c": 53})
    solo = write_tenants(tmp_path / "solo", dict.fromkeys("abc", 10))
    found = report_json("hogging", shared, "--baseline", solo)["datasets"]
    assert [(each["verdict"], each["final_verdict"]) for each in found] == [
        ("hogging", "fair"), ("fair", "fair"), ("starved", "fair")]
    browser.open(html(tmp_path, shared, "--baseline", solo))
    assert browser.text(".headline") == "Of 3 tenants, none is hogging or starved."
    assert browser.text(".answer .prose") == (
        "Their mean slowdown is +400.0%, and one from +325.0% to +475.0% counts as fair.")
    assert {row["verdict"] for row in browser.rows("Hogging: Latency (ms)")} == {"fair"}
    assert browser.texts_of("Slowdowns").count("fair") == 3 + 1


def test_a_tenant_that_only_outlives_the_others_is_no_hog(browser, tmp_path):
    shared = write_tenants(tmp_path / "shared", {"a": 20, "b": 20})
    write_series(shared / "b.csv", [("b", 20 + 0.01 * (row % 2)) for row in range(60)] + [("b", 10)] * 200)
    solo = write_tenants(tmp_path / "solo", dict.fromkeys("ab", 10))
    assert report_json("hogging", shared, "--baseline", solo)["datasets"][1]["relative_verdict"] == "hogging"
    browser.open(html(tmp_path, shared, "--baseline", solo))
    assert browser.text(".headline") == "Of 2 tenants, none is hogging or starved."
    assert "ran together for only" in browser.text(".headline + .notes")


def test_shared_and_solo_throughput_are_drawn_and_pooled_experiments_are_warned_of(browser, tmp_path):
    first = write_tenants(tmp_path / "all" / "first", {"a": 16, "b": 20})
    write_tenants(tmp_path / "all" / "second", {"a": 30, "b": 40})
    options = ["--baseline", write_tenants(tmp_path / "solo", {"a": 10, "b": 10}), "--batch", 1, "--seq-len", 8]
    browser.open(html(tmp_path, first, *options))
    assert {"Shared, in total", "Solo: a", "Solo: b"} <= set(browser.texts_of("Shared and solo throughput"))
    # 8 tokens in 16, 20 and 10 ms.
    assert {"500", "400", "900", "800"} <= set(browser.texts_of("Mean throughput"))
    assert "experiments" not in browser.text("article") + report("tenancy", first, *options).stderr
    browser.check_fits_a_phone()
    for given in options, []:
        browser.open(html(tmp_path, tmp_path / "all", *given))
        assert "seem to come from 2 experiments" in browser.text(".headline + .notes")
    swapped = report("tenancy", options[1], "--baseline", first, *options[2:])
    assert "a and b ran over 5% faster shared" in swapped.stderr
    warning = report("tenancy", "all", *options, cwd=tmp_path).stderr
    assert "give one at a time as the input, starting with all/first\n" in warning


def test_one_dataset_has_an_answer_and_its_mean_and_tail_as_bars(browser, tmp_path):
    browser.open(html(tmp_path, write_series(tmp_path / "one.csv", [("a", value) for value in [*range(100), 1060]])))
    assert browser.text(".headline") == "The mean is 59.5 ms, and 99% of the values are at most 99.0 ms"
    assert {"Mean", "59.5", "Median", "50.0", "p95", "95.0", "p99", "99.0", "Maximum", "1,060"} <= set(
        browser.texts_of("Mean and tail"))
    browser.check_fits_a_phone()


def test_unlike_steps_are_warned_of_beside_the_headline_and_steps_are_drawn(browser, tmp_path):
    files = [write_benchmark(tmp_path / f"run{batch}.json", "NVIDIA H100 80GB HBM3", 2, batch)
             for batch in (64, 128, 256)]
    browser.open(html(tmp_path, *files))
    assert browser.text(".headline").startswith("run256 makes 4.00× the tokens/s of run64")
    assert "steps/s do not compare" in browser.one(".headline + .notes").text
    assert {"run64", "run128", "2.1"} <= set(texts := browser.texts_of("Step time against step")) and "30" not in texts
    browser.one("input[name=with_warmup]").send_keys(" ")
    assert "30" in browser.texts_of("Step time against step")
    browser.check_fits_a_phone()


def test_values_that_never_vary_still_draw(browser, tmp_path):
    browser.open(html(tmp_path, write_series(tmp_path / "flat.csv", [("a", 5)] * 3)))
    assert browser.charts() == ["Histogram", "Box plots", "Mean and tail"]


@pytest.mark.parametrize("devices, panels", [
    (["NVIDIA H100 80GB HBM3", "AMD Instinct MI300X"],
     ["Step time", "Throughput", "Throughput per core", "Memory", "Time per step", "Cores"]),
    (["Prototype A", "Prototype B"], ["Step time", "Throughput", "Memory", "Time per step"]),
])
def test_per_core_has_six_panels_or_four_without_cores(browser, tmp_path, devices, panels):
    files = [write_benchmark(tmp_path / f"run{index}.json", device, 2 + index) for index, device in enumerate(devices)]
    browser.open(html(tmp_path, *files))
    assert browser.charts() == [*panels, "Step time against step", *DISTRIBUTIONS]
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
