"""The HTML report of a sweep in a real browser, against `best` and `estimate`."""
import json
import os
import random
import struct
import subprocess

import pytest
from browser import HOSTILE
from harness import ENVIRONMENT, REPORT, call, ranksweep, ranksweep_json, report, report_json
from page_inputs import html, write_sweep

selenium = pytest.importorskip("selenium.webdriver")
ActionChains, Keys = selenium.ActionChains, selenium.Keys
JOB = ["--model", "llama-3-8b", "--seq-len", 4096, "--global-batch", 64]


def whole(text):
    return int(text.replace(",", ""))


def degrees(point):
    return f"TP {point['tp']} × PP {point['pp']} × DP {point['dp']}"


def decisions(browser):
    """By model: the point of its card, and whether the card is sure of it."""
    cards = browser.script("return [...document.querySelectorAll('[data-model]')].map((card) => ({...card.dataset, "
                           "warns: Boolean(card.querySelector('.incomplete'))}))")
    return {card["model"]: (int(card["point"]) if card["point"] else None, not card["warns"]) for card in cards}


def check_shows_best(browser, file, *query):
    bests = report_json("best", file, "--top", 1, "--group-by", "model", *query)
    headlines = [each.get_attribute("textContent").replace("\xa0", " ") for each in browser.all(".headline")]
    assert sorted(headlines) == sorted(f"Fastest layout: {degrees(best)}" for best in bests), headlines
    assert decisions(browser) == {best["model"]: (best["point"], True) for best in bests}
    fastest = max(best["tokens_per_s"] for best in bests)
    assert whole(browser.rows("Best layouts")[0]["Throughput (tokens/s)"]) == round(fastest)


def test_a_sweep_leads_with_its_best_layout(browser, sweep_and_page):
    file, page = sweep_and_page
    browser.open(page)
    check_shows_best(browser, file)
    assert sorted(browser.charts()) == [
        "Bottleneck map", "Cost of each setting", "Parallel coordinates", "Scaling", "Throughput against cost",
        "Throughput against memory", "Where the memory goes", "Where the step's time goes"]
    assert HOSTILE in [row["Model"] for row in browser.rows("Best layouts")]
    assert f"html {file} -o" in browser.text("pre.wrapped")
    browser.check_fits_a_phone()


def test_menus_and_ranges_filter_a_sweep(browser, sweep_and_page):
    file, page = sweep_and_page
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


def test_dragging_along_a_rail_filters(browser, sweep_and_page):
    browser.open(sweep_and_page[1])
    canvas = browser.canvas("Parallel coordinates")
    browser.script("arguments[0].scrollIntoView({block: 'center'})", canvas)
    # The first rail is the model's. The drag covers its right half, which is the second model.
    top = 20 - canvas.size["height"] // 2
    drag = ActionChains(browser.driver, duration=0).move_to_element_with_offset(canvas, 150, top)
    drag.click_and_hold().move_by_offset(60, 0).release().perform()
    assert browser.text(".chip") == f"Model: {HOSTILE} ×"
    assert {row["Model"] for row in browser.rows("Best layouts")} == {HOSTILE}


def test_the_table_sorts_and_gives_launch_arguments_by_keyboard(browser, sweep_and_page):
    browser.open(sweep_and_page[1])
    browser.button("Peak memory (GiB)").send_keys("\n")
    rows = browser.rows("Best layouts")
    memory = [float(row["Peak memory (GiB)"]) for row in rows]
    assert memory == sorted(memory) and memory[0] < memory[-1]
    for line, row in list(zip(browser.all("tr.pickable"), rows))[::3]:
        line.send_keys("\n")
        assert f"--tensor-model-parallel-size {row['TP']}\n" in browser.text("pre.arguments")
        assert f"--micro-batch-size {row['Microbatch']}\n" in browser.text("pre.arguments")


def test_the_map_and_the_curves_follow_their_menus(browser, sweep_and_page):
    browser.open(sweep_and_page[1])
    for title, menu, choice in [("Bottleneck map", "map_y", "ZeRO"), ("Scaling", "scaling_y", "MFU")]:
        before = browser.picture(title)
        browser.choose(menu, choice)
        assert browser.picture(title) != before


