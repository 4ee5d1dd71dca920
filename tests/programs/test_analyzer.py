"""The analyzer page, in a real browser, against the command line."""
import json
import subprocess

import pytest
from browser import HOSTILE, started_browser, wait_for
from harness import REPORT, ranksweep_json, report

H100 = "pool1=h100-sxm&pool1.gpus=64"
MIXED = "pool1=h100-sxm&pool1.gpus=32&pool2=a100-sxm-80gb&pool2.gpus=32"
CONFIGURATIONS = [
    "",
    f"model=llama-3-8b&{H100}",
    f"model=llama-3-8b&{H100}&tp=2&cp=2&zero=3&dp_overlap=true&dtype=fp8",
    f"model=llama-3-8b&{H100}&cp=4&cp_comm=a2a&seq_len=32768&global_batch=64&stack=pytorch-fsdp&zero=3",
    f"model=llama-3-70b&{H100}&tp=8&pp=4&vpp=5&sequence_parallel=true&tp_overlap=true&zero=1",
    f"model=llama-3-70b&{H100}&tp=4&pp=4&schedule=zb-1p&recompute=full&rank_order=tp-cp-ep-pp-dp",
    f"model=llama-3-70b&{H100}&tp=8&pp=2&ends_as_layers=true&schedule=gpipe&tokens=300&pool1.price=2.5",
    f"model=llama-3-70b&{H100}&layers=40&hidden=4096&heads=16&vocab=50000&tp=4&pp=2",
    f"model=llama-3-70b&{H100}&tp=4&pp=4&schedule=zb-v&optimizer_dtype=bf16&zero=1",
    f"model=llama-3-8b&{H100}&pp=2&sliding_window=512&layer_types=sliding+sliding+full",
    f"model=qwen3-next-80b-a3b&{H100}&ep=8&pp=2&cp=2&zero=1",
    "model=glm-5&pool1=gb300&pool1.gpus=256&pp=2&ep=32&zero=1&seq_len=4096",
    f"model=llama-3-8b&{H100}&layer_types=mamba+none+full&ffn_types=none+mlp+none&mamba_state_dim=64&tp=2",
    f"model=llama-3-8b&{H100}&experts=16&top_k=2&ep=8",
    f"model=mixtral-8x7b&{H100}&ep=8&pp=4&moe_dispatcher=allgather&zero=1",
    f"model=mixtral-8x7b&{H100}&experts=0&pp=2",
    f"model=qwen3-30b-a3b&{H100}&tp=2&etp=1&ep=16&sequence_parallel=true&seq_len=4096",
    "model=deepseek-v3&pool1=h200&pool1.gpus=1024&pp=16&ep=64&split=balanced&zero=1&seq_len=4096&global_batch=4096",
    "model=gpt3-175b&pool1=a100-sxm-80gb&pool1.gpus=1024&tp=8&pp=8&seq_len=2048&global_batch=1536&dtype=fp16"
    "&stack=megatron-legacy&flash_attention=false&recompute=selective",
    "model=gpt&parameters=13&pool1=mi300x&pool1.gpus=16&tp=2&seq_len=2048&micro_batch=2&stack=megatron-deepspeed",
    "model=llama&parameters=1.5&pool1=rtx-4090&pool1.gpus=4&seq_len=1024&global_batch=32&zero=2",
    "model=llama&layers=20&hidden=3072&heads=24&kv_heads=8&ffn=9000&pool1=b200&pool1.gpus=8&dtype=fp32",
    "model=llama-3.1-405b&pool1=gb200&pool1.gpus=144&tp=8&pp=9&zero=1&recompute=full",
    f"model=llama-3-70b&{MIXED}&tp=8&pp=4&split=balanced&zero=1&recompute=full",
    f"model=llama-3-8b&{MIXED}&tp=2&placement=replicas&zero=1",
    f"model=llama-2-13b&{MIXED}&pool3=rtx-4090&pool3.gpus=32&pool3.network=100&tp=4&pp=3&split=balanced&seq_len=2048",
    f"model=llama-3-8b&{H100}&pool1.usable_memory=120&pool1.memory_bandwidth=5000&pool1.bf16=1500&pool1.link=900&tp=2",
    f"model=llama-3-8b&{H100}&pool1.gpus_per_node=4&pool1.network=50&pool1.fp8=3000&dtype=fp8&tp=8",
    "model=llama-3-8b&pool1=custom&pool1.gpus=32&tp=4",
    "model=llama-3-8b&pool1=custom&pool1.gpus=16&pool1.usable_memory=48&pool2=custom&pool2.gpus=16&pool2.bf16=250&pp=2",
]


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    path = tmp_path_factory.mktemp("analyzer") / "analyzer.html"
    done = subprocess.run([REPORT, "analyzer", "-o", path], capture_output=True, text=True)
    if "no WebAssembly toolchain" in done.stderr:
        assert done.returncode == 1 and "wasi-libc" in done.stderr and not path.exists()
        pytest.skip("the analyzer was built without the WebAssembly toolchain")
    assert done.returncode == 0, done.stderr
    return path


