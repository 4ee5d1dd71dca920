"""The analyzer page, in a real browser, against the command line."""
import json

import pytest
from browser import HOSTILE, wait_for
from harness import SHARED, needs_shared, ranksweep, ranksweep_json, report

H100 = "pool1=h100-sxm&pool1.gpus=64"
MIXED = "pool1=h100-sxm&pool1.gpus=32&pool2=a100-sxm-80gb&pool2.gpus=32"
CONFIGURATIONS = [
    "",
    f"model=llama-3-8b&{H100}",
    f"model=llama-3-8b&{H100}&seq_len=4,096&global_batch=1+024&pool1.price=2,5&tokens=1,000&recompute=Full",
    f"model=llama-3-70b&{H100}&tp=4&lora_rank=16&cuda_graphs=full&compile=true&zero=3&gpu_mtbf=50000&tokens=10",
    "model=llama-3-8b&pool1=b200&pool1.fp4=8000&dtype=fp4&tp=2",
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


@pytest.fixture(autouse=True, scope="module")
def page(chromium, analyzer_page):
    chromium.open(analyzer_page)
    return analyzer_page


def visit(browser, fragment):
    """Changes the address, as following a link would, and returns the engine's answer."""
    browser.script("history.replaceState(null, '', '#' + arguments[0]); dispatchEvent(new Event('hashchange'))",
                   fragment)
    return answer(browser)


def answer(browser):
    browser.settle()
    return json.loads(browser.one("#findings").get_attribute("data-answer"))


def type_in(browser, name, text):
    browser.type(name, text)
    return answer(browser)


def run_on_spec(browser, folder, command, *arguments):
    (folder / "spec.yaml").write_text(browser.text(".results pre"))
    return ranksweep_json(command, folder / "spec.yaml", *arguments)


def check_agrees(shown, expected):
    wanted = {key: value for key, value in {**shown["figures"], **shown["outlook"], **shown["layout"]}.items()
              if key not in ("point", "unmeasured")}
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


def test_it_is_clear_whether_parameters_or_the_shape_holds(browser):
    listed = visit(browser, f"model=llama-3-8b&{H100}")["setting"]["parameters"]
    type_in(browser, "parameters", "30")
    assert "no longer llama-3-8b" in browser.one(".hint").text and "Parameters holds" in browser.one(".hint").text
    assert type_in(browser, "parameters", "")["setting"]["parameters"] == listed and browser.all(".hint") == []
    shown = visit(browser, f"model=llama&layers=16&hidden=2048&heads=16&parameters=30&{H100}")
    assert shown["setting"]["parameters"] < 2e9 and browser.one(".unused").get_attribute("name") == "parameters"
    for place in ".hint", ".answer":
        assert "The shape holds" in browser.one(place).text and "(30B) is not used" in browser.one(place).text
    browser.press("Use Parameters instead")
    assert answer(browser)["setting"]["parameters"] == pytest.approx(30e9, rel=0.1)


@pytest.mark.parametrize("menu", ["model", "pool1"])
def test_a_name_typed_into_a_menu_gives_that_entry(browser, menu):
    visit(browser, f"model=llama-3-8b&{H100}")
    entries = browser.script("return [...arguments[0].options].map(({value, text}) => [value, text])",
                             browser.one(f"[name={menu}]"))
    for value, text in entries[::-1]:
        browser.one(f"[name={menu}]").send_keys("\ue00c", text if len(value) % 2 else value)
        assert browser.one(f"[name={menu}]").get_attribute("value") == value
    answer(browser)


@pytest.mark.parametrize("device", ["custom", "h100-sxm", "mi300x"])
def test_the_grey_figures_of_a_device_are_those_in_use(browser, tmp_path, device):
    job = f"model=llama-3-8b&pool1={device}&pool1.gpus=16&tp=4&pp=2&optimizer_offload=true"
    untouched = visit(browser, job)["figures"]
    greys = browser.script("return [...document.querySelectorAll('.pool details input')]"
                           ".map(({name, placeholder}) => `&${name}=${placeholder}`)")
    assert [grey for grey in greys if grey.endswith("=")] == ["&pool1.price="]
    point = run_on_spec(browser, tmp_path, "estimate")
    for name, column in {"bf16": "compute", "link": "link", "network": "network"}.items():
        assert f"&pool1.{name}={point[column]:.12g}" in greys
    assert visit(browser, job + "".join(greys))["figures"] == pytest.approx(untouched, rel=1e-9)


def test_a_device_without_measured_runs_has_its_range_and_a_warning(browser, tmp_path):
    for device in "custom", "l40s":
        visit(browser, f"model=llama-3-8b&pool1={device}&pool1.gpus=16&tp=4&pp=2&zero=1&seq_len=2048&global_batch=64")
        point = run_on_spec(browser, tmp_path, "estimate")
        low, high = (f"{point[f'step_time_{end}_s']:#.3g}" for end in ("low", "high"))
        assert f"run has {device} with megatron-core, so the range of {low} s to {high} s" in browser.one(".notes").text
    visit(browser, "")
    assert "No measured run" not in browser.text("#findings") and "80% of runs: " in browser.text(".tiles")


@pytest.mark.parametrize("fragment, marked, words, offers", [
    ("tp=3", ["tp"], "Tensor (TP) × Context (CP) × Pipeline (PP) must divide the GPUs",
     ["Set Tensor (TP) to 2", "Set Tensor (TP) to 4"]),
    ("global_batch=100", ["global_batch"], "Microbatch × Data (DP) must divide Batch",
     ["Set Batch to 128", "Set Batch to 64"]),
    ("pp=4&vpp=3", ["vpp"], "Chunks (VPP)", ["Set Chunks (VPP) to 2", "Set Chunks (VPP) to 4"]),
    ("tp=3&pp=5", ["tp", "pp"], "must divide", ["Set Tensor (TP) to 2 and Pipeline (PP) to 4"]),
])
def test_an_illegal_input_is_marked_and_its_nearest_legal_value_offered(browser, fragment, marked, words, offers):
    visit(browser, f"model=llama-3-8b&{H100}&{fragment}")
    assert words in browser.text(".answer") and "_" not in browser.text(".answer")
    assert sorted(each.get_attribute("name") for each in browser.all("[aria-invalid=true]")) == sorted(marked)
    assert [each.text for each in browser.all(".repairs button")][:2] == offers
    browser.one(".hint button").send_keys("\n")
    assert "figures" in answer(browser) and browser.all("[aria-invalid=true]") == []


@pytest.mark.parametrize("fragment, offer", [
    ("model=deepseek-v3&pool1.gpus=256&pp=8&ep=64&tp=2", "Seq. parallel to on"),
    ("model=deepseek-v3&pool1.gpus=512&pp=8&ep=16", "Set Split of layers to balanced"),
    ("pool1.gpus=64&pool2=a100-sxm-80gb&pool2.gpus=24&tp=8&pp=4", "Placement of pools to replicas"),
])
def test_several_rules_are_met_at_once_and_the_degrees_kept(browser, fragment, offer):
    visit(browser, fragment)
    next(each for each in browser.all(".repairs button") if offer in each.text).send_keys("\n")
    assert "figures" in answer(browser)


def test_figures_that_a_menu_clears_can_be_had_back(browser):
    before = visit(browser, f"model=llama-3-8b&{H100}&pool1.price=3&pool1.network=100")
    browser.one("[name=pool1]").send_keys("\ue00c", "h200")
    assert answer(browser)["setting"]["network"] == 400 and "cleared 2 typed figures" in browser.one(".hint").text
    browser.press("Undo")
    assert answer(browser) == before


def test_the_search_shows_progress_and_can_be_stopped_and_undone(browser):
    before = visit(browser, "model=mixtral-8x7b&pool1=h100-sxm&pool1.gpus=64&global_batch=256&seq_len=4096&pp=8")
    browser.script("arguments[0].click(); arguments[0].click()", browser.button("Find the best layout"))
    assert answer(browser) == before
    browser.script("""const bar = document.querySelector("progress");
        window.shares = [];
        new MutationObserver(() => bar.hidden || shares.push(bar.value)).observe(bar, {attributes: true});""")
    browser.press("Find the best layout")
    shares = browser.script("return shares")
    assert shares == sorted(shares) and len(set(shares)) > 10 and shares[-1] > 0.5
    assert answer(browser)["layout"] != before["layout"]
    browser.press("Undo")
    assert answer(browser) == before


def test_the_newer_methods_wait_in_a_menu(browser):
    before = visit(browser, f"model=llama-3-8b&{H100}&tp=2")["figures"]
    assert len(browser.all("form [name]")) < 60 and browser.all("[name=lora_rank]") == []
    browser.script("document.querySelectorAll('details').forEach((each) => each.open = true)")
    browser.one("[name^='more of Stack']").send_keys("lora rank\t\n")
    browser.driver.switch_to.active_element.send_keys("16")
    assert answer(browser)["figures"]["memory_optimizer_gib"] < before["memory_optimizer_gib"] / 50
    browser.check_fits_a_phone()


def check_config(browser, folder, path):
    browser.drop(path.name, path.read_text())
    shown = answer(browser)
    expected = ranksweep_json("estimate", "--model", path, "--cluster", "64 x h100-sxm", "--seq-len", 8192,
                              "--global-batch", 512)
    assert shown["setting"]["parameters"] == expected["parameters"], path.name
    check_agrees(shown, expected)
    check_agrees(shown, run_on_spec(browser, folder, "estimate"))


def test_a_dropped_config_is_read_as_the_command_reads_it(browser, tmp_path):
    before = visit(browser, f"model=llama-3-8b&{H100}")
    config = {"model_type": "qwen3_moe", "num_hidden_layers": 12, "hidden_size": 1024, "num_attention_heads": 16,
              "num_experts": 32, "name": "tab\tand\nline", "limit": [0, float("inf")]}
    (tmp_path / "config.json").write_text(json.dumps(config))
    check_config(browser, tmp_path, tmp_path / "config.json")
    browser.press("Undo")
    assert answer(browser) == before
    for text, words in [("{", "is not JSON"), ("[]", "no 'model_type'"),
                        (json.dumps({**config, "model_type": HOSTILE}), "is not understood"),
                        (json.dumps({**config, "hidden_size": "wide"}), "config.json: hidden: ")]:
        browser.drop("config.json", text)
        assert words in browser.one(".answer").text
        assert browser.one("[name=model]").get_attribute("value") == "llama-3-8b"
    browser.one("input[type=file]").send_keys(str(tmp_path / "config.json"))
    assert answer(browser)["setting"]["experts"] == 32


@needs_shared
def test_every_sample_config_is_read_or_refused_as_the_command_does(browser, tmp_path):
    paths = [*SHARED.glob("samples/hf-configs*/*.json"), *SHARED.glob("cases/hf_*.json")]
    assert len(paths) > 50
    for path in paths:
        visit(browser, H100)
        if json.loads(path.read_text())["model_type"] not in ("deepseek_v4", "jamba"):
            check_config(browser, tmp_path, path)
            continue
        browser.drop(path.name, path.read_text())
        refusal = ranksweep("plan", "--model", path, "--cluster", "8 x h100-sxm", status=2).stderr
        assert refusal.partition("model_type: ")[2].strip() in browser.text(".answer")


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
    (f"model=llama-3-8b&{H100}&seq_len=1,02", "input", "Sequence must be a whole number"),
    (f"model=llama-3-8b&{H100}&top_k=2", "input", "need experts"),
    (f"model=gpt&layers=4&{H100}", "cannot be estimated", "Give the model's parameters"),
    (f"model={HOSTILE}", "input", HOSTILE),
    ("model=constructor", "input", "no model called"),
    (f"dtype={HOSTILE}", "input", HOSTILE),
    (f"model=llama-3-8b&{H100}&tp=8&tensor=2", "Bottleneck", "“tensor”, which is no input"),
    ("pool1.gpus=512&tp=4&pp=8&vpp=2&zero=1&sequence_parallel=true", "will run out of memory", "Its tensors fit"),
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
    assert "tensors leave 8% of memory free" in browser.text("#findings")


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