def test_charts_save_as_svg_and_png(browser, sweep_and_page):
    browser.open(sweep_and_page[1])
    browser.choose("scaling_by", "Model")
    texts = browser.texts_of("Scaling")
    assert {"Scaling", "Throughput (tokens/s)", HOSTILE} <= set(texts)
    picture = browser.saved("Throughput against memory", "PNG")
    assert picture.startswith(b"\x89PNG") and struct.unpack(">I", picture[16:20]) == (1440,)


def test_a_sweep_in_which_nothing_fits_shows_the_nearest_miss(browser, tmp_path):
    ranksweep("run", "--model", "llama-3-70b", "--cluster", "1 x rtx-4090", "--seq-len", 512, "--global-batch", 1,
              "-o", tmp_path / "one.h5")
    browser.open(html(tmp_path, tmp_path / "one.h5"))
    assert browser.text(".headline") == "No layout fits in memory"
    assert browser.charts() == ["Where the step's time goes", "Where the memory goes"]


def test_each_model_has_its_decision(browser, sweep_and_page):
    file, page = sweep_and_page
    browser.open(page)
    cards = browser.all(".decisions .answer")
    (best,) = report_json("best", file, "--top", 1, "--where", "model == llama-3-8b")
    assert [card.find_element("css selector", "h3").text for card in cards] == ["llama-3-8b", HOSTILE]
    text = cards[0].get_attribute("textContent").replace("\xa0", " ")
    layout = {key: best[key] for key in ("tp", "pp", "micro_batch", "recompute", "zero")}
    alone = ["--model", "llama-3-8b", "--seq-len", 4096, "--global-batch", 256, "--set", f"layout={json.dumps(layout)}",
             "--cluster", best["cluster"]]
    point = ranksweep_json("estimate", *alone)
    assert f"{point['step_time_low_s']:.2f} s to {point['step_time_high_s']:.2f} s" in text
    assert f"{point['memory_verdict'].capitalize()}: {point['reserved_memory_gib']:.1f} GiB reserved" in text
    assert f"Cost{best['cost_per_billion_tokens']:.3g} per 1B tokens" in text
    flags = [line for line in ranksweep("estimate", *alone, "--emit", "megatron").stdout.splitlines() if line[0] == "-"]
    assert "\n".join(flags) in text
    others = f"setting == {best['setting']} and (tp != {best['tp']} or pp != {best['pp']})"
    (second,) = report_json("best", file, "--top", 1, "--where", others)
    assert f"Runner-up: {degrees(second)}, with {1 - second['tokens_per_s'] / best['tokens_per_s']:.1%} less" in text
    cheapest = report_json("best", file, "--by", "cost_per_billion_tokens", "--where", "model == llama-3-8b")[0]
    assert f"Cheapest: {degrees(cheapest)} on {cheapest['gpus']} GPUs, with" in text
    assert f"{cheapest['cost_per_billion_tokens']:.3g}" in browser.texts_of("Cost of each setting")
    assert "Pareto front of each model" in browser.texts_of("Throughput against memory")
    assert "llama-3-8b · h100-sxm · 64\xa0GPUs" in browser.texts_of("Where the memory goes")


def test_a_layout_that_will_not_run_is_passed_over_and_named(browser, tmp_path):
    job = ["--model", "llama-3-70b", "--cluster", "256 x h100-sxm", "--seq-len", 8192, "--global-batch", 512, "--set",
           "layout={tp: 4, pp: 4, vpp: 4, zero: 1, sequence_parallel: true}"]
    ranksweep("run", *job, "--set", "layout.recompute=none,full", "-o", tmp_path / "full.h5")
    fastest = ranksweep_json("estimate", *job)
    assert (fastest["fits"], fastest["memory_verdict"]) == (True, "out_of_memory")
    browser.open(html(tmp_path, tmp_path / "full.h5"))
    assert browser.one(".headline").text == f"Fastest layout that runs: {degrees(fastest)}"
    assert "--recompute-granularity full" in browser.text(".answer pre")
    warning = browser.one(".answer .notes").text
    assert "but it will not run" in warning and f"reserve {fastest['reserved_memory_gib']:.1f} GiB" in warning
    assert "incomplete" not in warning and "--recompute-granularity full" in browser.text("pre.arguments")
    assert [row["Memory"] for row in browser.rows("Best layouts")] == ["will not run"]