@pytest.fixture(scope="module")
def opened(page):
    with started_browser(page.parent) as browser:
        browser.open(page)
        yield browser


@pytest.fixture
def browser(opened):
    yield opened
    opened.check_quiet()


def visit(browser, fragment):
    """Changes the address, as following a link would, and returns the engine's answer."""
    browser.script("history.replaceState(null, '', '#' + arguments[0]); dispatchEvent(new Event('hashchange'))",
                   fragment)
    return answer(browser)


def answer(browser):
    browser.settle()
    return json.loads(browser.one("#findings").get_attribute("data-answer"))


def type_in(browser, name, text):
    field = browser.one(f'input[name="{name}"]')
    field.send_keys("\b" * len(field.get_attribute("value")) + text)
    return answer(browser)


def run_on_spec(browser, folder, command, *arguments):
    (folder / "spec.yaml").write_text(browser.text(".results pre"))
    return ranksweep_json(command, folder / "spec.yaml", *arguments)


def check_agrees(shown, expected):
    wanted = {key: value for key, value in {**shown["figures"], **shown["layout"]}.items() if key != "point"}
    wanted["parameters"] = shown["setting"]["parameters"]
    # The two C libraries may round a logarithm or a power differently.
    assert wanted == pytest.approx({key: expected[key] for key in wanted}, rel=1e-12)


@pytest.mark.parametrize("fragment", CONFIGURATIONS)
def test_figures_equal_those_of_estimate(browser, tmp_path, fragment):
    shown = visit(browser, fragment)
    assert "figures" in shown, browser.text("#findings")
    expected = run_on_spec(browser, tmp_path, "estimate")
    check_agrees(shown, expected)
    assert f"MFU{100 * expected['mfu']:.1f}%" in browser.text(".tiles")
    for resource in ["memory", "local_bandwidth", "network", "compute"]:
        meters = browser.all(f'[role=meter][aria-label^="{resource.capitalize().replace("_", " ")} of"]')
        busiest = max(float(meter.get_attribute("aria-valuenow")) for meter in meters)
        assert busiest == pytest.approx(100 * expected[f"{resource}_utilization"], abs=0.051)


def test_every_model_of_the_catalogue_has_its_parameters(browser):
    for model in ranksweep_json("models"):
        shown = visit(browser, f"model={model['name']}&{H100}&seq_len=2048&tp=7")
        assert shown["setting"]["parameters"] == model["parameters"], model["name"]


def test_typing_changes_the_figures_and_the_address(browser, page):
    before = visit(browser, f"model=llama-3-8b&{H100}&zero=1")["figures"]
    after = type_in(browser, "tp", "4")["figures"]
    assert after["peak_memory_gib"] < before["peak_memory_gib"] / 1.5
    assert browser.one("input[name=dp]").get_attribute("placeholder") == "16"
    fragment = wait_for(lambda: "tp=4" in browser.driver.current_url and browser.driver.current_url, "the address")
    browser.check_quiet()
    browser.open(page, fragment.split("#")[1])
    assert answer(browser)["figures"] == after


def test_a_size_typed_over_a_listed_model_keeps_its_family(browser):
    visit(browser, f"model=llama-3-8b&{H100}")
    setting = type_in(browser, "parameters", "30")["setting"]
    assert setting["family"] == "llama" and setting["parameters"] == pytest.approx(30e9, rel=0.1)


def test_pools_are_added_and_removed(browser):
    visit(browser, f"model=llama-3-8b&{H100}&pp=2")
    browser.press("Add a pool")
    browser.choose("pool2", "RTX 4090")
    assert [pool["device"] for pool in answer(browser)["pools"]] == ["h100-sxm", "rtx-4090"]
    browser.check_fits_a_phone()
    browser.press("Remove pool 1")
    assert [pool["device"] for pool in answer(browser)["pools"]] == ["rtx-4090"]


@pytest.mark.parametrize("fragment, headline, reason", [
    (f"model=llama-3-8b&{H100}&tp=3", "illegal", "must divide the GPUs"),
    ("model=llama-3-8b&pool1=a100-sxm-80gb&dtype=fp8", "illegal", "must have the dtype"),
    (f"model=llama-3-70b&{H100}&seq_len=512", "does not fit", "The largest part is the optimizer"),
    (f"model=llama-3-8b&{H100}&tp=0", "input", "Tensor must be a whole number from 1"),
    (f"model=llama-3-8b&{H100}&seq_len=1,024", "input", "Sequence must be a whole number"),
    (f"model=llama-3-8b&{H100}&top_k=2", "input", "need experts"),
    (f"model=gpt&layers=4&{H100}", "cannot be estimated", "Give the model's parameters"),
    (f"model={HOSTILE}", "input", HOSTILE),
    ("model=constructor", "input", "no model called"),
    (f"dtype={HOSTILE}", "input", HOSTILE),
    (f"model=llama-3-8b&{H100}&tp=8&tensor=2", "Bottleneck", "“tensor”, which is no input"),
])
def test_it_says_what_is_wrong(browser, fragment, headline, reason):
    visit(browser, fragment)
    assert headline in browser.text(".headline")
    assert reason in browser.text("#findings")


def test_the_button_finds_the_layout_that_plan_finds(browser, tmp_path):
    visit(browser, "model=llama-3-8b&pool1=h100-sxm&pool1.gpus=16&global_batch=64&tp=3")
    browser.button("Find the best layout").send_keys("\n")
    found = answer(browser)
    check_agrees(found, run_on_spec(browser, tmp_path, "estimate"))
    best = run_on_spec(browser, tmp_path, "plan", "--set", "layout=auto", "--no-retime")[0]
    assert found["figures"]["fits"]
    assert found["figures"]["tokens_per_s"] == pytest.approx(best["tokens_per_s"], rel=1e-12)


def test_a_balanced_split_keeps_the_headroom_that_the_search_promised(browser):
    visit(browser, "model=llama-3-70b&pool1=h100-sxm&pool1.gpus=24&global_batch=96&seq_len=4096")
    browser.press("Find the best layout")
    assert answer(browser)["figures"]["memory_utilization"] <= 0.92
    assert "can leave 8% of memory free" in browser.text("#findings")


def test_the_search_gives_the_nearest_miss_when_nothing_fits(browser):
    visit(browser, "model=llama-3-70b&pool1=rtx-4090&pool1.gpus=2&global_batch=8")
    browser.press("Find the best layout")
    assert not answer(browser)["figures"]["fits"]
    assert "This one comes nearest" in browser.text("#findings")


def test_the_spec_is_copied(browser):
    visit(browser, "")
    browser.script("navigator.clipboard.writeText = async (text) => { window.copied = text; }")
    browser.press("Copy the spec")
    assert browser.script("return window.copied").startswith("model: llama-3-70b\ncluster:\n")


def test_a_profile_reaches_the_page(browser, page, tmp_path):
    (tmp_path / "slow.yaml").write_text("devices: {hopper: {gemm_efficiency: 0.45}}\n")
    report("analyzer", "-o", tmp_path / "own.html", "--profile", tmp_path / "slow.yaml")
    usual = visit(browser, "")["figures"]
    browser.open(tmp_path / "own.html")
    shown = answer(browser)
    assert shown["figures"]["step_time_s"] > 1.1 * usual["step_time_s"]
    check_agrees(shown, run_on_spec(browser, tmp_path, "estimate", "--profile", tmp_path / "slow.yaml"))
    browser.open(page)


def test_a_page_is_not_replaced_unasked(page):
    assert "--force" in report("analyzer", "-o", page, status=2).stderr