@pytest.mark.parametrize("keep, most, words", [("{best: 1}", 10, "the file dropped"), ("all", 3, "--headroom 8%")])
def test_a_page_that_may_lack_the_fastest_that_runs_says_so(browser, tmp_path, keep, most, words):
    ranksweep("run", "--model", "llama-3-70b", "--cluster", "[256 x h100-sxm, 128 x mi300x]", "--seq-len", 8192,
              "--global-batch", 512, "--set", f"keep={keep}", "-o", tmp_path / "two.h5", "--set",
              "layout={tp: 4, pp: 4, vpp: [2, 4], zero: 1, sequence_parallel: true, recompute: [none, full]}")
    browser.open(html(tmp_path, tmp_path / "two.h5", "--max-points", most))
    assert "on this page" in browser.text(".headline") and words in browser.one(".incomplete").text


def test_many_models_have_a_row_each(browser, tmp_path):
    ranksweep("run", *JOB, "--cluster", "8 x h100-sxm", "--set", "model={parameters: [1B, 3B, 7B, 13B, 200B]}",
              "--set", "layout.tp=1,2,4,8", "-o", tmp_path / "sizes.h5")
    browser.open(html(tmp_path, tmp_path / "sizes.h5"))
    bests = report_json("best", tmp_path / "sizes.h5", "--top", 1, "--group-by", "model")
    shown = [(row["Model"], row["Layout"].replace("\xa0", " ")) for row in browser.rows("Layout for each model")]
    assert shown == [*((best["model"], degrees(best)) for best in bests), ("gpt-200B", "None fits")]
    browser.all("tr.pickable")[2].send_keys("\n")
    assert decisions(browser) == {bests[2]["model"]: (bests[2]["point"], True)}
    browser.check_fits_a_phone()


def test_a_device_without_measured_runs_has_its_range_and_a_warning(browser, tmp_path):
    job = [*JOB, "--cluster", "16 x l40s", "--set", "layout={tp: 4, pp: 2, zero: 1}"]
    ranksweep("run", *job, "-o", tmp_path / "rare.h5")
    browser.open(html(tmp_path, tmp_path / "rare.h5"))
    point = ranksweep_json("estimate", *job)
    assert (f"No measured run has l40s with megatron-core, so the range of {point['step_time_low_s']:.3g} s to "
            f"{point['step_time_high_s']:.3g} s") in browser.one(".answer .notes").text


def test_a_file_of_the_best_says_so_and_draws_only_what_it_supports(browser, tmp_path):
    file = write_sweep(tmp_path, "--set", "keep={best: 3}")
    browser.open(html(tmp_path, file))
    assert "holds only the best: at most 3 points of each setting" in browser.one(".decisions > .notes").text
    check_shows_best(browser, file)
    assert not {"Throughput against memory", "Parallel coordinates"} & set(browser.charts())
    for menu in "map_x", "map_y", "scaling_by":
        assert {option.get_attribute("value") for option in browser.all(f"[name={menu}] option")} <= {
            "model", "device", "gpus", "cluster", ""}
    assert "only each setting's fastest" in report("best", file, "--where", "tp <= 4").stderr
    assert report("best", file, "--where", "gpus == 16 and fits", "--group-by", "model").stderr == ""


def test_limits_in_the_wrong_order_are_refused(browser, sweep_and_page):
    browser.open(sweep_and_page[1])
    browser.choose("filter_to", "2")
    browser.choose("filter_from", "8")
    assert "“From” is above “To”" in browser.one(".problem").text and browser.text(".chip") == "TP: 1 to 2 ×"
    browser.choose("filter_column", "Throughput (tokens/s)")
    assert browser.text(".problem") == ""
    browser.type("filter_from", "90,000\n")
    browser.type("filter_to", "80000\n")
    assert "“From” is above “To”" in browser.one(".problem").text and len(browser.all("[aria-invalid=true]")) == 2
    check_shows_best(browser, sweep_and_page[0], "--where", "tp <= 2 and tokens_per_s >= 90000")
    browser.type("filter_to", "lots\n")
    assert "Type a number" in browser.one(".problem").text


def test_a_cell_of_the_map_opens_by_pointer_and_by_keyboard(browser, sweep_and_page):
    file, page = sweep_and_page
    browser.open(page)
    browser.choose("model", "llama-3-8b")
    browser.choose("map_x", "TP")
    browser.choose("map_y", "PP")
    canvas = browser.canvas("Bottleneck map")
    canvas.send_keys(Keys.ARROW_RIGHT, Keys.ARROW_RIGHT, Keys.ARROW_DOWN)
    (best,) = report_json("best", file, "--top", 1, "--where", "model == llama-3-8b and tp == 2 and pp == 2")
    assert browser.one(".chosen h3").text == f"TP 2, PP 2: {degrees(best)}"
    browser.script("arguments[0].scrollIntoView({block: 'center'})", canvas)
    ActionChains(browser.driver, duration=0).move_to_element_with_offset(canvas, 230, -140).click().perform()
    assert browser.one(".chosen h3").text.startswith("TP 8, PP 4: ")
    assert "--tensor-model-parallel-size 8\n" in browser.text(".chosen pre")
    browser.press("Filter to this cell")
    check_shows_best(browser, file, "--where", "model == llama-3-8b and tp == 8 and pp == 4")


def best_points(*arguments):
    """Each model's best point, or its nearest miss."""
    found = {}
    for more in ["--include-unfit", "--by", "memory_utilization:min"], []:
        command = [REPORT, "best", *arguments, "--top", "1", "--group-by", "model", "--format", "json", *more]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 0 or "no point" in done.stderr.lower() or "none" in done.stderr, done.stderr
        found |= {point["model"]: point["point"] for point in json.loads(done.stdout or "[]")}
    return found


SET_FILTERS = """
    const set = (name, value) => {
      const input = document.querySelector(`[name=${name}]`);
      const typed = input.options ? [...input.options].find(({text}) => text === value)?.value : value;
      return typed !== undefined && Object.assign(input, {value: typed}).dispatchEvent(new Event("change"));
    };
    while (document.querySelector(".chip")) document.querySelector(".chip").click();
    return arguments[0].map(([title, end, value]) => set("filter_column", title) && set(`filter_${end}`, value));"""
FILTERS = [("TP", "tp", [2, 4]), ("PP", "pp", [2]), ("DP", "dp", [2, 4, 8, 16]), ("Microbatch", "micro_batch", [1, 4]),
           ("ZeRO", "zero", [0, 1]), ("GPUs", "gpus", [16, 64]), ("Peak memory (GiB)", "peak_memory_gib", range(5, 80))]


@pytest.mark.parametrize("most, least_sure", [(12, 0), (40, 10), (200, 40)])
def test_a_reduced_page_equals_best_or_is_declared_incomplete(browser, sweep_and_page, tmp_path, most, least_sure):
    file, _ = sweep_and_page
    browser.open(html(tmp_path, file, "--max-points", most))
    chance, sure, lacking = random.Random(most), 0, 0
    for _ in range(40):
        picks = [(title, name, chance.choice(["from", "to"]), chance.choice(values))
                 for title, name, values in chance.sample(FILTERS, chance.randint(1, 4))]
        taken = browser.script(SET_FILTERS, [(title, end, str(value)) for title, _, end, value in picks])
        chips = [chip.get_attribute("textContent").partition(":")[0] for chip in browser.all(".chip")]
        where = " and ".join(f"{name} {'>=' if end == 'from' else '<='} {value}"
                             for (title, name, end, value), is_set in zip(picks, taken) if is_set and title in chips)
        expected, shown = best_points(file, "--where", where), decisions(browser)
        for model in "llama-3-8b", HOSTILE:
            point, is_sure = shown.get(model, (None, True))
            assert not is_sure or point == expected.get(model), (where, model)
            sure += is_sure
            lacking += point != expected.get(model)
        if not all(is_sure for _, is_sure in shown.values()):
            assert "This answer is incomplete" in browser.one(".incomplete").text
            command = browser.text(".incomplete pre") + " --include-unfit --format json || true"
            rows = call("bash", "-c", command, env={**ENVIRONMENT, "PATH": f"{REPORT.parent}:{os.defpath}"}).stdout
            assert rows == call("bash", "-c", '"$@" || true', "-", REPORT, "best", file, "--where", where, "--top", 1,
                                "--group-by", "model", "--include-unfit", "--format", "json").stdout
    assert sure >= least_sure and lacking > 0
